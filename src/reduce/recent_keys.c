#include "reduce/recent_keys.h"

#include "store/share.h"

enum { SLOT_BITS = 11, SLOT_COUNT = 1 << SLOT_BITS, MOST_KEYS = SLOT_COUNT / 16, SIT_OUT = 64 };

/* A number, or the bytes of a text and its size less one. */
typedef struct {
    uint64_t word;
    uint64_t last;
} cell_tag;

#define TOO_LONG UINT64_C(8) /* as `last`, which no slot has */

/* Arrays, rather than one of structures, take fewer instructions to index. */
struct recent_slots {
    uint64_t words[SLOT_COUNT];
    uint64_t lasts[SLOT_COUNT];
    void *states[SLOT_COUNT];
};

ALWAYS_INLINE cell_tag tag_of(const void *values, bool is_text, size_t row)
{
    static const uint64_t masks[] = {0xff,         0xffff,         0xffffff,         0xffffffff,
                                     0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    uint64_t word = 0;
    if (!is_text) {
        memcpy(&word, (const uint64_t *)values + row, sizeof word);
        return (cell_tag){word, 0};
    }
    const rf_text text = ((const rf_text *)values)[row];
    const uint64_t last = text.size - 1;
    if (__builtin_expect(last >= sizeof word, 0))
        return (cell_tag){rf_missing(text), text.size == 0 ? last : TOO_LONG};
    memcpy(&word, text.data, sizeof word);
    return (cell_tag){word & masks[last], last};
}

ALWAYS_INLINE size_t slot_of(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
}

/* From `row` on, until one that it does not know. Returns that row, or `rows`. */
ALWAYS_INLINE size_t recall_known(const struct recent_slots *slots, const void *values,
                                  bool is_text, size_t row, size_t rows, void **states)
{
#pragma GCC unroll 4
    for (; row < rows; row++) {
        const cell_tag tag = tag_of(values, is_text, row);
        const size_t slot = slot_of(tag.word);
        if (__builtin_expect(slots->words[slot] != tag.word, 0) ||
            __builtin_expect(is_text && slots->lasts[slot] != tag.last, 0))
            break;
        states[row] = slots->states[slot];
    }
    return row;
}

/* Returns how many rows it left in `missed`. */
ALWAYS_INLINE size_t recall(const struct recent_slots *slots, const void *values, bool is_text,
                            size_t rows, void **states, uint32_t *missed)
{
    size_t count = 0;
    for (size_t row = 0; (row = recall_known(slots, values, is_text, row, rows, states)) < rows;)
        missed[count++] = (uint32_t)row++;
    return count;
}

static void remember(struct recent_slots *slots, cell_tag tag, void *state)
{
    if (tag.last == TOO_LONG)
        return;
    const size_t slot = slot_of(tag.word);
    slots->words[slot] = tag.word;
    slots->lasts[slot] = tag.last;
    slots->states[slot] = state;
}

/* False if a key is not short, or if finding them moved the table's entries. */
static bool find_missed(recent_keys *recent, key_table *table, const rf_column *column,
                        const uint32_t *rows, size_t count, void **states)
{
    void *found[BATCH_ROWS];
    keys_encode_rows(&recent->missed, column, rows, count);
    for (size_t i = 0; i < count; i++)
        if (key_room(recent->missed.keys[i].size) != KEY_STEP) {
            recent->batches_to_sit_out = SIT_OUT;
            return false;
        }
    key_table_find(table, &recent->missed, found);
    for (size_t i = 0; i < count; i++) {
        states[rows[i]] = found[i];
        remember(recent->slots, tag_of(column->values, column->type == RF_TEXT, rows[i]), found[i]);
    }
    return table->entries.data == recent->entries;
}

static void forget_all(recent_keys *recent, const key_table *table)
{
    /* An empty slot has a word that belongs in another. */
    free(recent->slots);
    recent->slots = xcalloc(1, sizeof *recent->slots);
    recent->slots->words[slot_of(0)] = 1;
    recent->entries = table->entries.data;
}

bool recent_keys_find(recent_keys *recent, key_table *table, const rf_column *column, size_t rows,
                      void **states)
{
    if (table->count == 0 || table->count > MOST_KEYS)
        return false;
    if (recent->batches_to_sit_out > 0) {
        recent->batches_to_sit_out--;
        return false;
    }
    const bool fresh = recent->entries != table->entries.data;
    if (fresh)
        forget_all(recent, table);
    uint32_t missed[BATCH_ROWS];
    const size_t count = column->type == RF_TEXT
                             ? recall(recent->slots, column->values, true, rows, states, missed)
                             : recall(recent->slots, column->values, false, rows, states, missed);
    if (!fresh && count > rows / 4)
        recent->batches_to_sit_out = SIT_OUT;
    return count == 0 || find_missed(recent, table, column, missed, count, states);
}

void recent_keys_free(recent_keys *recent)
{
    free(recent->slots);
    keys_free(&recent->missed);
    *recent = (recent_keys){};
}
