/* The aggregates of one key, from its merged state and parts. */
#ifndef REDUCE_EVALUATE_H
#define REDUCE_EVALUATE_H

#include "reduce/aggregates.h"
#include "store/merge.h"

typedef struct evaluator evaluator;

/* Fills the builder's columns from `first_column` on, reading `parts` as the keys come. */
evaluator *evaluator_create(const aggregate_plan *plan, merger *parts, batch_builder *into,
                            size_t first_column);
void evaluator_destroy(evaluator *finisher);

/* Sets the builder's next row, which is reserved. Fails if an integer sum is beyond int64. */
bool evaluate(evaluator *finisher, rf_text key, const uint64_t *state);

#endif
