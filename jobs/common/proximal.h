/*
 * The step of a proximal quasi-Newton method (Lee, Sun and Saunders): to the minimum of a quadratic
 * model plus an L1 penalty on all but the last coordinate. The model holds every pair of features,
 * so correlated ones cost work on the model, where they would cost OWL-QN passes over the data.
 */
#ifndef COMMON_PROXIMAL_H
#define COMMON_PROXIMAL_H

#include <rankfold.h>

typedef struct {
    size_t size;
    double *curvature; /* a whole square */
    double *work;
} quadratic;

/* Takes over a square whose lower triangle is filled. */
quadratic quadratic_create(rf_task *task, size_t size, double *curvature);

/* Finds `target`, to where the model's slope is within `tolerance`. */
void quadratic_solve(const quadratic *model, const double *point, const double *gradient, double l1,
                     double tolerance, double *target);

/* The BFGS correction, from a step and the change of gradient that it brought. */
void quadratic_learn(quadratic *model, const double *step, const double *change);

#endif
