/*
 * Hadoop Streaming's protocol. A task's lines are spooled, the command reads the spool, and what it
 * printed is emitted only once it has succeeded: so nothing deadlocks, and a retry counts once.
 */
#include "common/shell.h"

#include <inttypes.h>

enum { STEP = 1024, ERROR_TAIL = 2000, COUNTER_NAME = 256 };

#define PAIR_COLUMNS "key text, value text"
#define COUNTER_PREFIX "reporter:counter:"
#define STATUS_PREFIX "reporter:status:"
#define SORT_SCRIPT "LC_ALL=C exec sort -S 32M"

typedef struct {
    shell shell;
    spool input;
    const char *mapper;
    const char *combiner;
    const char *reducer;
    bool one_reducer;
} streaming;

static void *setup(rf_task *task)
{
    streaming *const job = rf_alloc(task, sizeof *job);
    *job = (streaming){.mapper = rf_option_text(task, "mapper"),
                       .combiner = rf_option_text(task, "combiner"),
                       .reducer = rf_option_text(task, "reducer"),
                       .one_reducer = rf_option_flag(task, "one-reducer")};
    return job;
}

static void teardown(void *context)
{
    streaming *const job = context;
    shell_destroy(&job->shell);
    spool_free(&job->input);
}

static bool starts_with(rf_text line, const char *prefix)
{
    return line.size >= strlen(prefix) && memcmp(line.data, prefix, strlen(prefix)) == 0;
}

/* "reporter:counter:GROUP,NAME,AMOUNT" adds to the counter GROUP.NAME. */
static bool count_line(rf_task *task, rf_text line)
{
    if (!starts_with(line, COUNTER_PREFIX))
        return false;
    const char *const group = line.data + strlen(COUNTER_PREFIX), *end = line.data + line.size;
    end -= end[-1] == '\r';
    const char *const first = memchr(group, ',', (size_t)(end - group));
    const char *const last = memrchr(group, ',', (size_t)(end - group));
    rf_value amount;
    if (first == last || last - group >= COUNTER_NAME ||
        !rf_parse((rf_text){last + 1, (size_t)(end - last - 1)}, RF_INT, &amount))
        return false;
    char name[COUNTER_NAME] = "";
    memcpy(name, group, (size_t)(last - group));
    name[first - group] = '.';
    rf_count(task, name, amount.integer);
    return true;
}

static void report(rf_task *task, spool *errors)
{
    for (uint64_t offset = 0; offset < spool_size(errors);)
        for (rf_text lines = spool_read_lines(task, errors, &offset); lines.size > 0;) {
            const rf_text line = take_line(&lines);
            if (!count_line(task, line) && !starts_with(line, STATUS_PREFIX))
                shell_pass_on(line);
        }
}

[[noreturn]] static void give_up(rf_task *task, shell *runner, const char *role, const char *script,
                                 int status)
{
    const uint64_t size = spool_size(&runner->errors);
    const uint64_t skipped = size > ERROR_TAIL ? size - ERROR_TAIL : 0;
    rf_text tail = spool_read(task, &runner->errors, skipped, size - skipped);
    if (skipped > 0 && memchr(tail.data, '\n', tail.size - 1) != nullptr)
        take_line(&tail);
    tail.size -= tail.size > 0 && tail.data[tail.size - 1] == '\n';
    rf_fail(task, "the %s `%s` failed with status %d%s%s%.*s", role, script, status,
            runner->retries > 0 ? rf_format(task, " after %" PRId64 " tries", runner->retries + 1)
                                : "",
            tail.size > 0 ? "; its standard error ends:\n" : "", (int)tail.size, tail.data);
}

/* Replaces the spooled lines with what a command makes of them. */
static void filter(rf_task *task, streaming *job, const char *role, const char *script)
{
    const char *const file = rf_file(task);
    const char *variables[3] = {nullptr};
    if (file != nullptr) {
        variables[0] = rf_format(task, "mapreduce_map_input_file=%s", file);
        variables[1] = rf_format(task, "map_input_file=%s", file);
    }
    const command what = {.script = script, .input = &job->input, .variables = variables};
    const int status = shell_run(task, &job->shell, &what);
    if (status != 0)
        give_up(task, &job->shell, role, script, status);
    report(task, &job->shell.errors);
    const spool used = job->input;
    job->input = job->shell.output;
    job->shell.output = used;
    spool_clear(&job->shell.output);
}

/* A line with no tab is a key with a missing value, and goes to the reducer as it came. */
static void emit_pairs(rf_task *task, spool *from, bool behind_part)
{
    static const int64_t parts[STEP];
    rf_text keys[STEP], values[STEP];
    const rf_column columns[] = {{.type = RF_INT, .values = parts},
                                 {.type = RF_TEXT, .values = keys, .padded = true},
                                 {.type = RF_TEXT, .values = values, .padded = true}};
    for (uint64_t offset = 0; offset < spool_size(from);)
        for (rf_text lines = spool_read_lines(task, from, &offset); lines.size > 0;) {
            size_t rows = 0;
            for (; rows < STEP && lines.size > 0; rows++) {
                const rf_text line = take_line(&lines);
                const char *const tab = memchr(line.data, '\t', line.size);
                keys[rows] = (rf_text){line.data, tab ? (size_t)(tab - line.data) : line.size};
                values[rows] =
                    tab ? (rf_text){tab + 1, line.size - keys[rows].size - 1} : RF_MISSING_TEXT;
            }
            rf_emit_batch(task, 0,
                          behind_part ? &(rf_batch){rows, 3, columns}
                                      : &(rf_batch){rows, 2, columns + 1});
        }
    spool_clear(from);
}

static void spool_lines(rf_task *task, const rf_batch *in)
{
    streaming *const job = rf_context(task);
    const rf_text *const blocks = rf_texts(in, 0);
    for (size_t row = 0; row < in->rows; row++) {
        spool_write(task, &job->input, blocks[row].data, blocks[row].size);
        if (blocks[row].size > 0 && blocks[row].data[blocks[row].size - 1] != '\n')
            spool_write(task, &job->input, "\n", 1);
    }
}

static void run_mapper(rf_task *task)
{
    streaming *const job = rf_context(task);
    if (spool_size(&job->input) == 0)
        return;
    if (job->mapper != nullptr)
        filter(task, job, "mapper", job->mapper);
    if (job->combiner != nullptr && spool_size(&job->input) > 0) {
        filter(task, job, "sort for the combiner", SORT_SCRIPT);
        filter(task, job, "combiner", job->combiner);
    }
    emit_pairs(task, &job->input, job->one_reducer);
}

static void spool_pairs(rf_task *task, const rf_batch *in)
{
    spool *const input = &((streaming *)rf_context(task))->input;
    const rf_text *const keys = rf_texts(in, in->column_count - 2);
    const rf_text *const values = rf_texts(in, in->column_count - 1);
    for (size_t row = 0; row < in->rows; row++) {
        spool_write(task, input, keys[row].data, keys[row].size);
        if (!rf_missing(values[row])) {
            spool_write(task, input, "\t", 1);
            spool_write(task, input, values[row].data, values[row].size);
        }
        spool_write(task, input, "\n", 1);
    }
}

static void reduce_spooled(rf_task *task)
{
    streaming *const job = rf_context(task);
    filter(task, job, "reducer", job->reducer);
    emit_pairs(task, &job->input, false);
}

static void run_reducer(rf_task *task)
{
    if (spool_size(&((streaming *)rf_context(task))->input) > 0)
        reduce_spooled(task);
}

static void reduce_nothing(rf_task *task, const rf_batch *)
{
    reduce_spooled(task);
}

/* A grand total of no pairs is still a total. One placeholder row makes one rank work it out. */
static rf_stage stage_without_pairs(rf_task *task, const rf_table *tables)
{
    const rf_column placeholder = {.type = RF_INT, .values = &(int64_t){}};
    return (rf_stage){.name = "reduce",
                      .data = rf_keep(task, "part int", &(rf_batch){1, 1, &placeholder}),
                      .map = reduce_nothing,
                      .tables = tables};
}

static void drive(rf_task *task)
{
    streaming *const job = rf_context(task);
    shell_destroy(&job->shell);
    job->shell = shell_create(task);
    spool_clear(&job->input);
    const bool map_only = job->reducer != nullptr && strcmp(job->reducer, "NONE") == 0;
    const bool reduces = job->reducer != nullptr && !map_only;
    if (job->one_reducer && !reduces)
        rf_fail_usage(task, "--one-reducer needs a --reducer");

    const rf_table *const in_order = RF_TABLES({.values = PAIR_COLUMNS});
    const rf_table *const by_key =
        RF_TABLES({.key = "key text", .values = "value text", .order = "value nulls first"});
    const rf_table *const together =
        RF_TABLES({.key = "part int", .values = PAIR_COLUMNS, .order = "key, value nulls first"});
    rf_data *pairs;
    rf_run(
        task,
        &(rf_stage){.name = "map",
                    .input = rf_open(task, &(rf_source){.record = {.kind = RF_RECORD_LINE_BLOCK}}),
                    .map = spool_lines,
                    .end = run_mapper,
                    .tables = map_only           ? in_order
                              : job->one_reducer ? together
                                                 : by_key},
        &pairs);
    rf_data *result = pairs;
    if (reduces) {
        rf_stage reduce = {.name = "reduce",
                           .data = pairs,
                           .map = spool_pairs,
                           .end = run_reducer,
                           .tables = in_order};
        if (job->one_reducer && rf_data_rows(task, pairs) == 0)
            reduce = stage_without_pairs(task, in_order);
        rf_run(task, &reduce, &result);
        rf_release(task, pairs);
    }
    rf_publish(task, "result", result);
}

/* clang-format off */
RF_JOB(.summary = "Map and reduce with commands in any language, as Hadoop Streaming does", .revision = "rankfold stream 1",
       .setup = setup, .teardown = teardown, .drive = drive, .external = true,
       .options = RF_OPTIONS(
           {.name = "mapper", .argument = "CMD",
            .help = "reads lines, and prints a key, a tab and a value on each of its own"},
           {.name = "combiner", .argument = "CMD",
            .help = "shrinks one task's sorted pairs before they travel"},
           {.name = "reducer", .argument = "CMD",
            .help = "reads pairs sorted by key; NONE leaves the mapper's in input order"},
           {.name = "one-reducer", .type = RF_OPTION_FLAG,
            .help = "give all the keys to one reducer, rather than a range to each rank's"},
           {.name = "retries", .type = RF_OPTION_INT, .argument = "N",
            .help = "how many more times to try a command that fails", .fallback = "3"}));
/* clang-format on */
