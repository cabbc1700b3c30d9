#include "reduce/recent_keys.h"

#include "store/share.h"

enum { SLOT_BITS = 11, SLOT_COUNT = 1 << SLOT_BITS, MOST_KEYS = SLOT_COUNT / 16, SIT_OUT = 64 };

/* A size of 0 is an empty slot. */
typedef struct {
    uint64_t word;
    uint64_t size;
} cell_tag;

struct recent_key {
    cell_tag tag;
    void *state;
    size_t key_size;
};

/* A longer text gets a size that no slot has. */
ALWAYS_INLINE cell_tag tag_of(const void *values, bool is_text, size_t row)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    uint64_t word = 0;
    if (!is_text) {
        memcpy(&word, (const uint64_t *)values + row, sizeof word);
        return (cell_tag){word, 1};
    }
    const rf_text text = ((const rf_text *)values)[row];
    if (__builtin_expect(rf_missing(text), 0))
        return (cell_tag){UINT64_MAX, 1}; /* which empty text is not */
    if (__builtin_expect(text.size > sizeof word, 0))
        return (cell_tag){0, UINT64_MAX};
    memcpy(&word, text.data, sizeof word);
    return (cell_tag){word & masks[text.size], text.size + 1};
}

ALWAYS_INLINE size_t slot_of(cell_tag tag)
{
    return tag.word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
}

/* Returns how many rows it left in `missed`. */
ALWAYS_INLINE size_t recall(const struct recent_key *slots, const void *values, bool is_text,
                            size_t rows, rf_text *keys, void **states, uint32_t *missed)
{
    size_t count = 0;
#pragma GCC unroll 2
    for (size_t row = 0; row < rows; row++) {
        const cell_tag tag = tag_of(values, is_text, row);
        const struct recent_key *const slot = &slots[slot_of(tag)];
        if (__builtin_expect(slot->tag.word != tag.word, 0) ||
            __builtin_expect(slot->tag.size != tag.size, 0))
            missed[count++] = (uint32_t)row;
        states[row] = slot->state;
        keys[row] = (rf_text){(const char *)slot->state - KEY_STEP, slot->key_size};
    }
    return count;
}

/* False if that moved the table's entries. */
static bool find_missed(recent_keys *recent, key_table *table, const rf_column *column,
                        const uint32_t *rows, size_t count, rf_text *keys, void **states)
{
    rf_text cells[BATCH_ROWS];
    void *found[BATCH_ROWS];
    rf_column picked;
    batch_pick(&(rf_batch){0, 1, column}, rows, count, &picked, (char *)cells);
    keys_encode(&recent->missed, &(rf_batch){count, 1, &picked}, &(key_part){0}, 1, NULL);
    keys_require_budget(&recent->missed);
    key_table_find(table, &recent->missed, found);
    for (size_t i = 0; i < count; i++) {
        const rf_text key = keys[rows[i]] = recent->missed.keys[i];
        const cell_tag tag = tag_of(cells, column->type == RF_TEXT, i);
        states[rows[i]] = found[i];
        if (tag.size != UINT64_MAX && key_room(key.size) == KEY_STEP)
            recent->slots[slot_of(tag)] = (struct recent_key){tag, found[i], key.size};
    }
    return table->entries.data == recent->entries;
}

static void forget_all(recent_keys *recent, const key_table *table)
{
    static char nowhere[KEY_STEP];
    if (recent->slots == NULL)
        recent->slots = xmalloc(SLOT_COUNT * sizeof *recent->slots);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        recent->slots[i] = (struct recent_key){.state = nowhere + KEY_STEP};
    recent->entries = table->entries.data;
}

bool recent_keys_find(recent_keys *recent, key_table *table, const rf_column *column, size_t rows,
                      key_list *keys, void **states)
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
    keys_start(keys, rows, 0);
    keys->count = rows;
    uint32_t missed[BATCH_ROWS];
    const size_t count =
        column->type == RF_TEXT
            ? recall(recent->slots, column->values, true, rows, keys->keys, states, missed)
            : recall(recent->slots, column->values, false, rows, keys->keys, states, missed);
    if (!fresh && count > rows / 4)
        recent->batches_to_sit_out = SIT_OUT;
    return count == 0 || find_missed(recent, table, column, missed, count, keys->keys, states);
}

void recent_keys_free(recent_keys *recent)
{
    free(recent->slots);
    keys_free(&recent->missed);
    *recent = (recent_keys){0};
}
