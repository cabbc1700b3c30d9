/* Which columns of an input are a model's features, and how their values become rows. */
#ifndef COMMON_FEATURE_COLUMNS_H
#define COMMON_FEATURE_COLUMNS_H

#include <rankfold.h>

typedef struct {
    rf_schema columns; /* reals and vectors, or one sparse column */
    bool sparse;
    size_t count;  /* values in a row; if sparse, one more than the highest index */
    size_t first;  /* 1 for sparse rows that number their features from 1, else 0 */
    size_t stride; /* `count`, rounded up to whole lanes */
    double *tile;  /* where dense rows are put together */
    size_t tile_rows;
} features;

/* The columns that --features lists, or else all but `label`, which may be nullptr. The caller
 * counts sparse features. Collective. */
features features_choose(rf_task *task, rf_input *input, const char *label);

features features_of(rf_task *task, rf_schema columns);

/*
 * Some rows of `in`, whose first columns are the features, from `first_row` on, as one column: the
 * sparse one, or vectors of `stride` values. Sets `rows` to how many. Fails the job on a value that
 * is missing or infinite.
 */
rf_column features_take(rf_task *task, const features *of, const rf_batch *in, size_t first_row,
                        size_t *rows);

/* The names of the features from `first` to `count`, with room for one more. */
rf_text *features_names(rf_task *task, const features *of);

#endif
