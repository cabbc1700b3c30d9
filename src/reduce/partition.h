/* A join's sides as runs of packed batches, keyed by partition and then by input order. */
#ifndef REDUCE_PARTITION_H
#define REDUCE_PARTITION_H

#include "reduce/join.h"

void partition_rows(const join_side *side, size_t key_count, uint64_t partition_count,
                    run_set *into);

/* Brings each partition of all the sets to one rank. Collective. */
void partitions_exchange(run_set *sets, size_t count);

uint64_t partition_of(rf_text key);

#endif
