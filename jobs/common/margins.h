/* A linear model's value for each row, and the logistic function of it. */
#ifndef COMMON_MARGINS_H
#define COMMON_MARGINS_H

#include <rankfold.h>

/* bias + the sum of weight * (value - center), over the entries that a row has. */
typedef struct {
    double *weights;
    const double *centers; /* for sparse rows, nullptr stands for zeros and saves a look-up */
    double bias;
} linear_form;

static inline double form_shift(const linear_form *form, size_t feature, double value)
{
    return form->centers != nullptr ? value - form->centers[feature] : value;
}

/* The form's value for `count` rows of a column of features, from `first_row` on. */
void margins_of(const linear_form *form, const rf_column *rows, size_t first_row, size_t count,
                double *margins);

/*
 * For each margin m, 1 / (1 + exp(-m)) and log(1 + exp(-|m|)), within a few units in the last
 * place and with the same bits on any processor, which the C library does not promise. The arrays
 * are rounded up to whole lanes.
 */
void logistic_of(const double *margins, size_t count, double *probabilities, double *log_terms);

#endif
