/*
 * Many reals condensed to a few with exactly the same sum, in vector registers. Adding and then
 * subtracting a large constant rounds each value to a grid so coarse that the rounded values add up
 * with no error. What the rounding left over is folded again, until nothing is left.
 */
#ifndef REDUCE_FOLDS_H
#define REDUCE_FOLDS_H

#include "base/cpu.h"
#include "store/share.h"

#define FOLD_LANES ((size_t)8) /* one vector of AVX-512, or two narrower ones */

/* Enough for 40 bits a fold over the range of the products, twice. */
enum { MOST_FOLDS = 100 };

/* What one pass finds out about some reals, which serves all the tallies of them. */
typedef struct {
    size_t count;
    size_t present;         /* not NaN */
    double least, greatest; /* of those, taking the two zeros as equal */
    bool has_tiny;          /* too small to fold */
    bool may_have_negative_zero;
    alignas(64) double values[BATCH_ROWS]; /* with 0 for NaN */
} surveyed_reals;

typedef struct {
    cpu_level level;
    size_t count;
    double sums[MOST_FOLDS];
    alignas(64) double high[BATCH_ROWS], low[BATCH_ROWS];
} folds;

/* The count is a multiple of FOLD_LANES, up to BATCH_ROWS. */
void survey_reals(const folds *work, surveyed_reals *into, const double *values, size_t count);

/* Condenses the values of `a` or, given `b`, the products of the two, skipping NaN. False for
 * values too extreme to be folded exactly. */
bool fold_reals(folds *work, const surveyed_reals *a, const surveyed_reals *b);

/* What those two call at that level. */
void survey_with_avx512(surveyed_reals *into, const double *values, size_t count);
bool fold_with_avx512(folds *work, const surveyed_reals *a, const surveyed_reals *b);

#endif
