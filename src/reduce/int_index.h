/* Rows by a key that is one int or time, the usual key of a join. It needs no encoding. */
#ifndef REDUCE_INT_INDEX_H
#define REDUCE_INT_INDEX_H

#include "reduce/key_table.h"

typedef struct {
    buffer slots; /* each is a row, plus one */
    size_t slot_count;
    bool is_dense; /* the keys are close together, as ids often are, and each has its own slot */
    int64_t least;
    buffer keys; /* unless dense: of each row, after a missing one that stands for an empty slot */
} int_index;

static inline bool is_one_int(const rf_batch *rows, size_t key_count)
{
    return key_count == 1 && (rows->columns[0].type == RF_INT || rows->columns[0].type == RF_TIME);
}

/* The same on every rank. The index goes by its low bits. */
static inline uint64_t int_hash(int64_t key)
{
    const uint64_t words[] = {(uint64_t)key, 0};
    return key_hash((rf_text){(const char *)words, sizeof words});
}

/* Makes room for these keys, but indexes no row yet. */
void int_index_init(int_index *index, const int64_t *keys, size_t rows);
void int_index_free(int_index *index);

/* Makes each of up to BATCH_ROWS rows the first for its key, from the last back, and tells which
 * was first until then, or RF_NO_ROW. Rows with a missing key are left out. */
void int_index_push(int_index *index, const int64_t *keys, size_t first, size_t count,
                    uint32_t *displaced);

/* The first row of each of up to BATCH_ROWS keys, or RF_NO_ROW. */
void int_index_find(const int_index *index, const int64_t *keys, size_t count, uint32_t *rows);

#endif
