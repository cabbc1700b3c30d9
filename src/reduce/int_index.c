#include "reduce/int_index.h"

#include "store/huge.h"
#include "store/share.h"

enum { SLOTS_A_ROW = 3 }; /* at least, so that most keys are in the first slot that is tried */

static_assert(RF_NO_ROW + 1 == 0, "an empty slot must stand for no row");

static uint32_t *slots_of(const int_index *index)
{
    return (uint32_t *)index->slots.data;
}

void int_index_init(int_index *index, const int64_t *keys, size_t rows)
{
    size_t count = 1;
    while (count <= SLOTS_A_ROW * rows)
        count *= 2;
    *index = (int_index){.keys = xmalloc((rows + 1) * sizeof *keys), .slot_mask = count - 1};
    memset(huge_reserve(&index->slots, count * sizeof(uint32_t)), 0, count * sizeof(uint32_t));
    index->keys[0] = RF_MISSING_INT;
    if (rows > 0)
        memcpy(index->keys + 1, keys, rows * sizeof *keys);
}

void int_index_free(int_index *index)
{
    free(index->keys);
    huge_free(&index->slots);
}

static void fetch_slots(const int_index *index, const int64_t *keys, size_t count, uint32_t *places)
{
    for (size_t i = 0; i < count; i++) {
        places[i] = (uint32_t)(int_hash(keys[i]) & index->slot_mask);
        __builtin_prefetch(&slots_of(index)[places[i]]);
    }
}

void int_index_push(int_index *index, size_t first, size_t count, uint32_t *displaced)
{
    const int64_t *const keys = index->keys + 1 + first;
    uint32_t *const slots = slots_of(index);
    uint32_t places[BATCH_ROWS];
    fetch_slots(index, keys, count, places);
    for (size_t i = count; i-- > 0;) {
        size_t at = places[i];
        while (slots[at] != 0 && index->keys[slots[at]] != keys[i])
            at = (at + 1) & index->slot_mask;
        displaced[i] = slots[at] - 1;
        if (!rf_missing(keys[i]))
            slots[at] = (uint32_t)(first + i + 1);
    }
}

/* In rounds, each of which tries one slot for every key still sought: no branch is mispredicted. */
void int_index_find(const int_index *index, const int64_t *keys, size_t count, uint32_t *rows)
{
    const uint32_t *const slots = slots_of(index);
    uint32_t places[BATCH_ROWS];
    uint16_t sought[BATCH_ROWS] = {};
    fetch_slots(index, keys, count, places);
    for (size_t i = 0; i < count; i++)
        sought[i] = (uint16_t)i;
    for (size_t step = 0; count > 0; step++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t key = sought[i];
            const uint32_t slot = slots[(places[key] + step) & index->slot_mask];
            rows[key] = slot - 1;
            sought[left] = key;
            left += (size_t)(slot != 0) & (index->keys[slot] != keys[key]);
        }
        count = left;
    }
}
