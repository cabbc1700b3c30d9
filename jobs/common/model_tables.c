#include "model_tables.h"

#include "lanes.h"

#include <inttypes.h>

enum { MODEL_FORMAT = 1 };

#define FEATURE_COLUMNS "column text, type text, first int, count int"

void history_add(rf_task *task, history *log, double objective)
{
    if (log->count == log->capacity) {
        log->capacity = most(2 * log->capacity, 64);
        double *const grown = new_reals(task, log->capacity);
        if (log->count > 0)
            memcpy(grown, log->objectives, log->count * sizeof *grown);
        log->objectives = grown;
    }
    log->objectives[log->count++] = objective;
}

stopping_rule stopping_options(rf_task *task)
{
    const stopping_rule rule = {rf_option_int(task, "max-iter"), rf_option_real(task, "tol")};
    if (rule.iterations < 1)
        rf_fail_usage(task, "--max-iter must be at least 1");
    if (!(rule.tolerance >= 0))
        rf_fail_usage(task, "--tol must be 0 or more");
    return rule;
}

static void publish(rf_task *task, const char *name, const char *declared, const rf_batch *rows)
{
    rf_publish(task, name, rf_keep(task, declared, rows));
}

static void publish_history(rf_task *task, const history *log)
{
    int64_t *const iterations = rf_alloc(task, log->count * sizeof *iterations);
    for (size_t at = 0; at < log->count; at++)
        iterations[at] = (int64_t)at;
    const rf_column columns[] = {{.type = RF_INT, .values = iterations},
                                 {.type = RF_REAL, .values = log->objectives}};
    publish(task, "history", "iteration int, objective real", &(rf_batch){log->count, 2, columns});
}

static void publish_summary(rf_task *task, const examples *all, const fit_summary *fit)
{
    const bool binary = strcmp(fit->job, "logreg") == 0;
    const rf_column columns[] = {
        {.type = RF_TEXT, .values = &(rf_text){fit->job, strlen(fit->job)}},
        {.type = RF_INT, .values = &(int64_t){MODEL_FORMAT}},
        {.type = RF_INT, .values = &(int64_t){(int64_t)all->rows}},
        {.type = RF_INT, .values = &(int64_t){fit->converged}},
        {.type = RF_REAL, .values = &fit->loss},
        {.type = RF_INT, .values = &(int64_t){binary ? (int64_t)all->label.low : RF_MISSING_INT}}};
    publish(task, "model",
            "job text, format int, rows int, converged int, loss real, negative_label int",
            &(rf_batch){1, 6, columns});
}

static const char *type_name(rf_type type)
{
    return type == RF_SPARSE ? "sparse" : type == RF_VECTOR ? "vector" : "real";
}

static void publish_features(rf_task *task, const features *of)
{
    const size_t rows = of->columns.count;
    rf_text *const texts = rf_alloc(task, 2 * rows * sizeof *texts);
    int64_t *const numbers = rf_alloc(task, 2 * rows * sizeof *numbers);
    for (size_t row = 0; row < rows; row++) {
        const rf_field column = of->columns.fields[row];
        texts[row] = (rf_text){column.name, strlen(column.name)};
        texts[rows + row] = (rf_text){type_name(column.type), strlen(type_name(column.type))};
        numbers[row] = (int64_t)of->first;
        numbers[rows + row] = (int64_t)(of->sparse ? of->count - of->first : most(column.width, 1));
    }
    const rf_column columns[] = {{.type = RF_TEXT, .values = texts},
                                 {.type = RF_TEXT, .values = texts + rows},
                                 {.type = RF_INT, .values = numbers},
                                 {.type = RF_INT, .values = numbers + rows}};
    publish(task, "features", FEATURE_COLUMNS, &(rf_batch){rows, 4, columns});
}

void model_publish(rf_task *task, const examples *all, const fit_summary *fit, stopping_rule rule)
{
    publish_history(task, &fit->history);
    publish_summary(task, all, fit);
    publish_features(task, &all->features);
    if (fit->converged)
        return;
    const int64_t iterations = (int64_t)fit->history.count - 1;
    rf_note(task, false, "%s did not converge: it stopped after %" PRId64 " iteration%s; %s",
            fit->job, iterations, iterations == 1 ? "" : "s",
            iterations == rule.iterations ? "raise --max-iter or --tol"
                                          : "no step lowered the objective, so raise --tol");
}

[[noreturn]] void model_damaged(rf_task *task, const char *path)
{
    rf_fail(task, "%s is not a model as logreg, linreg or kmeans writes it", path);
}

const rf_batch *model_table(rf_task *task, const char *path, const char *table, const char *reads)
{
    rf_input *const input = rf_open(task, &(rf_source){.path = path, .table = table});
    const char *const columns = rf_declare(task, rf_columns(task, input, reads));
    rf_data *data;
    rf_run(task,
           &(rf_stage){.name = "read the model",
                       .input = input,
                       .reads = columns,
                       .tables = RF_TABLES({.values = columns})},
           &data);
    const rf_batch *const rows = rf_gather(task, data);
    if (rows->rows == 0)
        model_damaged(task, path);
    return rows;
}

static const char *string_at(rf_task *task, const rf_batch *rows, size_t column, size_t row)
{
    const rf_text text = rf_texts(rows, column)[row];
    return rf_missing(text) ? "" : rf_format(task, "%.*s", (int)text.size, text.data);
}

static features read_features(rf_task *task, const char *path)
{
    const rf_batch *const rows = model_table(task, path, "/features", FEATURE_COLUMNS);
    const int64_t first = rf_ints(rows, 2)[0];
    const int64_t *const counts = rf_ints(rows, 3);
    rf_field *const columns = rf_alloc(task, rows->rows * sizeof *columns);
    for (size_t row = 0; row < rows->rows; row++) {
        if (counts[row] < 1 || counts[row] >= INT32_MAX || first < 0 || first > 1)
            model_damaged(task, path);
        const char *const type = string_at(task, rows, 1, row);
        columns[row] = (rf_field){.name = string_at(task, rows, 0, row), .type = RF_REAL};
        if (strcmp(type, type_name(RF_VECTOR)) == 0)
            columns[row] = (rf_field){columns[row].name, RF_VECTOR, (uint32_t)counts[row]};
        if (strcmp(type, type_name(RF_SPARSE)) == 0)
            columns[row].type = RF_SPARSE;
    }
    features made = features_of(task, (rf_schema){rows->rows, columns});
    if (made.sparse) {
        made.first = (size_t)first;
        made.count = (size_t)(first + counts[0]);
        made.stride = round_to_lanes(made.count);
    }
    return made;
}

saved_model model_open(rf_task *task, const char *path)
{
    const rf_batch *const summary =
        model_table(task, path, "/model", "job text, format int, negative_label int");
    if (rf_ints(summary, 1)[0] != MODEL_FORMAT)
        rf_fail(task, "%s was written by another version of rankfold; fit the model again", path);
    return (saved_model){.path = path,
                         .job = string_at(task, summary, 0, 0),
                         .negative_label = rf_ints(summary, 2)[0],
                         .features = read_features(task, path)};
}
