#include "examples.h"

#include "lanes.h"

enum { KEPT_TABLE, RANGES_TABLE };

/* Keys of the table of ranges, beside the features' own numbers. */
enum { KEY_LABEL = -1, KEY_ZERO_LABEL = -2 };

enum { SAMPLE_ROWS = 1 << 14, SAMPLE_VALUES = 1 << 21, RANGES_PER_EMIT = 1024 };

/* What a model may take beyond the budget, and in all. */
#define SMALL_MODEL_BYTES 0x1p25
#define MOST_FEATURES (INT32_MAX / 2)

typedef struct {
    features features;
    label_kind label;
    const char *label_name;
    double *low; /* of dense features, in one batch */
    double *high;
} reading;

static void check_labels(rf_task *task, const reading *plan, const double *labels, size_t rows)
{
    double low = INFINITY, high = -INFINITY;
    int64_t zeros = 0;
    for (size_t row = 0; row < rows; row++) {
        const double label = labels[row];
        if (!isfinite(label))
            rf_fail_row(task, row, "the label '%s' is %s; drop such rows first with the sql job",
                        plan->label_name, isnan(label) ? "missing" : "infinite");
        if (plan->label == LABEL_BINARY && label * label != fabs(label))
            rf_fail_row(task, row, "the label '%s' is %.15g; labels must be 0 and 1, or -1 and 1",
                        plan->label_name, label);
        low = label < low ? label : low;
        high = label > high ? label : high;
        zeros += label == 0;
    }
    rf_emit_to(task, RANGES_TABLE, KEY_LABEL, low, high, rows);
    if (zeros > 0)
        rf_emit_to(task, RANGES_TABLE, KEY_ZERO_LABEL, 0, 0, zeros);
}

KERNEL static void widen_ranges(const double *values, size_t rows, size_t stride,
                                double *restrict low, double *restrict high)
{
    for (size_t row = 0; row < rows; row++, values += stride)
        for (size_t at = 0; at < stride; at++) {
            low[at] = values[at] < low[at] ? values[at] : low[at];
            high[at] = values[at] > high[at] ? values[at] : high[at];
        }
}

/* Emits a range for each of some features, whose numbers are `indexes` or, for nullptr, 0
 * and up. */
static void emit_ranges(rf_task *task, const uint32_t *indexes, const double *low,
                        const double *high, size_t count, size_t present)
{
    int64_t keys[RANGES_PER_EMIT], counts[RANGES_PER_EMIT];
    for (size_t first = 0; first < count; first += RANGES_PER_EMIT) {
        const size_t size = least(count - first, RANGES_PER_EMIT);
        for (size_t at = 0; at < size; at++) {
            keys[at] = (int64_t)(indexes != nullptr ? indexes[first + at] : first + at);
            counts[at] = (int64_t)present;
        }
        const rf_column columns[] = {{.type = RF_INT, .values = keys},
                                     {.type = RF_REAL, .values = low + first},
                                     {.type = RF_REAL, .values = high + first},
                                     {.type = RF_INT, .values = counts}};
        rf_emit_batch(task, RANGES_TABLE, &(rf_batch){size, 4, columns});
    }
}

static void keep_rows(rf_task *task, const rf_batch *in)
{
    const reading *const plan = rf_context(task);
    const features *const of = &plan->features;
    const double *const labels =
        plan->label != LABEL_NONE ? rf_reals(in, of->columns.count) : nullptr;
    if (labels != nullptr)
        check_labels(task, plan, labels, in->rows);

    for (size_t at = 0; at < of->stride; at++) {
        plan->low[at] = INFINITY;
        plan->high[at] = -INFINITY;
    }
    for (size_t first = 0, rows = 0; first < in->rows; first += rows) {
        const rf_column columns[] = {
            features_take(task, of, in, first, &rows),
            {.type = RF_REAL, .values = labels != nullptr ? labels + first : nullptr}};
        rf_emit_batch(task, KEPT_TABLE, &(rf_batch){rows, labels != nullptr ? 2 : 1, columns});
        if (!of->sparse)
            widen_ranges(columns[0].values, rows, of->stride, plan->low, plan->high);
    }

    if (!of->sparse) {
        emit_ranges(task, nullptr, plan->low, plan->high, of->count, in->rows);
        return;
    }
    const rf_sparse *const rows = rf_sparses(in, 0);
    for (size_t row = 0; row < in->rows; row++)
        emit_ranges(task, rows[row].indexes, rows[row].values, rows[row].values, rows[row].size, 1);
}

void examples_check_size(rf_task *task, size_t count, uint64_t bytes_per_feature)
{
    const double bytes = (double)count * (double)bytes_per_feature;
    if (count > MOST_FEATURES)
        rf_fail(task, "features are numbered up to %zu, past the limit of %d; renumber them",
                count - 1, MOST_FEATURES - 1);
    if (bytes > SMALL_MODEL_BYTES)
        rf_require_memory(task, (uint64_t)fmin(bytes, 0x1p62),
                          rf_format(task, "a model of %zu features", count));
}

static void count_sparse_features(rf_task *task, features *of, const rf_batch *ranges)
{
    const int64_t *const keys = rf_ints(ranges, 0);
    size_t at = 0;
    while (at < ranges->rows && keys[at] < 0)
        at++;
    if (at == ranges->rows)
        rf_fail(task, "no row of the input has any feature");
    of->first = keys[at] == 0 ? 0 : 1;
    of->count = (size_t)keys[ranges->rows - 1] + 1;
    of->stride = round_to_lanes(of->count);
}

static void check_classes(rf_task *task, const char *name, value_range label, bool has_zero)
{
    if (label.low == label.high)
        rf_fail(task, "the label '%s' is %g in every row; the model needs rows of both classes",
                name, label.low);
    if (label.low < 0 && has_zero)
        rf_fail(task, "the label '%s' holds both -1 and 0; labels must be 0 and 1, or -1 and 1",
                name);
}

static void take_ranges(rf_task *task, const reading *plan, const rf_batch *ranges, examples *all)
{
    all->ranges = rf_alloc(task, all->features.stride * sizeof *all->ranges);
    uint64_t entries = 0;
    for (size_t row = 0; row < ranges->rows; row++) {
        const int64_t key = rf_ints(ranges, 0)[row];
        const value_range range = {rf_reals(ranges, 1)[row], rf_reals(ranges, 2)[row],
                                   (uint64_t)rf_ints(ranges, 3)[row]};
        if (key == KEY_LABEL)
            all->label = range;
        if (key >= 0) {
            all->ranges[key] = range;
            entries += range.present;
        }
    }
    all->row_size = most(entries / all->rows, 1);
    if (plan->label == LABEL_BINARY)
        check_classes(task, plan->label_name, all->label, rf_ints(ranges, 0)[0] == KEY_ZERO_LABEL);
}

static reading plan_reading(rf_task *task, rf_input *input, label_kind label)
{
    reading plan = {.label = label};
    if (label != LABEL_NONE) {
        const char *const typed = rf_quote(task, rf_option_text(task, "label"));
        plan.label_name = rf_columns(task, input, rf_format(task, "%s real", typed)).fields[0].name;
    }
    plan.features = features_choose(task, input, plan.label_name);
    plan.low = new_reals(task, plan.features.stride);
    plan.high = new_reals(task, plan.features.stride);
    return plan;
}

examples examples_read(rf_task *task, label_kind label, uint64_t bytes_per_feature)
{
    rf_input *const input = rf_open(task, &(rf_source){});
    reading plan = plan_reading(task, input, label);
    examples_check_size(task, plan.features.count, bytes_per_feature);
    const char *reads = rf_declare(task, plan.features.columns);
    const char *kept = plan.features.sparse
                           ? "features sparse"
                           : rf_format(task, "features vector[%zu]", plan.features.stride);
    if (label != LABEL_NONE) {
        reads = rf_format(task, "%s, %s real", reads, rf_quote(task, plan.label_name));
        kept = rf_format(task, "%s, label real", kept);
    }

    rf_data *results[2];
    rf_run(task,
           &(rf_stage){.name = "read",
                       .input = input,
                       .reads = reads,
                       .map = keep_rows,
                       .context = &plan,
                       .tables = RF_TABLES({.name = "examples", .values = kept},
                                           {.name = "ranges",
                                            .key = "feature int",
                                            .values = "low real, high real, present int",
                                            .reduce = "min(low) as low, max(high) as high, "
                                                      "sum(present) as present"})},
           results);

    examples all = {.features = plan.features, .data = results[KEPT_TABLE]};
    all.rows = rf_data_rows(task, all.data);
    if (all.rows == 0)
        rf_fail(task, "the input has no rows to fit a model to");
    const rf_batch *const ranges = rf_gather(task, results[RANGES_TABLE]);
    if (all.features.sparse) {
        count_sparse_features(task, &all.features, ranges);
        examples_check_size(task, all.features.count, bytes_per_feature);
    }
    take_ranges(task, &plan, ranges, &all);
    rf_release(task, results[RANGES_TABLE]);
    return all;
}

size_t examples_sample_size(const examples *all)
{
    return most(least(SAMPLE_ROWS, SAMPLE_VALUES / all->row_size), 1);
}

rf_value example_features(const rf_column *column, size_t row)
{
    if (column->type == RF_SPARSE)
        return (rf_value){.type = RF_SPARSE, .sparse = ((const rf_sparse *)column->values)[row]};
    const double *const values = (const double *)column->values + row * column->width;
    return (rf_value){.type = RF_VECTOR, .vector = {values, column->width}};
}

typedef struct {
    uint64_t seed;
    double share;
    uint64_t sure_row; /* so that no sample is empty */
} sampling;

static void sample_rows(rf_task *task, const rf_batch *in)
{
    const sampling plan = *(const sampling *)rf_context(task);
    const uint64_t first = rf_offset(task, 0);
    for (size_t row = 0; row < in->rows; row++) {
        if (random_at(plan.seed, first + row) > plan.share && first + row != plan.sure_row)
            continue;
        rf_value cells[] = {example_features(&in->columns[EXAMPLE_FEATURES], row),
                            {.type = RF_REAL}};
        if (in->column_count > EXAMPLE_LABEL)
            cells[EXAMPLE_LABEL].real = rf_reals(in, EXAMPLE_LABEL)[row];
        rf_emit_row(task, 0, cells, in->column_count);
    }
}

rf_data *examples_sample(rf_task *task, const examples *all, size_t count, uint64_t seed)
{
    sampling plan = {seed, (double)count / (double)all->rows, all->rows / 2};
    rf_data *sample;
    rf_run(
        task,
        &(rf_stage){.name = "sample",
                    .data = all->data,
                    .map = sample_rows,
                    .context = &plan,
                    .tables = RF_TABLES({.values = rf_declare(task, rf_data_schema(all->data))})},
        &sample);
    return sample;
}
