/*
 * As in k-means||, a pass draws rows by their squared distance from the centres so far, and each
 * rank then clusters the weighted draw with k-means++. One pass is enough here, because the centres
 * so far are already a full set, fitted to a uniform sample. The pass finds what that sample
 * missed: small clusters far from the rest.
 */
#include "seeding.h"

#include "local.h"

#include "../common/lanes.h"

#include <float.h>

enum { STEP = 256, ROWS_PER_CLUSTER = 16 };

/* More ranks do not speed up the work on a sample, so it has a budget, counted in products. */
enum { BUDGET = 1 << 28, PRODUCTS_PER_MOVE = 32 };
enum { LEAST_ITERATIONS = 2, MOST_ITERATIONS = 30, MOST_TRIES = 4 };

/* Separate streams of random numbers from one seed. */
enum { UNIFORM_STREAM, DRAW_STREAM, LOCAL_STREAM, STREAMS };

enum { DRAWN_FEATURES, DRAWN_IMPORTANCE, DRAWN_PRIORITY };

typedef struct {
    const centers *so_far;
    uint64_t seed;
    double base;   /* of a row's importance, so that half of the draw is uniform */
    double cutoff; /* a priority so low that it is very unlikely to be kept */
} drawing;

static void draw_rows(rf_task *task, const rf_batch *in)
{
    const drawing plan = *(const drawing *)rf_context(task);
    const rf_column *const rows = &in->columns[EXAMPLE_FEATURES];
    const uint64_t offset = rf_offset(task, 0);
    int64_t nearest[STEP];
    double distances[STEP];
    for (size_t first = 0; first < in->rows; first += STEP) {
        const size_t count = least(in->rows - first, STEP);
        centers_nearest(plan.so_far, rows, first, count, nearest, distances);
        for (size_t row = 0; row < count; row++) {
            const double importance = 1 + distances[row] / plan.base;
            const double chance = random_at(plan.seed, offset + first + row);
            if (importance > plan.cutoff * chance)
                rf_emit(task, example_features(rows, first + row), importance, importance / chance);
        }
    }
}

/* Priority sampling (Duffield, Lund and Thorup): the `size` rows of highest priority, weighted so
 * that sums over them estimate sums over all. */
static weighted_rows draw(rf_task *task, const examples *all, drawing *plan, size_t size)
{
    const char *const columns = rf_format(task, "%s, importance real, priority real",
                                          rf_declare(task, rf_data_schema(all->data)));
    rf_data *result;
    rf_run(task,
           &(rf_stage){.name = "draw",
                       .data = all->data,
                       .map = draw_rows,
                       .context = plan,
                       .tables =
                           RF_TABLES({.values = columns, .order = "priority desc", .limit = size})},
           &result);
    const rf_batch *const drawn = rf_gather(task, result);
    const double threshold =
        drawn->rows == size ? rf_reals(drawn, DRAWN_PRIORITY)[size - 1] : plan->cutoff;
    double *const weights = new_reals(task, drawn->rows);
    for (size_t row = 0; row < drawn->rows; row++)
        weights[row] = fmax(1, threshold / rf_reals(drawn, DRAWN_IMPORTANCE)[row]);
    return (weighted_rows){&drawn->columns[DRAWN_FEATURES], drawn->rows, weights};
}

static weighted_rows evenly_weighted(rf_task *task, const rf_batch *rows)
{
    double *const weights = new_reals(task, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        weights[row] = 1;
    return (weighted_rows){&rows->columns[EXAMPLE_FEATURES], rows->rows, weights};
}

centers seed_centers(rf_task *task, const examples *all, size_t k, uint64_t seed,
                     int64_t iterations)
{
    seed *= STREAMS;
    const size_t size = most(examples_sample_size(all) / 4 + 16, ROWS_PER_CLUSTER * k);
    const bool whole = all->rows <= 2 * size;
    const size_t products =
        k * (least(size, all->rows) * all->row_size + PRODUCTS_PER_MOVE * all->features.count);
    const size_t affordable = most(BUDGET / products, LEAST_ITERATIONS);
    const size_t tries = least(MOST_TRIES, 1 + affordable / MOST_ITERATIONS);
    local_search *const search =
        local_create(task, &all->features, k, seed + LOCAL_STREAM,
                     least((size_t)iterations, least(affordable, MOST_ITERATIONS)));

    rf_data *const sample =
        examples_sample(task, all, whole ? all->rows : size, seed + UNIFORM_STREAM);
    const weighted_rows uniform = evenly_weighted(task, rf_gather(task, sample));
    const double cost = local_improve(search, uniform, whole ? tries : 1);
    rf_release(task, sample);
    if (whole)
        return *local_best(search);

    /* Importance averages 2 or more, so at least 1.5 * size rows are expected past the cutoff. */
    drawing plan = {.so_far = local_best(search),
                    .seed = seed + DRAW_STREAM,
                    .base = cost > 0 ? cost / (double)uniform.count : DBL_EPSILON,
                    .cutoff = (double)all->rows / (double)size * 4 / 3};
    local_improve(search, draw(task, all, &plan, size), tries);
    return *local_best(search);
}
