/* Applies a model that logreg, linreg or kmeans wrote to each row of the input. */
#include "common/centers.h"
#include "common/lanes.h"
#include "common/margins.h"
#include "common/model_tables.h"

enum { STEP = 512 };

typedef struct predictor predictor;

struct predictor {
    saved_model model;
    bool ignore_unseen;
    linear_form form;
    centers clusters;
    const char *columns;
    void (*emit)(rf_task *task, const predictor *with, const rf_column *rows, size_t first,
                 size_t count);
};

static void emit_values(rf_task *task, const predictor *with, const rf_column *rows, size_t first,
                        size_t count)
{
    double margins[STEP];
    margins_of(&with->form, rows, first, count, margins);
    rf_emit_batch(task, 0, &(rf_batch){count, 1, &(rf_column){.type = RF_REAL, .values = margins}});
}

static void emit_classes(rf_task *task, const predictor *with, const rf_column *rows, size_t first,
                         size_t count)
{
    double margins[STEP] = {}, probabilities[STEP], unused[STEP];
    int64_t classes[STEP];
    margins_of(&with->form, rows, first, count, margins);
    logistic_of(margins, count, probabilities, unused);
    for (size_t row = 0; row < count; row++)
        classes[row] = margins[row] > 0 ? 1 : with->model.negative_label;
    const rf_column columns[] = {{.type = RF_INT, .values = classes},
                                 {.type = RF_REAL, .values = probabilities}};
    rf_emit_batch(task, 0, &(rf_batch){count, 2, columns});
}

static void emit_clusters(rf_task *task, const predictor *with, const rf_column *rows, size_t first,
                          size_t count)
{
    int64_t nearest[STEP];
    double distances[STEP];
    centers_nearest(&with->clusters, rows, first, count, nearest, distances);
    rf_emit_batch(task, 0, &(rf_batch){count, 1, &(rf_column){.type = RF_INT, .values = nearest}});
}

/* A sparse row without the features past the model's last. */
static rf_sparse known_part(rf_task *task, const predictor *with, rf_sparse entries, size_t row)
{
    const features *const of = &with->model.features;
    if (entries.size > 0 && !with->ignore_unseen) {
        const uint32_t lowest = entries.indexes[0], highest = entries.indexes[entries.size - 1];
        if (lowest < of->first || highest >= of->count)
            rf_fail_row(task, row,
                        "the model does not fit this input: it has features %zu to %zu, but the "
                        "row has feature %u; if the model is the right one, add --ignore-unseen",
                        of->first, of->count - 1, lowest < of->first ? lowest : highest);
    }
    while (entries.size > 0 && entries.indexes[entries.size - 1] >= of->count)
        entries.size--;
    return entries;
}

static void map(rf_task *task, const rf_batch *in)
{
    const predictor *const with = rf_context(task);
    for (size_t taken = 0, rows = 0; taken < in->rows; taken += rows) {
        const rf_column column = features_take(task, &with->model.features, in, taken, &rows);
        for (size_t first = 0; first < rows; first += STEP) {
            const size_t count = least(rows - first, STEP);
            if (column.type == RF_VECTOR) {
                with->emit(task, with, &column, first, count);
                continue;
            }
            rf_sparse known[STEP];
            for (size_t row = 0; row < count; row++)
                known[row] = known_part(task, with, example_features(&column, first + row).sparse,
                                        taken + first + row);
            with->emit(task, with, &(rf_column){.type = RF_SPARSE, .values = known}, 0, count);
        }
    }
}

static linear_form read_weights(rf_task *task, const saved_model *model)
{
    const features *const of = &model->features;
    const size_t listed = of->count - of->first;
    const rf_batch *const rows = model_table(task, model->path, "/result", "weight real");
    if (rows->rows != listed + 1)
        model_damaged(task, model->path);
    const linear_form form = {.weights = new_reals(task, of->stride),
                              .centers = of->sparse ? nullptr : new_reals(task, of->stride),
                              .bias = rf_reals(rows, 0)[listed]};
    memcpy(form.weights + of->first, rf_reals(rows, 0), listed * sizeof(double));
    return form;
}

static centers read_centers(rf_task *task, const saved_model *model)
{
    const features *const of = &model->features;
    const size_t listed = of->count - of->first;
    const rf_batch *const rows = model_table(task, model->path, "/result", "center");
    if (most(rows->columns[0].width, 1) != listed)
        model_damaged(task, model->path);
    centers all = centers_create(task, of, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        memcpy(all.values + row * all.stride + of->first, rf_reals(rows, 0) + row * listed,
               listed * sizeof(double));
    centers_changed(&all);
    return all;
}

static void load_model(rf_task *task, predictor *with)
{
    const char *const path = rf_option_text(task, "model");
    with->model = model_open(task, path);
    if (strcmp(with->model.job, "kmeans") == 0) {
        with->clusters = read_centers(task, &with->model);
        with->emit = emit_clusters;
        with->columns = "prediction int";
    } else if (strcmp(with->model.job, "logreg") == 0) {
        with->form = read_weights(task, &with->model);
        with->emit = emit_classes;
        with->columns = "prediction int, probability real";
    } else if (strcmp(with->model.job, "linreg") == 0) {
        with->form = read_weights(task, &with->model);
        with->emit = emit_values;
        with->columns = "prediction real";
    } else {
        model_damaged(task, path);
    }
}

static const char *shape_of(rf_task *task, rf_field column)
{
    if (column.type == RF_VECTOR)
        return rf_format(task, "a vector of %u", column.width);
    return column.type == RF_SPARSE ? "sparse (libsvm) rows" : "one number a row";
}

/* A column that is not there at all is left to the reader, which names the nearest. */
static void check_fit(rf_task *task, const features *of, rf_schema found)
{
    const bool libsvm = found.count > 0 && found.fields[found.count - 1].type == RF_SPARSE;
    if (found.count > 0 && libsvm != of->sparse)
        rf_fail(task,
                "the model does not fit this input: it was fitted to %s, but the input has %s",
                libsvm ? "named columns" : "libsvm rows", libsvm ? "libsvm rows" : "named columns");
    for (size_t at = 0; at < of->columns.count; at++) {
        const rf_field wanted = of->columns.fields[at];
        for (size_t other = 0; other < found.count; other++)
            if (found.fields[other].width != wanted.width &&
                strcmp(found.fields[other].name, wanted.name) == 0)
                rf_fail(task, "the model does not fit this input: it takes '%s' as %s, not %s",
                        wanted.name, shape_of(task, wanted), shape_of(task, found.fields[other]));
    }
}

static void drive(rf_task *task)
{
    predictor with = {.ignore_unseen = rf_option_flag(task, "ignore-unseen")};
    load_model(task, &with);
    rf_input *const input = rf_open(task, &(rf_source){});
    check_fit(task, &with.model.features, rf_columns(task, input, "*"));
    rf_data *result;
    rf_run(task,
           &(rf_stage){.name = "predict",
                       .input = input,
                       .reads = rf_declare(task, with.model.features.columns),
                       .map = map,
                       .context = &with,
                       .tables = RF_TABLES({.values = with.columns})},
           &result);
    rf_publish(task, "result", result);
}

RF_JOB(.summary = "Apply a model from logreg, linreg or kmeans to each row",
       .revision = "rankfold predict 1", .drive = drive,
       .options = RF_OPTIONS({.name = "model",
                              .type = RF_OPTION_FILE,
                              .argument = "FILE.h5",
                              .help = "the output of the job that fitted the model",
                              .required = true},
                             {.name = "ignore-unseen",
                              .type = RF_OPTION_FLAG,
                              .help = "skip libsvm features outside the model's range"}));
