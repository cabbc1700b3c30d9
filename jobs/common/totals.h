/*
 * Sums over kept data that have the same bits however its rows are split into batches and ranks.
 *
 * Each term is scaled into [-1, 1] and rounded to a grid, and the grid's units add up as integers.
 * The grid is as fine as the row count allows: 2^-40 for four million rows. Where that is too
 * coarse, a second total holds what the first one's rounding left over.
 */
#ifndef COMMON_TOTALS_H
#define COMMON_TOTALS_H

#include "lanes.h"

typedef struct {
    double unit;
    /* Adding one of these rounds a term to the grid, or a leftover to the grid's square. */
    double coarse;
    double fine;
} grid;

/* The grid for totals of at most `terms` terms. */
grid grid_for(uint64_t terms);

/* The power of two that scales values up to `bound`, with room for rounding, into [-1, 1]. */
double scale_for(double bound);

static inline int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline int64_t grid_units(grid on, double term)
{
    return bits_of(term + on.coarse) - bits_of(on.coarse);
}

static inline int64_t grid_leftover(grid on, double term)
{
    const double rounded = (term + on.coarse) - on.coarse;
    return bits_of((term - rounded) + on.fine) - bits_of(on.fine);
}

/* The same two, for lanes. */
#define LANES_UNITS(on, terms) ((lane_bits)((terms) + (on).coarse) - bits_of((on).coarse))
#define LANES_LEFTOVER(on, terms)                                                                  \
    ((lane_bits)(((terms) - (((terms) + (on).coarse) - (on).coarse)) + (on).fine) -                \
     bits_of((on).fine))

static inline double grid_value(grid on, int64_t units, int64_t leftover)
{
    return ((double)units + (double)leftover * on.unit) * on.unit;
}

typedef struct {
    int64_t *slots;
    size_t count;
} totals;

totals totals_create(rf_task *task, size_t count);
void totals_clear(totals sums);

/* Clears `sums`, calls `add` on all the batches of `data`, and leaves on every rank the totals over
 * all ranks. Collective. */
void totals_run(rf_task *task, const char *stage, rf_data *data, totals sums,
                void (*add)(void *context, const rf_batch *rows), void *context);

#endif
