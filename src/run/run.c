#include "run/run.h"

#include "base/clock.h"
#include "base/words.h"
#include "comm/comm.h"
#include "reduce/lookup.h"
#include "run/checkpoint/folder.h"
#include "run/checkpoint/journal.h"
#include "run/driver.h"
#include "run/inputs.h"
#include "run/log.h"
#include "run/progress.h"
#include "run/signals.h"
#include "run/watch.h"
#include "store/budget.h"

typedef struct {
    rf_data *data;
    share_cursor cursor;
    bool open;
} table_source;

static void close_source(table_source *source)
{
    if (source->open)
        share_close(&source->cursor);
    source->open = false;
}

static void rewind_source(void *context, const bool *wanted)
{
    table_source *const source = context;
    close_source(source);
    share_open(&source->cursor, &source->data->rows, source->data->schema, wanted);
    source->open = true;
}

static const rf_batch *next_of_source(void *source)
{
    return share_next(&((table_source *)source)->cursor);
}

static bool write_published(rf_task *task, output *target)
{
    const size_t count = task->driver.published_count;
    output_table *const tables = xcalloc(count, sizeof *tables);
    table_source *const sources = xcalloc(count, sizeof *sources);
    for (size_t i = 0; i < count; i++) {
        rf_data *const data = sources[i].data = task->driver.published[i].data;
        tables[i] = (output_table){task->driver.published[i].name,
                                   data->schema,
                                   data->rows.rows,
                                   rewind_source,
                                   next_of_source,
                                   &sources[i]};
    }
    log_phase(task->log, PHASE_WRITE);
    progress_stage("", 0, false);
    if (task->config->output.path != nullptr && strcmp(task->config->output.path, "-") != 0)
        progress_activity("writing");
    else
        progress_clear();
    const bool written = count == 0 || output_write(target, tables, count, log_describe, task);
    for (size_t i = 0; i < count; i++)
        close_source(&sources[i]);
    free(sources);
    free(tables);
    return written;
}

/* False if one of them is a failure. */
static bool give_notes(const rf_task *task)
{
    for (unpacker from = unpack(&task->driver.notes); from.left > 0;) {
        const bool is_failure = take_u64(&from) != 0;
        const char *const text = take_string(&from);
        if (is_failure)
            fail("%s", text);
        else if (comm_rank() == 0)
            tell_user("%s", text);
    }
    return !failed();
}

static bool deliver(rf_task *task, output *target)
{
    driver_state *const driver = &task->driver;
    counters_share(&driver->own);
    counters_add_all(&driver->stage_totals, &driver->own);
    const char *const always[] = {ROWS_READ, BYTES_READ, ROWS_SKIPPED};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        counters_add(&driver->stage_totals, always[i], 0);
    if (task->saved != nullptr && comm_rank() == 0)
        checkpoint_claim_output(task->saved);
    if (!write_published(task, target))
        return false;
    if (task->saved != nullptr && comm_rank() == 0)
        checkpoint_clean(task->saved);
    progress_clear();
    const bool clean = give_notes(task);
    progress_summary(task, log_seconds(task->log));
    return clean;
}

static void set_up(void *argument)
{
    rf_task *const task = argument;
    task->context = task->job->setup(task);
}

static void tear_down(void *argument)
{
    const rf_task *const task = argument;
    task->job->teardown(task->context);
}

static bool start_task(rf_task *task, const run_config *config)
{
    int64_t least_memory = (int64_t)MIN(config->memory, INT64_MAX);
    comm_reduce(&least_memory, 1, COMM_MIN);
    task->config = config;
    task->job = config->plugin->job;
    task->least_memory = (uint64_t)least_memory;
    task->log = log_create();
    task->counting = &task->driver.own;
    task_make_current(task);
    if (task->saved != nullptr) {
        checkpoint_begin(task->saved);
        task->journal = journal_open(task);
    }
    task->is_set_up =
        !failed() && (task->job->setup == nullptr || task_guard(task, IN_SETUP, set_up, task));
    return comm_agree();
}

static void end_task(rf_task *task)
{
    progress_clear();
    if (task->is_set_up && task->job->teardown != nullptr && !task->crashed)
        task_guard(task, IN_SETUP, tear_down, task);
    task_make_current(nullptr);
    journal_close(task->journal);
    driver_state_free(&task->driver);
    for (size_t i = 0; i < task->lookup_count; i++)
        lookup_destroy(task->lookups[i]);
    for (size_t i = 0; i < task->input_count; i++)
        input_free(task->inputs[i]);
    free((void *)task->lookups);
    free((void *)task->inputs);
    words_destroy(task->words);
    log_destroy(task->log);
    arena_free(&task->pool);
    scratch_close();
}

static bool prepare(const run_config *config)
{
    signals_catch_crashes();
    scratch_use(config->scratch);
    budget_set(config->memory);
    return comm_agree();
}

/* Runs the job, and under --watch again whenever its inputs have changed. */
static bool run_rounds(const run_config *config, output *target, checkpoint *saved)
{
    for (bool again = true; again;) {
        rf_task task = {.saved = saved};
        progress_start(config->quiet);
        again = start_task(&task, config) && driver_run(&task) && deliver(&task, target) &&
                config->watch > 0 && watch_for_change(&task);
        end_task(&task);
        if (!comm_agree())
            return false;
    }
    return true;
}

bool run_job(const run_config *config)
{
    if (config->checkpoint != nullptr)
        signals_catch_stop();
    if (!prepare(config))
        return false;
    output_options options = config->output;
    options.overwrite |= config->checkpoint != nullptr && checkpoint_owns_output(config);
    output *const target = output_open(&options);
    checkpoint *const saved =
        target != nullptr && config->checkpoint != nullptr ? checkpoint_open(config) : nullptr;
    const bool done = !failed() && run_rounds(config, target, saved);
    checkpoint_close(saved);
    output_close(target);
    signals_drop_last_words();
    return done;
}

bool run_check(const run_config *config, uint64_t *input_bytes)
{
    if (!prepare(config))
        return false;
    rf_task task = {.only_checking = true};
    progress_start(true);
    const bool sound = start_task(&task, config) && driver_run(&task);
    *input_bytes = 0;
    for (size_t i = 0; i < task.input_count && sound; i++)
        *input_bytes += inputs_work(task.inputs[i]);
    end_task(&task);
    return sound && !failed();
}
