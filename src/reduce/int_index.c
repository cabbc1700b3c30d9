#include "reduce/int_index.h"

#include "store/huge.h"
#include "store/share.h"

enum { SLOTS_A_ROW = 3 }; /* at least, so that most keys are in the first slot that is tried */

static_assert(RF_NO_ROW + 1 == 0, "an empty slot must stand for no row");

static uint32_t *slots_of(const int_index *index)
{
    return (uint32_t *)index->slots.data;
}

static int64_t *keys_of(const int_index *index)
{
    return (int64_t *)index->keys.data;
}

/* How far the greatest key is above the least, missing ones aside. */
static uint64_t measure_range(const int64_t *keys, size_t rows, int64_t *least)
{
    int64_t greatest = INT64_MIN;
    *least = INT64_MAX;
    for (size_t row = 0; row < rows; row++) {
        *least = MIN(*least, rf_missing(keys[row]) ? INT64_MAX : keys[row]);
        greatest = MAX(greatest, keys[row]);
    }
    return greatest < *least ? 0 : (uint64_t)greatest - (uint64_t)*least;
}

void int_index_init(int_index *index, const int64_t *keys, size_t rows)
{
    *index = (int_index){.slot_count = 1};
    while (index->slot_count <= SLOTS_A_ROW * rows)
        index->slot_count *= 2;
    const uint64_t range = measure_range(keys, rows, &index->least);
    index->is_dense = range < index->slot_count;
    if (index->is_dense) {
        index->slot_count = range + 2;
    } else {
        huge_reserve(&index->keys, (rows + 1) * sizeof *keys);
        keys_of(index)[0] = RF_MISSING_INT;
        memcpy(keys_of(index) + 1, keys, rows * sizeof *keys);
    }
    const size_t size = index->slot_count * sizeof(uint32_t);
    memset(huge_reserve(&index->slots, size), 0, size);
}

void int_index_free(int_index *index)
{
    huge_free(&index->keys);
    huge_free(&index->slots);
}

/* The first slot to try for each key. In a dense index the last is empty, for keys out of range. */
static void fetch_slots(const int_index *index, const int64_t *keys, size_t count, size_t *places)
{
    const size_t last = index->slot_count - 1;
    for (size_t i = 0; i < count; i++) {
        const uint64_t above_least = (uint64_t)keys[i] - (uint64_t)index->least;
        places[i] = index->is_dense ? MIN(above_least, last) : int_hash(keys[i]) & last;
        __builtin_prefetch(&slots_of(index)[places[i]]);
    }
}

void int_index_push(int_index *index, const int64_t *keys, size_t first, size_t count,
                    uint32_t *displaced)
{
    uint32_t *const slots = slots_of(index);
    size_t places[BATCH_ROWS];
    keys += first;
    fetch_slots(index, keys, count, places);
    for (size_t i = count; i-- > 0;) {
        size_t at = places[i];
        while (!index->is_dense && slots[at] != 0 && keys_of(index)[slots[at]] != keys[i])
            at = (at + 1) & (index->slot_count - 1);
        displaced[i] = slots[at] - 1;
        if (!rf_missing(keys[i]))
            slots[at] = (uint32_t)(first + i + 1);
    }
}

/* In rounds, each of which tries one more slot for every key still sought: no branch is
 * mispredicted. */
static void find_hashed(const int_index *index, const int64_t *keys, size_t count,
                        const size_t *places, uint32_t *rows)
{
    uint16_t sought[BATCH_ROWS] = {};
    for (size_t i = 0; i < count; i++)
        sought[i] = (uint16_t)i;
    for (size_t step = 0; count > 0; step++) {
        uint32_t tried[BATCH_ROWS];
        for (size_t i = 0; i < count; i++) {
            tried[i] = slots_of(index)[(places[sought[i]] + step) & (index->slot_count - 1)];
            __builtin_prefetch(&keys_of(index)[tried[i]]);
        }
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t key = sought[i];
            rows[key] = tried[i] - 1;
            sought[left] = key;
            left += (size_t)(tried[i] != 0) & (keys_of(index)[tried[i]] != keys[key]);
        }
        count = left;
    }
}

void int_index_find(const int_index *index, const int64_t *keys, size_t count, uint32_t *rows)
{
    size_t places[BATCH_ROWS];
    fetch_slots(index, keys, count, places);
    if (!index->is_dense)
        find_hashed(index, keys, count, places, rows);
    else
        for (size_t i = 0; i < count; i++)
            rows[i] = slots_of(index)[places[i]] - 1;
}
