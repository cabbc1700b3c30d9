/*
 * The mean loss of a linear model, and its derivatives.
 *
 * Coefficients are in standard units: each multiplies a feature less its mean, over its standard
 * deviation. There is one for each feature, and then the intercept. A real label is in standard
 * units too.
 */
#ifndef COMMON_LINEAR_LOSS_H
#define COMMON_LINEAR_LOSS_H

#include "examples.h"

typedef struct linear_loss linear_loss;

/* Measures the features' means and deviations, in one pass. Collective. */
linear_loss *loss_create(rf_task *task, const examples *all, label_kind label);

/* The label's standard deviation, or 1 for a binary label. */
double loss_label_unit(const linear_loss *loss);

/* A feature's variance, as a share of the square of its range. */
double loss_spread(const linear_loss *loss, size_t feature);

/* Over all the examples, which is collective, or else over `sample`, on this rank alone. */
double loss_evaluate(linear_loss *loss, const rf_batch *sample, const double *coefficients,
                     double *gradient);

/* An estimate of the second derivatives: the lower triangle of a square, by rows, or else their
 * root, as in cholesky.h. */
double *loss_curvature(linear_loss *loss, const rf_batch *sample, const double *coefficients,
                       bool as_root);

/* The weights, and then the intercept, in the input's own units. */
void loss_original_units(linear_loss *loss, const double *coefficients, double *weights);

#endif
