/* Minimises a smooth convex function plus an L1 penalty. */
#ifndef COMMON_MINIMIZE_H
#define COMMON_MINIMIZE_H

#include "model_tables.h"

/* Vectors of the problem's size that a search holds at once. */
enum { MINIMIZE_VECTORS = 32 };

typedef struct {
    size_t size;
    double (*evaluate)(void *context, const double *point, double *gradient);
    void *context;
    double l1; /* on all but the last coordinate */

    /* Optional: a guess at the second derivatives. A good one saves most of the evaluations. */
    double *curvature;    /* with `l1`: its lower triangle, which is overwritten */
    const double *factor; /* without: its Cholesky factor */
} problem;

/*
 * Moves `point` until the length of the gradient is within the tolerance, and says whether that
 * happened. With a `factor`, length is measured in the inverse of the curvature.
 */
bool minimize(rf_task *task, const problem *goal, stopping_rule rule, double *point, history *log);

#endif
