/* k-means by Lloyd's method: a pass gives each row to its nearest centre, which then moves. */
#include "seeding.h"

#include "../common/model_tables.h"
#include "../common/totals.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STEP = 64 };

/* Reals that a rank holds for each feature: for each cluster, and once. */
enum { REALS_PER_CLUSTER = 14, REALS_PER_FEATURE = 24 };

/* The largest value whose squares can be summed. */
#define LARGEST 1e140

/* The totals: these, each cluster's size, then each cluster's sums of the features. */
enum { COST, COST_LEFTOVER, SIZES };

typedef struct {
    centers centers;
    double *scales; /* that bring each feature into [-1, 1] */
    double cost_scale;
    grid grid;
    totals sums;
    double *moved; /* the means of the last pass's clusters */
} clustering;

static inline int64_t *sums_of(const clustering *state, size_t cluster)
{
    return state->sums.slots + SIZES + state->centers.count + 2 * cluster * state->centers.stride;
}

/* A feature's units. Its leftover is LANES further on, which keeps both in one cache line. */
static inline size_t slot_of(size_t feature)
{
    return feature / LANES * LANES + feature;
}

static int64_t size_of(const clustering *state, size_t cluster)
{
    return state->sums.slots[SIZES + cluster];
}

KERNEL static void add_dense(const clustering *state, const double *values, const int64_t *nearest,
                             size_t rows)
{
    const grid on = state->grid;
    const size_t stride = state->centers.stride;
    const double *const scales = state->scales;
    for (size_t row = 0; row < rows; row++, values += stride) {
        int64_t *const sums = sums_of(state, (size_t)nearest[row]);
        for (size_t at = 0; at < stride; at += LANES) {
            const lanes terms = LANES_AT(values + at) * LANES_AT(scales + at);
            *(lane_bits *)(sums + 2 * at) += LANES_UNITS(on, terms);
            *(lane_bits *)(sums + 2 * at + LANES) += LANES_LEFTOVER(on, terms);
        }
    }
}

static void add_sparse(const clustering *state, rf_sparse row, int64_t *sums)
{
    for (size_t entry = 0; entry < row.size; entry++) {
        const size_t at = row.indexes[entry];
        const double term = row.values[entry] * state->scales[at];
        sums[slot_of(at)] += grid_units(state->grid, term);
        sums[slot_of(at) + LANES] += grid_leftover(state->grid, term);
    }
}

static void assign_rows(void *context, const rf_batch *in)
{
    const clustering *const state = context;
    const rf_column *const column = &in->columns[EXAMPLE_FEATURES];
    int64_t nearest[STEP], cost = 0, cost_leftover = 0;
    double distances[STEP];
    for (size_t first = 0; first < in->rows; first += STEP) {
        const size_t rows = least(in->rows - first, STEP);
        centers_nearest(&state->centers, column, first, rows, nearest, distances);
        for (size_t row = 0; row < rows; row++) {
            cost += grid_units(state->grid, distances[row] * state->cost_scale);
            cost_leftover += grid_leftover(state->grid, distances[row] * state->cost_scale);
            state->sums.slots[SIZES + nearest[row]]++;
        }
        if (column->type == RF_VECTOR)
            add_dense(state, example_features(column, first).vector.values, nearest, rows);
        else
            for (size_t row = 0; row < rows; row++)
                add_sparse(state, example_features(column, first + row).sparse,
                           sums_of(state, (size_t)nearest[row]));
    }
    state->sums.slots[COST] += cost;
    state->sums.slots[COST_LEFTOVER] += cost_leftover;
}

static clustering prepare(rf_task *task, const examples *all, size_t k)
{
    const features *const of = &all->features;
    clustering state = {.scales = new_reals(task, of->stride),
                        .grid = grid_for(all->rows),
                        .sums = totals_create(task, SIZES + k + 2 * k * of->stride),
                        .moved = new_reals(task, k * of->stride)};
    double diameter = 0;
    for (size_t at = 0; at < of->count; at++) {
        const value_range range = all->ranges[at];
        const double size = fmax(fabs(range.low), fabs(range.high));
        if (size > LARGEST) {
            const rf_text name = features_names(task, of)[at - of->first];
            rf_fail(task, "feature '%.*s' reaches %g, too large to square; rescale it",
                    (int)name.size, name.data, size);
        }
        state.scales[at] = scale_for(size);
        /* The slack covers the rounding of a centre, which may leave it just out of range. */
        const double span = of->sparse ? 2 * size : range.high - range.low + size * 0x1p-30;
        diameter += span * span;
    }
    state.cost_scale = scale_for(diameter);
    return state;
}

/* Finds each cluster's mean. Returns how far moving the centres there would lower the cost. */
static double find_means(clustering *state)
{
    const size_t stride = state->centers.stride;
    memcpy(state->moved, state->centers.values, state->centers.count * stride * sizeof(double));
    double gain = 0;
    for (size_t cluster = 0; cluster < state->centers.count; cluster++) {
        const double size = (double)size_of(state, cluster);
        const int64_t *const sums = sums_of(state, cluster);
        double *const center = state->moved + cluster * stride;
        for (size_t at = 0; size > 0 && at < state->centers.features; at++) {
            const double sum =
                grid_value(state->grid, sums[slot_of(at)], sums[slot_of(at) + LANES]);
            const double mean = sum / size / state->scales[at];
            gain += size * (mean - center[at]) * (mean - center[at]);
            center[at] = mean;
        }
    }
    return gain;
}

/* Ends with the centres that the last pass measured, so that `predict` gives the same sizes. */
static fit_summary iterate(rf_task *task, const examples *all, clustering *state,
                           stopping_rule rule)
{
    fit_summary fit = {.job = "kmeans"};
    for (int64_t iteration = 0;; iteration++) {
        totals_run(task, "assign", all->data, state->sums, assign_rows, state);
        const int64_t *const slots = state->sums.slots;
        fit.loss = grid_value(state->grid, slots[COST], slots[COST_LEFTOVER]) / state->cost_scale;
        history_add(task, &fit.history, fit.loss);
        const double gain = find_means(state);
        fit.converged = gain == 0 || (iteration > 0 && gain <= rule.tolerance * fit.loss);
        if (fit.converged || iteration == rule.iterations)
            return fit;
        memcpy(state->centers.values, state->moved,
               state->centers.count * state->centers.stride * sizeof(double));
        centers_changed(&state->centers);
    }
}

typedef struct {
    const double *center;
    size_t width;
    int64_t size;
} cluster;

static int compare_centers(const void *left, const void *right)
{
    const cluster *const a = left, *const b = right;
    for (size_t at = 0; at < a->width; at++)
        if (a->center[at] != b->center[at])
            return a->center[at] < b->center[at] ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

/* Numbers the clusters by their centres, so that two seeds that agree give one table. */
static void publish_clusters(rf_task *task, const features *of, const clustering *state)
{
    const size_t k = state->centers.count, width = of->count - of->first;
    cluster *const clusters = rf_alloc(task, k * sizeof *clusters);
    for (size_t at = 0; at < k; at++)
        clusters[at] = (cluster){state->centers.values + at * of->stride + of->first, width,
                                 size_of(state, at)};
    qsort(clusters, k, sizeof *clusters, compare_centers);

    int64_t *const numbers = rf_alloc(task, 2 * k * sizeof *numbers), *const sizes = numbers + k;
    size_t empty = 0;
    for (size_t at = 0; at < k; at++) {
        numbers[at] = (int64_t)at;
        sizes[at] = clusters[at].size;
        empty += sizes[at] == 0;
        memcpy(state->moved + at * width, clusters[at].center, width * sizeof(double));
    }
    if (empty > 0)
        rf_note(task, false,
                "%zu of the %zu clusters got no rows; the input may have too few distinct ones",
                empty, k);
    const rf_column columns[] = {
        {.type = RF_INT, .values = numbers},
        {.type = RF_INT, .values = sizes},
        {.type = RF_VECTOR, .width = (uint32_t)width, .values = state->moved}};
    const char *const declared =
        rf_format(task, "cluster int, size int, center vector[%zu]", width);
    rf_publish(task, "result", rf_keep(task, declared, &(rf_batch){k, 3, columns}));
}

static void drive(rf_task *task)
{
    const int64_t asked = rf_option_int(task, "k");
    if (asked < 1 || asked > INT32_MAX)
        rf_fail_usage(task, "--k must be from 1 to %d", INT32_MAX);
    const size_t k = (size_t)asked;
    const stopping_rule rule = stopping_options(task);

    const examples all = examples_read(task, LABEL_NONE, REALS_PER_FEATURE * sizeof(double));
    if (k > all.rows)
        rf_fail(task, "--k is %zu, but the input has only %" PRIu64 " row%s", k, all.rows,
                all.rows == 1 ? "" : "s");
    examples_check_size(task, all.features.stride,
                        (REALS_PER_FEATURE + REALS_PER_CLUSTER * k) * sizeof(double));
    clustering state = prepare(task, &all, k);
    state.centers =
        seed_centers(task, &all, k, (uint64_t)rf_option_int(task, "seed"), rule.iterations);
    const fit_summary fit = iterate(task, &all, &state, rule);
    rf_release(task, all.data);
    publish_clusters(task, &all.features, &state);
    model_publish(task, &all, &fit, rule);
}

/* clang-format off */
RF_JOB(.summary = "Group rows into k clusters", .revision = "rankfold kmeans 1", .drive = drive,
       .options = RF_OPTIONS(
           {.name = "k", .type = RF_OPTION_INT, .argument = "K", .help = "how many clusters",
            .required = true},
           {.name = "features", .argument = "COL,...", .help = "the columns to use (default: all)"},
           {.name = "seed", .type = RF_OPTION_INT, .argument = "S",
            .help = "picks the starting centres", .fallback = "0"},
           {.name = "max-iter", .type = RF_OPTION_INT, .argument = "N",
            .help = "stop after this many iterations", .fallback = "300"},
           {.name = "tol", .type = RF_OPTION_REAL, .argument = "T",
            .help = "stop when moving the centres would save less than this share of the cost",
            .fallback = "1e-6"}));
/* clang-format on */
