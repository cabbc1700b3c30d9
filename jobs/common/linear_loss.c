#include "linear_loss.h"

#include "cholesky.h"
#include "lanes.h"
#include "margins.h"
#include "totals.h"

/* A tile's rows stay in the cache between its margins and its gradient. */
enum { TILE_ROWS = 64, TILE_VALUES = 1 << 13 };

/* Up to this many features, Spark solves least squares by a method that divides by n, not n - 1. */
enum { SPARK_NORMAL_SOLVER_FEATURES = 4096 };

/* Of each feature in the first pass; the label comes after the last. */
enum { SUM, SUM_LEFTOVER, SQUARES, SQUARES_LEFTOVER, MOMENTS };

/* In a later pass, after the gradient. */
enum { RESIDUAL, LOSS, LOSS_LEFTOVER };

/* Residuals that use less of the grid than this are summed again. */
#define COARSE (1.0 / 16)

struct linear_loss {
    rf_task *task;
    const examples *all;
    bool logistic;
    size_t count;  /* features */
    size_t stride; /* also the label's place in the arrays below */
    size_t tile_rows;

    /* The sums are over u = (value - center) * scale, which lies in [-1, 1]. In standard units a
     * value is (u - mean) * gain. A constant has no gain. */
    double *centers;
    double *scales;
    double *means;
    double *gains;

    grid grid;
    totals sums;
    linear_form form;
    double residual_scale;
    double loss_scale;
};

static void set_range(linear_loss *loss, size_t at, value_range range)
{
    /* Sparse rows skip their zeros, so only a feature that all of them list can be shifted. */
    if (range.present == loss->all->rows)
        loss->centers[at] = range.low == range.high ? range.low : range.low / 2 + range.high / 2;
    const double center = loss->centers[at];
    loss->scales[at] = scale_for(fmax(fabs(range.high - center), fabs(range.low - center)));
}

/* Moments are stored a lane's worth of features at a time, which suits both kinds of row. */
static inline int64_t *moments_at(const linear_loss *loss, size_t at)
{
    return loss->sums.slots + at / LANES * LANES * MOMENTS + at % LANES;
}

KERNEL static void add_dense_moments(const linear_loss *loss, const double *restrict values,
                                     size_t rows, int64_t *restrict slots)
{
    const grid on = loss->grid;
    const size_t stride = loss->stride;
    for (size_t at = 0; at < stride; at += LANES) {
        const lanes center = LANES_AT(loss->centers + at), scale = LANES_AT(loss->scales + at);
        lane_bits sums[MOMENTS] = {{}};
        for (size_t row = 0; row < rows; row++) {
            __builtin_prefetch(values + rows * (stride + at) + row * LANES);
            const lanes u = (LANES_AT(values + row * stride + at) - center) * scale;
            sums[SUM] += LANES_UNITS(on, u);
            sums[SUM_LEFTOVER] += LANES_LEFTOVER(on, u);
            sums[SQUARES] += LANES_UNITS(on, u * u);
            sums[SQUARES_LEFTOVER] += LANES_LEFTOVER(on, u * u);
        }
        for (size_t moment = 0; moment < MOMENTS; moment++)
            *(lane_bits *)(slots + at * MOMENTS + moment * LANES) += sums[moment];
    }
}

static void add_value(const linear_loss *loss, size_t at, double value)
{
    const double u = (value - loss->centers[at]) * loss->scales[at];
    int64_t *const slot = moments_at(loss, at);
    slot[SUM * LANES] += grid_units(loss->grid, u);
    slot[SUM_LEFTOVER * LANES] += grid_leftover(loss->grid, u);
    slot[SQUARES * LANES] += grid_units(loss->grid, u * u);
    slot[SQUARES_LEFTOVER * LANES] += grid_leftover(loss->grid, u * u);
}

static void add_moments(void *context, const rf_batch *in)
{
    const linear_loss *const loss = context;
    const double *const labels = rf_reals(in, EXAMPLE_LABEL);
    for (size_t row = 0; row < in->rows; row++)
        add_value(loss, loss->stride, labels[row]);
    if (!loss->all->features.sparse) {
        for (size_t first = 0; first < in->rows; first += loss->tile_rows)
            add_dense_moments(loss, rf_reals(in, EXAMPLE_FEATURES) + first * loss->stride,
                              least(in->rows - first, loss->tile_rows), loss->sums.slots);
        return;
    }
    const rf_sparse *const rows = rf_sparses(in, EXAMPLE_FEATURES);
    for (size_t row = 0; row < in->rows; row++)
        for (size_t at = 0; at < rows[row].size; at++)
            add_value(loss, rows[row].indexes[at], rows[row].values[at]);
}

static void measure(linear_loss *loss)
{
    totals_run(loss->task, "standardise", loss->all->data, loss->sums, add_moments, loss);
    const double rows = (double)loss->all->rows;
    const size_t listed = loss->count - loss->all->features.first;
    const bool population = !loss->logistic && listed <= SPARK_NORMAL_SOLVER_FEATURES;
    for (size_t at = 0; at <= loss->stride; at++) {
        const int64_t *const slot = moments_at(loss, at);
        const double sum = grid_value(loss->grid, slot[SUM * LANES], slot[SUM_LEFTOVER * LANES]);
        const double squares =
            grid_value(loss->grid, slot[SQUARES * LANES], slot[SQUARES_LEFTOVER * LANES]);
        loss->means[at] = sum / rows;
        const double scatter = squares - sum * loss->means[at];
        loss->gains[at] = scatter > 0 ? sqrt((population ? rows : rows - 1) / scatter) : 0;
    }
}

linear_loss *loss_create(rf_task *task, const examples *all, label_kind label)
{
    const size_t stride = all->features.stride;
    linear_loss *const loss = rf_alloc(task, sizeof *loss);
    *loss = (linear_loss){.task = task,
                          .all = all,
                          .logistic = label == LABEL_BINARY,
                          .count = all->features.count,
                          .stride = stride,
                          .tile_rows =
                              least(TILE_ROWS, round_to_lanes(TILE_VALUES / all->row_size + 1)),
                          .centers = new_reals(task, stride + 1),
                          .scales = new_reals(task, stride + 1),
                          .means = new_reals(task, stride + 1),
                          .gains = new_reals(task, stride + 1),
                          .grid = grid_for(all->rows),
                          .sums = totals_create(task, (stride + LANES) * MOMENTS)};
    loss->form.weights = new_reals(task, stride);
    for (size_t at = 0; at < stride; at++) {
        set_range(loss, at, all->ranges[at]);
        if (all->ranges[at].present == all->rows)
            loss->form.centers = loss->centers;
    }
    set_range(loss, stride, all->label);
    measure(loss);
    loss->sums = totals_create(task, stride + LOSS_LEFTOVER + 1);
    return loss;
}

static double standard(const linear_loss *loss, size_t at, double value)
{
    return ((value - loss->centers[at]) * loss->scales[at] - loss->means[at]) * loss->gains[at];
}

double loss_label_unit(const linear_loss *loss)
{
    const double gain = loss->gains[loss->stride];
    return loss->logistic || gain == 0 ? 1 : 1 / gain / loss->scales[loss->stride];
}

double loss_spread(const linear_loss *loss, size_t feature)
{
    const double gain = loss->gains[feature];
    return gain > 0 ? 1 / (gain * gain) : 1;
}

/* Sets the form, and scales that keep any row's residual and loss within the grid. */
static void set_coefficients(linear_loss *loss, const double *coefficients)
{
    double bias = coefficients[loss->count], reach = 0;
    for (size_t at = 0; at < loss->count; at++) {
        const double slope = coefficients[at] * loss->gains[at];
        loss->form.weights[at] = slope * loss->scales[at];
        bias -= slope * loss->means[at];
        reach += fabs(slope);
    }
    loss->form.bias = bias;
    reach += fabs(bias) + (loss->logistic ? 1 : 2 * loss->gains[loss->stride]);
    loss->residual_scale = loss->logistic ? 1 : scale_for(reach);
    loss->loss_scale = scale_for(loss->logistic ? reach : reach * reach);
}

/* Turns a tile's margins into residuals, and adds up those and the losses. */
KERNEL static void add_residuals(const linear_loss *loss, const double *restrict labels,
                                 size_t rows, double *restrict margins)
{
    double losses[TILE_ROWS], chances[TILE_ROWS];
    if (loss->logistic) {
        logistic_of(margins, rows, chances, losses);
        for (size_t row = 0; row < rows; row++) {
            const double positive = (labels[row] + fabs(labels[row])) / 2;
            losses[row] += (margins[row] + fabs(margins[row])) / 2 - positive * margins[row];
            margins[row] = chances[row] - positive;
        }
    } else {
        for (size_t row = 0; row < rows; row++) {
            const double residual = margins[row] - standard(loss, loss->stride, labels[row]);
            losses[row] = residual * residual / 2;
            margins[row] = residual * loss->residual_scale;
        }
    }

    int64_t residual = 0, units = 0, leftover = 0;
    for (size_t row = 0; row < rows; row++) {
        residual += grid_units(loss->grid, margins[row]);
        units += grid_units(loss->grid, losses[row] * loss->loss_scale);
        leftover += grid_leftover(loss->grid, losses[row] * loss->loss_scale);
    }
    int64_t *const slots = loss->sums.slots + loss->stride;
    slots[RESIDUAL] += residual;
    slots[LOSS] += units;
    slots[LOSS_LEFTOVER] += leftover;
}

KERNEL static void add_dense_gradient(const linear_loss *loss, const double *values,
                                      const double *residuals, size_t rows)
{
    const grid on = loss->grid;
    const size_t stride = loss->stride;
    for (size_t at = 0; at < stride; at += LANES) {
        const lanes center = LANES_AT(loss->centers + at), scale = LANES_AT(loss->scales + at);
        lane_bits sum = {};
        for (size_t row = 0; row < rows; row++) {
            __builtin_prefetch(values + rows * (stride + at) + row * LANES); /* the next tile */
            const lanes u = (LANES_AT(values + row * stride + at) - center) * scale;
            sum += LANES_UNITS(on, u * residuals[row]);
        }
        *(lane_bits *)(loss->sums.slots + at) += sum;
    }
}

static void add_sparse_gradient(const linear_loss *loss, const rf_sparse *rows,
                                const double *residuals, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        if (row + 1 < count) {
            prefetch_entries(rows[row + 1], loss->scales, sizeof(double));
            prefetch_entries(rows[row + 1], loss->sums.slots, sizeof(int64_t));
        }
        const rf_sparse entries = rows[row];
        for (size_t entry = 0; entry < entries.size; entry++) {
            const size_t at = entries.indexes[entry];
            const double u = form_shift(&loss->form, at, entries.values[entry]) * loss->scales[at];
            loss->sums.slots[at] += grid_units(loss->grid, u * residuals[row]);
        }
    }
}

static void add_gradient(void *context, const rf_batch *in)
{
    const linear_loss *const loss = context;
    const rf_column *const column = &in->columns[EXAMPLE_FEATURES];
    const double *const labels = rf_reals(in, EXAMPLE_LABEL);
    double residuals[TILE_ROWS] = {};
    for (size_t first = 0; first < in->rows; first += loss->tile_rows) {
        const size_t rows = least(in->rows - first, loss->tile_rows);
        margins_of(&loss->form, column, first, rows, residuals);
        add_residuals(loss, labels + first, rows, residuals);
        if (column->type == RF_VECTOR)
            add_dense_gradient(loss, example_features(column, first).vector.values, residuals,
                               rows);
        else
            add_sparse_gradient(loss, rf_sparses(in, EXAMPLE_FEATURES) + first, residuals, rows);
    }
}

/* Fills the sums, and returns the total loss. */
static double add_up(linear_loss *loss, const rf_batch *sample)
{
    if (sample == nullptr) {
        totals_run(loss->task, "gradient", loss->all->data, loss->sums, add_gradient, loss);
    } else {
        totals_clear(loss->sums);
        add_gradient(loss, sample);
    }
    const int64_t *const rest = loss->sums.slots + loss->stride;
    return grid_value(loss->grid, rest[LOSS], rest[LOSS_LEFTOVER]) / loss->loss_scale;
}

double loss_evaluate(linear_loss *loss, const rf_batch *sample, const double *coefficients,
                     double *gradient)
{
    set_coefficients(loss, coefficients);
    double total = add_up(loss, sample);

    /* Large weights that cancel make the grid far too coarse. The total bounds each residual. */
    const double rows = (double)(sample != nullptr ? sample->rows : loss->all->rows);
    const double reach = 2 * sqrt(2 * (fabs(total) + rows));
    if (!loss->logistic && reach * loss->residual_scale < COARSE) {
        loss->residual_scale = scale_for(reach);
        loss->loss_scale = scale_for(reach * reach);
        total = add_up(loss, sample);
    }

    const double unit = loss->grid.unit / loss->residual_scale / rows;
    const int64_t *const slots = loss->sums.slots, *const rest = slots + loss->stride;
    const double residual = gradient[loss->count] = (double)rest[RESIDUAL] * unit;
    for (size_t at = 0; at < loss->count; at++)
        gradient[at] = ((double)slots[at] * unit - loss->means[at] * residual) * loss->gains[at];
    return total / rows;
}

static void standard_row(const linear_loss *loss, rf_value row, double *values)
{
    for (size_t at = 0; at < loss->count; at++)
        values[at] = standard(loss, at, row.type == RF_VECTOR ? row.vector.values[at] : 0);
    for (size_t at = 0; row.type == RF_SPARSE && at < row.sparse.size; at++)
        values[row.sparse.indexes[at]] =
            standard(loss, row.sparse.indexes[at], row.sparse.values[at]);
    values[loss->count] = 1;
}

KERNEL static void add_products(const double *values, size_t size, double weight,
                                double *restrict square)
{
    for (size_t row = 0; row < size; row++, square += size) {
        const double factor = values[row] * weight;
        for (size_t at = 0; at <= row; at++)
            square[at] += factor * values[at];
    }
}

/* The second derivative of a row's loss by its margin. */
static double row_curvature(const linear_loss *loss, const rf_column *rows, size_t row)
{
    if (!loss->logistic)
        return 1;
    double margin[LANES] = {}, chance[LANES], unused[LANES];
    margins_of(&loss->form, rows, row, 1, margin);
    logistic_of(margin, 1, chance, unused);
    return fmax(chance[0] * (1 - chance[0]), 1e-6);
}

double *loss_curvature(linear_loss *loss, const rf_batch *sample, const double *coefficients,
                       bool as_root)
{
    const size_t size = loss->count + 1;
    const rf_column *const rows = &sample->columns[EXAMPLE_FEATURES];
    double *const square = new_reals(loss->task, size * size);
    double *const values = new_reals(loss->task, size);
    double *const seen = new_reals(loss->task, size);
    const double share = 1 / (double)sample->rows;
    set_coefficients(loss, coefficients);
    double mean = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        standard_row(loss, example_features(rows, row), values);
        for (size_t at = 0; at < size; at++)
            seen[at] += values[at] * values[at] * share;
        const double weight = row_curvature(loss, rows, row) * share;
        mean += weight;
        if (as_root)
            root_add_row(square, size, values, weight);
        else
            add_products(values, size, weight, square);
    }
    /* A feature's variance is 1. What the sample missed of a rare one gets the mean curvature. */
    for (size_t at = 0; at < loss->count; at++) {
        if (seen[at] >= 0.5)
            continue;
        if (as_root)
            root_add_diagonal(square, size, at, (1 - seen[at]) * mean, values);
        else
            square[at * size + at] += (1 - seen[at]) * mean;
    }
    return square;
}

void loss_original_units(linear_loss *loss, const double *coefficients, double *weights)
{
    set_coefficients(loss, coefficients);
    const double unit = loss_label_unit(loss);
    double intercept = loss->form.bias * unit;
    if (!loss->logistic)
        intercept +=
            loss->centers[loss->stride] + loss->means[loss->stride] / loss->scales[loss->stride];
    for (size_t at = 0; at < loss->count; at++) {
        weights[at] = loss->form.weights[at] * unit + 0.0; /* never -0 */
        intercept -= weights[at] * loss->centers[at];
    }
    weights[loss->count] = intercept;
}
