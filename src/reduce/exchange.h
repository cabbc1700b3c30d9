/* Moving runs between ranks, so that each holds one range of the keys, rank 0 the lowest. */
#ifndef REDUCE_EXCHANGE_H
#define REDUCE_EXCHANGE_H

#include "reduce/strategy.h"
#include "store/merge.h"

/* Sets of runs that are sliced alike. */
typedef struct {
    run_set *sets;
    const merge_rule *rules;
    size_t count;
    /* Records that agree in so much of their keys end on one rank. nullptr for the whole key. */
    size_t (*group_size)(const void *context, rf_text key);
    const void *context;
} exchange_sets;

/* Both collective: the sets' bytes over all ranks, and what REDUCE_AUTO comes to for them. */
uint64_t exchange_bytes(const exchange_sets *moved);
reduce_strategy exchange_strategy(const exchange_sets *moved, reduce_strategy asked);

/* Collective. Returns the strategy that was used. */
reduce_strategy exchange_runs(const exchange_sets *moved, reduce_strategy strategy);

#endif
