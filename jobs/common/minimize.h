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

    /* Optional: the lower triangle of a guess at the second derivatives, which is overwritten. A
     * good guess saves most of the evaluations. */
    double *curvature;
} problem;

/*
 * Moves `point` until the length of the gradient is within the tolerance, and says whether that
 * happened. With `curvature` and no `l1`, length is measured in its inverse.
 */
bool minimize(rf_task *task, const problem *goal, stopping_rule rule, double *point, history *log);

#endif
