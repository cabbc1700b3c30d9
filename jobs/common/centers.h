/* Cluster centres, and the nearest of them to each row. */
#ifndef COMMON_CENTERS_H
#define COMMON_CENTERS_H

#include "feature_columns.h"

typedef struct {
    size_t count;
    size_t stride;
    double *values; /* one centre after another */

    /* What centers_nearest works with. */
    size_t features;
    double *turned; /* by feature: a tile of dense rows, or the centres for sparse ones */
    double *norms;
    double *products;
} centers;

/* Centres at the origin. `count` may be lowered later. */
centers centers_create(rf_task *task, const features *of, size_t count);

/* Makes a centre equal to a row of a column of features. */
void centers_set(centers *all, size_t center, const rf_column *rows, size_t row);

/* To be called once `values` or `count` has changed. */
void centers_changed(centers *all);

/* For `count` rows from `first_row` on: the first nearest centre, and the squared distance. */
void centers_nearest(const centers *all, const rf_column *rows, size_t first_row, size_t count,
                     int64_t *nearest, double *distances);

#endif
