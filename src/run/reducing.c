#include "run/reducing.h"

#include "comm/comm.h"
#include "reduce/condense.h"
#include "run/log.h"
#include "run/progress.h"

static size_t key_size(const void *context, rf_text key)
{
    const table_plan *const plan = context;
    return (size_t)(key_skip(key.data, plan->emitted.fields, plan->key_count) - key.data);
}

static void sort_everything(void *argument)
{
    mapper *const work = argument;
    outlets_flush(&work->lasting);
    outlets_flush(&work->provisional);
    for (size_t i = 0; i < work->lasting.count * RUN_KINDS; i++) {
        run_set *const more = &work->provisional.tables[i / RUN_KINDS].rows.runs[i % RUN_KINDS];
        for (size_t j = 0; j < more->count; j++)
            run_set_add(&work->lasting.tables[i / RUN_KINDS].rows.runs[i % RUN_KINDS],
                        &more->runs[j]);
    }
}

typedef struct {
    const table_plan *plan;
    void *into;
    const void *other;
} guarded_merge;

static void call_merge(void *argument)
{
    const guarded_merge *const call = argument;
    call->plan->declared.combiner->merge(call->into, call->other);
}

static void merge_under_guard(const void *plan, void *into, const void *other)
{
    if (!failed())
        task_guard(task_current(), IN_REDUCER, call_merge, &(guarded_merge){plan, into, other});
}

void guard_user_merges(table_plan *plan)
{
    if (plan->kind == TABLE_COMBINED)
        plan->rules[RECORD_RUNS] = (merge_rule){.combine = merge_under_guard, .context = plan};
}

static reduce_strategy exchange_table(const rf_task *task, collector *rows)
{
    const table_plan *const plan = rows->plan;
    const merge_rule *const rules = plan->rules;
    const bool by_key =
        plan->key_count > 0 || !table_has_positions(plan) || plan->declared.walk != nullptr;

    reduce_strategy strategy = task->config->reduce;
    const exchange_sets parts = {&rows->runs[PART_RUNS], &rules[PART_RUNS], 1, key_size, plan};
    const bool shuffled = condense_hot_keys(&plan->aggregates, &parts, strategy);
    if (strategy == REDUCE_AUTO && by_key && plan->key_count == 0)
        strategy = REDUCE_TREE; /* one key cannot be shared out */
    else if (strategy == REDUCE_AUTO && task->job->external)
        strategy = REDUCE_SHUFFLE; /* the work to come may be far more than its bytes suggest */
    const size_t kinds = plan->kind == TABLE_AGGREGATED ? RUN_KINDS : 1;
    strategy = exchange_runs(
        &(exchange_sets){rows->runs, rules, kinds, by_key ? key_size : nullptr, plan}, strategy);
    return shuffled ? REDUCE_SHUFFLE : strategy;
}

static void call_finish(void *argument)
{
    const reducing *const table = argument;
    finish_table(table->work, table->runs, table->task, table->makes_empty_row);
}

static void finish_share(rf_task *task, collector *rows, rf_data *result)
{
    const table_plan *const plan = rows->plan;
    /* A table with no key has a row even when nothing was emitted, which rank 0 then makes. */
    const bool is_empty = plan->key_count == 0 && comm_sum(rows->runs[RECORD_RUNS].count) == 0;
    reducing table = {
        plan, finisher_create(plan, &result->rows),          rows->runs,
        task, xcalloc(plan->result.count, sizeof(rf_value)), is_empty && comm_rank() == 0};
    task->reducing = &table;
    task_guard(task, IN_REDUCER, call_finish, &table);
    task->reducing = nullptr;
    finisher_destroy(table.work);
    free(table.row);

    if (plan->declared.limit > 0) {
        const uint64_t before = comm_sum_before(result->rows.rows);
        share_truncate(&result->rows, result->schema,
                       plan->declared.limit - MIN(before, plan->declared.limit));
    }
    result->keyed = plan->kind == TABLE_SORTED && plan->key_count > 0;
    data_count_rows(result);
}

bool reduce_tables(mapper *work, rf_data *const *results, const char **strategy)
{
    rf_task *const task = work->task;
    log_phase(task->log, PHASE_SORT);
    progress_activity("combining");
    task_guard(task, IN_REDUCER, sort_everything, work);
    *strategy = comm_size() > 1 ? "tree" : "none";
    for (size_t i = 0; i < work->lasting.count; i++) {
        collector *const rows = &work->lasting.tables[i].rows;
        if (!comm_agree())
            return false;
        log_phase(task->log, PHASE_EXCHANGE);
        if (exchange_table(task, rows) == REDUCE_SHUFFLE && comm_size() > 1)
            *strategy = "shuffle";
        log_phase(task->log, PHASE_FINISH);
        finish_share(task, rows, results[i]);
    }
    return comm_agree();
}
