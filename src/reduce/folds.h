/*
 * Many reals condensed to a few with exactly the same sum, in vector registers. Adding and then
 * subtracting a large constant rounds each value to a grid so coarse that the rounded values add up
 * with no error. What the rounding left over is folded again, until nothing is left.
 */
#ifndef REDUCE_FOLDS_H
#define REDUCE_FOLDS_H

#include "store/share.h"

#define FOLD_LANES ((size_t)4)

/* Enough for 40 bits a fold over the range of the products, twice. */
enum { MOST_FOLDS = 100 };

typedef struct {
    bool wide; /* use AVX2 */
    size_t count;
    double sums[MOST_FOLDS];
    double high[BATCH_ROWS], low[BATCH_ROWS];
} folds;

/*
 * Condenses the values of `a` or, given `b`, the products of the two, skipping NaN. The count is a
 * multiple of FOLD_LANES, up to BATCH_ROWS. False for values too extreme to be folded exactly.
 */
bool fold_reals(folds *work, const double *a, const double *b, size_t count);

#endif
