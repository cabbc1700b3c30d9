/* A batch's rows put together by key, for a table whose keys are few. */
#ifndef REDUCE_GROUPING_H
#define REDUCE_GROUPING_H

#include "reduce/folds.h"
#include "reduce/key_table.h"

enum { LEAST_ROWS_A_GROUP = 8, MOST_GROUPS = 64 };

#define GROUPED_TABLE_BYTES (64 * KIB)
#define GROUPED_ROWS (BATCH_ROWS + MOST_GROUPS * FOLD_LANES)

typedef struct {
    const uint16_t *rows;
    size_t count;
    size_t start; /* in a gathered column, where it is filled to FOLD_LANES with missing values */
    size_t filled;
} row_group;

/* Starts as zeros. */
typedef struct {
    row_group groups[MOST_GROUPS];
    size_t count;
    uint32_t ends[GROUPED_TABLE_BYTES / sizeof(uint64_t)]; /* in `rows`, by a state's offset */
    uint16_t rows[MOST_GROUPS * GROUPED_ROWS];
} grouping;

/* False, with nothing done, if the table has too many keys for it to pay. */
bool group_rows(grouping *work, const key_table *table, void *const *states, size_t rows);

/* Copies a column of ints, times or reals group by group, into room for GROUPED_ROWS values. */
void gather_groups(const grouping *work, const rf_column *column, void *into);

#endif
