/*
 * A job with every kind of table and stage, over the columns `name`, `id` and `x`. It logs how many
 * rows each stage maps in the file `mapped`. With TRIP="STAGE ROWS SIGNAL" in the environment, a
 * rank raises that signal once it has mapped so many rows of that stage.
 */
#include <rankfold.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS, ROWS, SORTED, FIRST, WALKED, COMBINED, TABLES };
enum { PASSES = 4 };

static void note_batch(rf_task *task, const char *stage, size_t rows)
{
    static size_t seen;
    FILE *const log = fopen("mapped", "a");
    if (log == nullptr)
        rf_fail(task, "cannot write the log");
    fprintf(log, "%s %zu\n", stage, rows);
    fclose(log);
    rf_count(task, stage, (int64_t)rows);

    char wanted[16];
    size_t after = 0;
    int number = 0;
    const char *const trip = getenv("TRIP");
    if (trip != nullptr && sscanf(trip, "%15s %zu %d", wanted, &after, &number) == 3 &&
        strcmp(wanted, stage) == 0 && (seen += rows) >= after)
        raise(number);
}

static void map_files(rf_task *task, const rf_batch *in)
{
    note_batch(task, "files", in->rows);
    for (size_t table = 0; table < TABLES; table++)
        if (table != ROWS)
            rf_emit_batch(task, table, in);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit_to(task, ROWS, rf_ints(in, 1)[row], rf_reals(in, 2)[row], rf_texts(in, 0)[row]);
}

/* Any change in the order of a key's values changes this. */
static void walk(rf_task *task, const rf_batch *)
{
    int64_t mixed = 0;
    for (const rf_batch *values; (values = rf_next_values(task)) != nullptr;)
        for (size_t row = 0; row < values->rows; row++)
            mixed = (mixed * 31 + rf_ints(values, 0)[row]) % 1000000007;
    rf_emit(task, mixed);
}

static void add(void *state, const rf_batch *values, size_t row)
{
    rf_sum_add(state, rf_reals(values, 1)[row]);
}

static void merge(void *state, const void *other)
{
    rf_sum_merge(state, other);
}

static void finish(rf_task *task, const void *state)
{
    rf_emit(task, rf_sum_value(state));
}

static void map_kept(rf_task *task, const rf_batch *in)
{
    note_batch(task, "kept", in->rows);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit(task, rf_ints(in, 0)[row], rf_offset(task, row));
}

static void map_joined(rf_task *task, const rf_batch *in)
{
    note_batch(task, "join", in->rows);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit(task, rf_texts(in, 2)[row], rf_ints(in, 4)[row]);
}

static void map_pass(rf_task *task, const rf_batch *in)
{
    note_batch(task, "pass", in->rows);
    const double center = *(const double *)rf_context(task);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit(task, fabs(rf_reals(in, 1)[row] - center));
}

static void iterate(rf_task *task, rf_data *rows)
{
    double *const center = rf_alloc(task, sizeof *center);
    for (int pass = 0; pass < PASSES; pass++) {
        rf_data *mean = nullptr;
        rf_run(task,
               &(rf_stage){.data = rows,
                           .map = map_pass,
                           .context = center,
                           .tables = RF_TABLES({.reduce = "mean(real) as distance"})},
               &mean);
        *center = rf_reals(rf_gather(task, mean), 0)[0];
        rf_release(task, mean);
    }
    const rf_column column = {.type = RF_REAL, .values = center};
    rf_publish(task, "center", rf_keep(task, "center real", &(rf_batch){1, 1, &column}));
}

static void drive(rf_task *task)
{
    static const rf_combiner sum = {sizeof(rf_sum), nullptr, add, merge, finish};
    static const char *const all = "name text, id int, x real";
    static const char *const values = "id int, x real";
    const rf_table tables[TABLES + 1] = {
        [GROUPS] = {"result", "name text", values,
                    "count() as n, std(x) as std, quantile(x, 0.9) as p90, distinct(x) as kinds"},
        [ROWS] = {"rows", .values = "id int, x real, name text"},
        [SORTED] = {"sorted", .values = all, .order = "x desc"},
        [FIRST] = {"first", .values = all, .limit = 5},
        [WALKED] = {"walked", "name text", values, .walk = walk, .yields = "mixed int"},
        [COMBINED] = {"combined", "name text", values, .combiner = &sum, .yields = "total real"}};
    rf_data *results[TABLES];
    rf_run(task,
           &(rf_stage){.input = rf_open(task, &(rf_source){}),
                       .reads = all,
                       .map = map_files,
                       .tables = tables},
           results);
    for (size_t i = 0; i < TABLES; i++)
        rf_publish(task, tables[i].name, results[i]);

    rf_data *numbered = nullptr;
    rf_run(task,
           &(rf_stage){.data = results[ROWS],
                       .map = map_kept,
                       .tables = RF_TABLES({.values = "id int, row int"})},
           &numbered);
    rf_data *joined = nullptr;
    rf_run(task,
           &(rf_stage){.data = results[ROWS],
                       .join = &(rf_join){numbered, 1, false},
                       .map = map_joined,
                       .tables = RF_TABLES({.values = "name text, row int"})},
           &joined);
    rf_release(task, numbered);
    rf_publish(task, "joined", joined);
    iterate(task, results[ROWS]);
}

RF_JOB(.drive = drive,
       .options = RF_OPTIONS({.name = "label"}, {.name = "list", .type = RF_OPTION_FILE}));
