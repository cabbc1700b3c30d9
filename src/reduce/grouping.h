/* A batch's rows put together by key, where keys are few, sorted or mostly one. */
#ifndef REDUCE_GROUPING_H
#define REDUCE_GROUPING_H

#include "reduce/key_table.h"
#include "store/share.h"

enum { LEAST_ROWS_A_GROUP = 8, MOST_GROUPS = 64, LEAST_STRETCH = BATCH_ROWS / MOST_GROUPS };

#define GROUPED_TABLE_BYTES (64 * KIB)
#define GROUPED_STATES (GROUPED_TABLE_BYTES / sizeof(uint64_t))
#define GROUPED_ROWS (BATCH_ROWS + 32) /* so that groups start in different cache sets */

typedef struct {
    const uint16_t *rows;
    size_t count;
} row_group;

/* Starts as zeros. */
typedef struct {
    bool wide; /* use AVX2 */
    row_group groups[MOST_GROUPS];
    size_t count;
    row_group rest;                /* in no group */
    uint32_t ends[GROUPED_STATES]; /* in `rows`, by a state's offset */
    uint16_t rows[MOST_GROUPS * GROUPED_ROWS];
} grouping;

/* False if it would not pay. A key may have several groups. */
bool group_rows(grouping *work, const key_table *table, void *const *states, size_t rows);

/* Copies a group's values from a column of ints, times or reals. */
void gather_group(row_group group, const rf_column *column, int64_t *into);

#endif
