/* A batch's rows put together by key, where keys are few, sorted or mostly one. */
#ifndef REDUCE_GROUPING_H
#define REDUCE_GROUPING_H

#include "base/cpu.h"
#include "base/set_bits.h"
#include "reduce/key_table.h"
#include "store/share.h"

enum { LEAST_ROWS_A_GROUP = 8, MOST_GROUPS = 64, LEAST_STRETCH = BATCH_ROWS / MOST_GROUPS };
enum { MOST_CELL_GROUPS = 8 };

#define GROUPED_TABLE_BYTES (64 * KIB)
#define GROUPED_STATES (GROUPED_TABLE_BYTES / sizeof(uint64_t))
#define GROUPED_ROWS (BATCH_ROWS + 32) /* so that groups start in different cache sets */
#define BATCH_MASKS (BATCH_ROWS / MASK_BITS)

/* A list of rows or, if that is nullptr, a bit for each row of the batch. */
typedef struct {
    const uint16_t *rows;
    size_t count;
    const uint64_t *mask;
} row_group;

static inline size_t first_row_of(row_group group)
{
    if (group.rows != nullptr)
        return group.rows[0];
    size_t block = 0;
    while (group.mask[block] == 0)
        block++;
    return block * MASK_BITS + (size_t)__builtin_ctzll(group.mask[block]);
}

/* Sets a bit for each of 1 to BATCH_ROWS rows. Returns how many masks have any. */
static inline size_t mask_all(uint64_t masks[BATCH_MASKS], size_t rows)
{
    const size_t count = (rows + MASK_BITS - 1) / MASK_BITS;
    memset(masks, UINT8_MAX, BATCH_MASKS * sizeof *masks);
    masks[count - 1] >>= count * MASK_BITS - rows;
    return count;
}

/* Starts as zeros. */
typedef struct {
    cpu_level level;
    row_group groups[MOST_GROUPS];
    size_t count;
    row_group rest;                /* in no group */
    uint32_t ends[GROUPED_STATES]; /* in `rows`, by a state's offset */
    uint16_t rows[MOST_GROUPS * GROUPED_ROWS];
    uint64_t masks[MOST_CELL_GROUPS][BATCH_MASKS];
} grouping;

/* False if it would not pay. A key may have several groups. */
bool group_rows(grouping *work, const key_table *table, void *const *states, size_t rows);

/* Copies a group's values from a column of ints, times or reals. From a mask, it may write
 * 8 more. */
void gather_group(row_group group, const rf_column *column, int64_t *into);

#endif
