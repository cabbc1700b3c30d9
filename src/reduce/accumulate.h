/* Adding rows to the tallies of their keys. */
#ifndef REDUCE_ACCUMULATE_H
#define REDUCE_ACCUMULATE_H

#include "reduce/aggregates.h"
#include "reduce/key_table.h"

typedef struct accumulator accumulator;

/* Parts go into `parts`, whose state_size this sets. */
accumulator *accumulator_create(const aggregate_plan *plan, key_table *parts);
void accumulator_destroy(accumulator *adder);

/* `keys` and `states` have an entry for each row. Text is padded. */
void accumulate(accumulator *adder, const rf_batch *batch, const rf_text *keys,
                void *const *states);

#endif
