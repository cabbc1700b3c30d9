/*
 * Exact distinct counts of numbers. Measurements, counts and ids lie close together, so a bit for
 * each, in blocks of 64, takes far less room and time than a key for each.
 */
#ifndef JOBS_DESCRIBE_BITMAPS_H
#define JOBS_DESCRIBE_BITMAPS_H

#include <rankfold.h>

/* Takes the rows that bitmaps_emit makes. */
extern const rf_table bitmaps_table;

/* `values` is a column's index and an int or a real, none missing. `space` has 3 ints a row. */
void bitmaps_emit(rf_task *task, size_t table, const rf_batch *values, int64_t *space);

/* From that table's result: each column's index and distinct count. Collective. */
rf_data *bitmaps_count(rf_task *task, rf_data *blocks);

#endif
