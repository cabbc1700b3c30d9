/* Where k-means starts. */
#ifndef KMEANS_SEEDING_H
#define KMEANS_SEEDING_H

#include "../common/centers.h"
#include "../common/examples.h"

/* `k` centres, from at most two passes. They are refined on a sample at most `iterations` times.
 * Collective. */
centers seed_centers(rf_task *task, const examples *all, size_t k, uint64_t seed,
                     int64_t iterations);

#endif
