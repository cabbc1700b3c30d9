/* The rows that a model is fitted to: parsed once, kept, and sampled. */
#ifndef COMMON_EXAMPLES_H
#define COMMON_EXAMPLES_H

#include "feature_columns.h"

/* The columns of kept examples. */
enum { EXAMPLE_FEATURES, EXAMPLE_LABEL };

typedef enum { LABEL_NONE, LABEL_REAL, LABEL_BINARY } label_kind;

typedef struct {
    double low; /* of the values present */
    double high;
    uint64_t present; /* rows that list the feature; it is 0 in the other sparse rows */
} value_range;

typedef struct {
    features features;
    rf_data *data;
    uint64_t rows;
    size_t row_size;     /* the mean count of a row's entries, at least 1 */
    value_range *ranges; /* `features.stride` of them */
    value_range label;
} examples;

/*
 * Reads the job's input, as --features and --label say, in one pass. Refuses a model that would not
 * fit in memory at `bytes_per_feature`. Collective.
 */
examples examples_read(rf_task *task, label_kind label, uint64_t bytes_per_feature);

/* Refuses a model of `count` features that would not fit in memory. */
void examples_check_size(rf_task *task, size_t count, uint64_t bytes_per_feature);

/* How many rows make a sample that every rank can hold and work on in a moment. */
size_t examples_sample_size(const examples *all);

/* A seeded choice of about `count` examples, or all if there are no more. Collective. */
rf_data *examples_sample(rf_task *task, const examples *all, size_t count, uint64_t seed);

/* One cell of a column of features, for emitting. */
rf_value example_features(const rf_column *column, size_t row);

/* A random real in (0, 1) that depends on its arguments alone. The mixing is SplitMix64's. */
static inline double random_at(uint64_t seed, uint64_t position)
{
    uint64_t bits = seed * 0xd1342543de82ef95U + (position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (double)(int64_t)(((bits ^ (bits >> 31)) >> 11) | 1) * 0x1p-53;
}

#endif
