/*
 * Quantiles and distinct counts of keys with too many values for one rank. All ranks share out such
 * a key's values, and keep only the few that its aggregates will look at. A value that is dropped
 * adds its count to the last one kept, and 1 to the upper half of that one's weight.
 */
#ifndef REDUCE_CONDENSE_H
#define REDUCE_CONDENSE_H

#include "reduce/aggregates.h"
#include "reduce/exchange.h"

/* `parts` is the one set of a table's parts. Collective. Returns whether any were shuffled. */
bool condense_hot_keys(const aggregate_plan *plan, const exchange_sets *parts,
                       reduce_strategy strategy);

#endif
