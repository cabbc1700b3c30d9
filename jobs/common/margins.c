#include "margins.h"

#include "lanes.h"

KERNEL static void dense_margins(const linear_form *form, const double *values, size_t stride,
                                 size_t count, double *restrict margins)
{
    /* Rows go in fours, so that their sums overlap; the last row stands in past the end. */
    for (size_t first = 0; first < count; first += LANES) {
        const double *rows[LANES];
        lanes sums[LANES] = {{}};
        for (size_t row = 0; row < LANES; row++)
            rows[row] = values + least(first + row, count - 1) * stride;
        for (size_t at = 0; at < stride; at += LANES) {
            const lanes center = LANES_AT(form->centers + at);
            const lanes weight = LANES_AT(form->weights + at);
            for (size_t row = 0; row < LANES; row++)
                sums[row] += (LANES_AT(rows[row] + at) - center) * weight;
        }
        for (size_t row = 0; row < LANES; row++)
            margins[least(first + row, count - 1)] = LANES_SUM(sums[row]) + form->bias;
    }
}

static double sparse_margin(const linear_form *form, rf_sparse row)
{
    double sum = 0;
    for (size_t at = 0; at < row.size; at++)
        sum += form_shift(form, row.indexes[at], row.values[at]) * form->weights[row.indexes[at]];
    return sum + form->bias;
}

void margins_of(const linear_form *form, const rf_column *rows, size_t first_row, size_t count,
                double *margins)
{
    if (rows->type == RF_VECTOR) {
        dense_margins(form, (const double *)rows->values + first_row * rows->width, rows->width,
                      count, margins);
        return;
    }
    const rf_sparse *const entries = (const rf_sparse *)rows->values + first_row;
    for (size_t row = 0; row < count; row++) {
        if (row + 1 < count)
            prefetch_entries(entries[row + 1], form->weights, sizeof(double));
        margins[row] = sparse_margin(form, entries[row]);
    }
}

/* log 2 in two parts, the first short enough that its multiples are exact. */
#define LOG2_HIGH 0x1.62e42fep-1
#define LOG2_LOW 0x1.f473de6af278fp-30
#define ROUNDER 0x1.8p52

/* exp(-|m|), as 2^k exp(r) with Taylor's series for r. It levels off before it could underflow. */
KERNEL static void exp_of_minus_size(const double *margins, size_t count, double *restrict results)
{
    static const double terms[] = {1.0 / 6227020800,
                                   1.0 / 479001600,
                                   1.0 / 39916800,
                                   1.0 / 3628800,
                                   1.0 / 362880,
                                   1.0 / 40320,
                                   1.0 / 5040,
                                   1.0 / 720,
                                   1.0 / 120,
                                   1.0 / 24,
                                   1.0 / 6,
                                   1.0 / 2,
                                   1.0,
                                   1.0};
    for (size_t at = 0; at < count; at += LANES) {
        lanes x = (lanes)((lane_bits)LANES_AT(margins + at) | INT64_MIN);
        x = LANES_IF(x < -300, LANES_OF(-300), x);
        const lanes shifted = x * M_LOG2E + ROUNDER;
        const lanes k = shifted - ROUNDER;
        const lanes r = (x - k * LOG2_HIGH) - k * LOG2_LOW;
        lanes series = LANES_OF(terms[0]);
        for (size_t term = 1; term < sizeof terms / sizeof *terms; term++)
            series = series * r + terms[term];
        const lane_bits exponent = ((lane_bits)shifted + 1023) & 2047;
        LANES_STORE(results + at, series * (lanes)(exponent << 52));
    }
}

/* log(1 + x) for x in [0, 1], in place: 2 atanh(s), after halving 1 + x if it is large. */
KERNEL static void log_of_one_plus(double *values, size_t count)
{
    static const double terms[] = {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11,
                                   2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3,  2.0};
    for (size_t at = 0; at < count; at += LANES) {
        const lanes x = LANES_AT(values + at);
        const lanes halved = LANES_IF(x > M_SQRT2 - 1, LANES_OF(1), LANES_OF(0));
        const lanes s = (x - halved) / (x + (halved + 2));
        const lanes square = s * s;
        lanes series = LANES_OF(terms[0]);
        for (size_t term = 1; term < sizeof terms / sizeof *terms; term++)
            series = series * square + terms[term];
        LANES_STORE(values + at, series * s + halved * M_LN2);
    }
}

KERNEL static void sigmoids(const double *margins, const double *exps, size_t count,
                            double *restrict results)
{
    for (size_t at = 0; at < count; at += LANES) {
        const lanes small = LANES_AT(exps + at);
        const lanes above = LANES_IF(LANES_AT(margins + at) < 0, small, LANES_OF(1));
        LANES_STORE(results + at, above / (1 + small));
    }
}

void logistic_of(const double *margins, size_t count, double *probabilities, double *log_terms)
{
    exp_of_minus_size(margins, count, log_terms);
    sigmoids(margins, log_terms, count, probabilities);
    log_of_one_plus(log_terms, count);
}
