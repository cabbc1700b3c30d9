/* k-means on a few weighted rows, which every rank holds and works through alike. */
#ifndef KMEANS_LOCAL_H
#define KMEANS_LOCAL_H

#include "../common/centers.h"

typedef struct {
    const rf_column *column;
    size_t count;
    const double *weights;
} weighted_rows;

typedef struct local_search local_search;

local_search *local_create(rf_task *task, const features *of, size_t k, uint64_t seed,
                           size_t iterations);

/* Clusters `rows` from `tries` fresh starts, and from the best centres so far if there are any.
 * Keeps the best, and returns its cost. */
double local_improve(local_search *search, weighted_rows rows, size_t tries);

const centers *local_best(const local_search *search);

#endif
