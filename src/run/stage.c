/* rf_run: one stage, from its checks to its results. */
#include "base/digest.h"
#include "comm/board.h"
#include "comm/comm.h"
#include "run/bad_rows.h"
#include "run/checkpoint/folder.h"
#include "run/checkpoint/journal.h"
#include "run/log.h"
#include "run/map_data.h"
#include "run/progress.h"
#include "run/reducing.h"

#include <inttypes.h>

typedef struct {
    rf_task *task;
    const rf_stage *stage;
    const char *name;
    table_plan *plans;
    size_t table_count; /* the job's */
    bool keeps_bad_rows;
    uint64_t map_state; /* a digest of all that mapping a given record depends on */
    uint64_t lineage;   /* and of the records too */
    rf_data **results;
    selection *columns;
    counters totals;
    stage_summary summary;
} stage_run;

static bool check_join(const rf_stage *stage)
{
    const rf_join *const joined = stage->join;
    if (stage->data == nullptr || joined->right == nullptr || joined->key_count == 0 ||
        joined->key_count > MIN(stage->data->schema.count, joined->right->schema.count))
        return fail("a join needs two kept tables, each of which starts with its key columns");
    for (size_t i = 0; i < joined->key_count; i++) {
        const rf_field *const left = &stage->data->schema.fields[i];
        const rf_field *const right = &joined->right->schema.fields[i];
        if (left->type != right->type || left->type == RF_VECTOR || left->type == RF_SPARSE)
            return fail("cannot join the %s column '%s' to the %s column '%s'",
                        type_name(left->type), left->name, type_name(right->type), right->name);
    }
    return true;
}

static bool plan_tables(stage_run *work)
{
    const rf_stage *const stage = work->stage;
    arena *const pool = &work->task->pool;
    if ((stage->input == nullptr) == (stage->data == nullptr))
        return fail("a stage reads either .input or .data");
    if (stage->join != nullptr && !check_join(stage))
        return false;
    while (stage->tables != nullptr && is_table(&stage->tables[work->table_count]))
        work->table_count++;
    if (work->table_count == 0)
        return fail("the job declares no table: give it .key, .values, .reduce or .tables");

    work->keeps_bad_rows = stage->input != nullptr && stage->input->options.skip_bad_rows;
    work->plans = arena_alloc(pool, (work->table_count + 1) * sizeof(table_plan));
    for (size_t i = 0; i < work->table_count; i++) {
        if (!table_plan_parse(&work->plans[i], &stage->tables[i], pool))
            return false;
        guard_user_merges(&work->plans[i]);
    }
    return !work->keeps_bad_rows || table_plan_parse(&work->plans[work->table_count],
                                                     &(rf_table){.values = BAD_ROW_COLUMNS}, pool);
}

static void take_digests(stage_run *work)
{
    const rf_stage *const stage = work->stage;
    uint64_t digest = work->task->driver.seen;
    digest_number(&digest, work->task->driver.steps++);
    for (const rf_table *table = stage->tables; is_table(table); table++) {
        const char *const texts[] = {table->key, table->values, table->reduce, table->yields,
                                     table->order};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            digest_string(&digest, texts[i]);
        digest_number(&digest, table->limit);
    }
    if (stage->input != nullptr) {
        digest_number(&digest, selection_fingerprint(work->columns));
        digest_number(&digest, stage->input->generation);
        digest_number(&digest, stage->input->exact);
    } else {
        digest_number(&digest, stage->data->lineage);
        digest_number(&digest, stage->join != nullptr ? stage->join->right->lineage : 0);
    }
    work->map_state = work->lineage = digest;
    digest_number(&work->lineage, stage->input != nullptr ? stage->input->files_digest : 0);
}

static size_t result_count(const stage_run *work)
{
    return work->table_count + work->keeps_bad_rows;
}

static void create_results(stage_run *work)
{
    work->results =
        (rf_data **)arena_alloc(&work->task->pool, result_count(work) * sizeof(rf_data *));
    for (size_t i = 0; i < result_count(work); i++) {
        uint64_t lineage = work->lineage;
        digest_number(&lineage, i);
        work->results[i] = data_create(
            work->task, i < work->table_count ? work->plans[i].result : bad_rows_schema(), lineage);
    }
}

static map_outcome map_input(stage_run *work, mapper *mapping, ledger *done)
{
    rf_task *const task = work->task;
    file_mapper reading = {.work = mapping, .source = work->stage->input, .columns = work->columns};
    map_outcome outcome = MAP_FAILED;
    if (chunks_plan(&reading.plan, task, reading.source, done)) {
        if (reading.plan.bytes < reading.source->bytes && comm_rank() == 0)
            counters_add(&work->totals, BYTES_RESUMED,
                         (int64_t)(reading.source->bytes - reading.plan.bytes));
        progress_stage(work->name, reading.plan.bytes, true);
        board_open();
        log_phase(task->log, PHASE_MAP);
        map_chunks(&reading);
        mapper_follow_others(mapping, reading.plan.bytes);
        ledger_free(done);
        outcome = verdict_reach(&reading, mapper_close(mapping), done);
    }
    if (outcome == MAP_DONE && task->config->incremental) {
        if (!reading.source->rests_on_tail)
            mapping->saved.findings.size = 0; /* the input's own state has them now */
        mapper_save(mapping);
    }
    mapping->saved.rows = nullptr;
    reader_destroy(reading.rows);
    reader_destroy(reading.tails);
    chunks_free(&reading.plan);
    buffer_free(&reading.notes);
    return outcome;
}

static bool reduce_stage(stage_run *work, mapper *mapping, const ledger *done)
{
    rf_data *const numbered = work->keeps_bad_rows ? work->results[work->table_count] : nullptr;
    if (numbered != nullptr)
        work->results[work->table_count] =
            data_create(work->task, work->plans[work->table_count].result, 0);
    work->task->counting = &work->totals;
    if (!reduce_tables(mapping, work->results, &work->summary.reduce))
        return false;
    if (numbered != nullptr) {
        bad_rows_number(work->stage->input, done, work->results[work->table_count], numbered);
        share_free(&work->results[work->table_count]->rows);
        work->results[work->table_count] = numbered;
    }
    counters_add_all(&work->totals, &mapping->saved.counted);
    counters_add_all(&work->totals, &mapping->lasting.counted);
    counters_add_all(&work->totals, &mapping->provisional.counted);
    counters_share(&work->totals);
    return comm_agree();
}

static map_outcome compute(stage_run *work)
{
    rf_task *const task = work->task;
    const rf_stage *const stage = work->stage;
    mapper mapping;
    mapper_init(&mapping, task, stage, work->plans, result_count(work));
    mapping.table_count = work->table_count;
    if (task->saved != nullptr)
        mapping.saved =
            (segments){.task = task,
                       .state = work->map_state,
                       .files = stage->input != nullptr ? &stage->input->files : nullptr};
    task->stage_context = stage->context;

    ledger done = {};
    map_outcome outcome = MAP_FAILED;
    if (segments_load(&mapping.saved, &mapping.lasting, &done))
        outcome = stage->input != nullptr ? map_input(work, &mapping, &done)
                                          : map_data(&mapping, work->name, &done);
    if (outcome == MAP_DONE && !reduce_stage(work, &mapping, &done))
        outcome = MAP_FAILED;

    task->stage_context = nullptr;
    task->counting = &task->driver.own;
    ledger_free(&done);
    mapper_free(&mapping);
    return outcome;
}

static const char *sources_of(rf_task *task, const rf_stage *stage)
{
    if (stage->input != nullptr)
        return "files";
    const char *text = "";
    const rf_data *const tables[] = {stage->data,
                                     stage->join != nullptr ? stage->join->right : nullptr};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i] != nullptr && tables[i]->stage != NO_STAGE)
            text = arena_printf(&task->pool, "%s%s%" PRIu32, text, *text != '\0' ? "," : "",
                                tables[i]->stage);
    return text;
}

static void summarise(stage_run *work, double started)
{
    const rf_stage *const stage = work->stage;
    stage_summary *const summary = &work->summary;
    summary->name = work->name;
    summary->reads = sources_of(work->task, stage);
    summary->rows_in = stage->input != nullptr ? (uint64_t)counters_get(&work->totals, ROWS_READ)
                                               : stage->data->total_rows;
    summary->bytes_in = stage->input != nullptr ? stage->input->bytes : stage->data->total_bytes;
    summary->seconds = log_seconds(work->task->log) - started;
    for (size_t i = 0; i < work->table_count; i++)
        summary->rows_out += work->results[i]->total_rows;
    const uint32_t number = log_stage(work->task->log, summary);
    for (size_t i = 0; i < work->table_count; i++)
        work->results[i]->stage = number;
    log_phase(work->task->log, PHASE_PLAN);
    counters_add_all(&work->task->driver.stage_totals, &work->totals);
}

static void run_or_recall(stage_run *work)
{
    rf_task *const task = work->task;
    const rf_stage *const stage = work->stage;
    const double started = log_seconds(task->log);
    const bool is_state = stage->input != nullptr && task->config->incremental;
    if (is_state)
        checkpoint_keep(task->saved, saved_prefix("map", work->map_state).text);
    if (journal_recall(task, work->lineage, work->results, result_count(work), &work->totals)) {
        counters_add(&work->totals, BYTES_RESUMED,
                     counters_get(&work->totals, BYTES_READ) -
                         counters_get(&work->totals, BYTES_RESUMED));
        summarise(work, started);
        return;
    }
    if (stage->data != nullptr)
        data_require_rows(task, stage->data);
    if (stage->join != nullptr)
        data_require_rows(task, stage->join->right);

    const map_outcome outcome = compute(work);
    if (outcome == MAP_STOPPED)
        journal_stop(task);
    if (outcome != MAP_DONE)
        task_leave_driver(task, outcome == MAP_AGAIN ? LEFT_TO_RESTART : LEFT_TOGETHER);
    summarise(work, started);
    journal_record(task, work->lineage, work->results, result_count(work), &work->totals,
                   is_state ? 0 : work->map_state);
}

static void run_stage(void *argument)
{
    stage_run *const work = argument;
    rf_task *const task = work->task;
    plan_tables(work);
    task_agree(task);
    if (work->stage->input != nullptr)
        work->columns = inputs_select(task, work->stage->input, work->stage->reads);
    if (task->only_checking)
        task_leave_driver(task, LEFT_AFTER_CHECK);
    take_digests(work);
    create_results(work);
    run_or_recall(work);
}

static void add_bad_rows(rf_task *task, rf_data *found)
{
    rf_data *const earlier = task->driver.bad_rows;
    if (found->total_rows > 0)
        task->driver.bad_rows = earlier != nullptr ? rf_concat(task, earlier, found) : found;
}

void rf_run(rf_task *task, const rf_stage *stage, rf_data **results)
{
    task_enter_collective(task, "rf_run");
    stage_run work = {.task = task, .stage = stage, .summary.reduce = "none"};
    work.name = arena_printf(&task->pool, "%s",
                             stage->name != nullptr ? stage->name : task->config->plugin->name);
    /* Guarded, so that what the stage holds is freed however it leaves the driver. */
    const bool finished = task_guard(task, IN_DRIVER, run_stage, &work);
    selection_destroy(work.columns);
    counters_free(&work.totals);
    if (!finished)
        task_escape(task);
    memcpy((void *)results, (void *)work.results, work.table_count * sizeof(rf_data *));
    if (work.keeps_bad_rows)
        add_bad_rows(task, work.results[work.table_count]);
}
