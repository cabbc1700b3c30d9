/* Adding rows to the tallies of their keys. */
#ifndef REDUCE_ACCUMULATE_H
#define REDUCE_ACCUMULATE_H

#include "reduce/aggregates.h"
#include "reduce/key_table.h"

typedef struct accumulator accumulator;

/* States are those of `records`. Parts go into `parts`, whose state_size this sets. */
accumulator *accumulator_create(const aggregate_plan *plan, const key_table *records,
                                key_table *parts);
void accumulator_destroy(accumulator *adder);

/* From 1 to BATCH_ROWS rows, with padded text. */
void accumulate(accumulator *adder, const rf_batch *batch, row_entries entries);

/* The same, finding the entries in `records` too, where the key is the batch's first column. False,
 * with nothing done, unless the keys are so few and short that grouping them first is faster. */
bool accumulate_few_keys(accumulator *adder, key_table *records, const rf_batch *batch);

/* Before the states are read: adds the rows that `accumulate` has held back. Takes nullptr. */
void accumulator_settle(accumulator *adder);

#endif
