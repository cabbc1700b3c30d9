/* Runs merged into one stream of records in key order. Merging consumes them. */
#ifndef STORE_MERGE_H
#define STORE_MERGE_H

#include "store/run.h"

/* Both values are 16-byte aligned. */
typedef void value_combiner(const void *context, void *into, const void *other);

typedef struct {
    value_combiner *combine; /* for records of equal keys; nullptr keeps them all */
    const void *context;
    uint64_t limit; /* only so many records can matter; 0 for all */
} merge_rule;

typedef struct merger merger;

/* Takes over the runs, and leaves the set empty. */
merger *merge_create(run_set *set, merge_rule rule);
void merge_destroy(merger *merge);

/* The next record, until the next call; nullptr at the end. A combined value is 16-byte aligned. */
const record *merge_next(merger *merge);

/* Merges the smallest runs until at most `most` are left. */
void merge_down(run_set *set, merge_rule rule, size_t most);

#endif
