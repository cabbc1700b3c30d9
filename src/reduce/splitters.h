/* Keys that cut all ranks' runs into one range a rank, of about equal bytes. */
#ifndef REDUCE_SPLITTERS_H
#define REDUCE_SPLITTERS_H

#include "reduce/exchange.h"

typedef struct {
    rf_text *keys;
    size_t count;
    buffer bytes;
} splitter_list;

/* Collective. `total_bytes` is over all ranks. */
splitter_list splitters_choose(const exchange_sets *moved, uint64_t total_bytes);

/* The same, but the keys of the groups that are each over an eighth of a rank's share. */
splitter_list splitters_hot_groups(const exchange_sets *moved, uint64_t total_bytes);
void splitters_free(splitter_list *list);

#endif
