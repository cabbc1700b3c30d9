#include "reduce/finish.h"

#include "base/error.h"
#include "reduce/evaluate.h"

struct finisher {
    const table_plan *plan;
    share *result;
    merger *merges[RUN_KINDS];
    evaluator *aggregates;
    batch_builder rows;

    /* The key that a user's reducer is on. */
    buffer encoded_key;
    batch_builder key;
    batch_builder values;
    const record *next;
};

finisher *finisher_create(const table_plan *plan, share *result)
{
    finisher *const work = xcalloc(1, sizeof *work);
    const rf_schema emitted = plan->emitted;
    work->plan = plan;
    work->result = result;
    builder_init(&work->rows, plan->result);
    builder_init(&work->key, (rf_schema){plan->key_count, emitted.fields});
    builder_init(&work->values,
                 (rf_schema){emitted.count - plan->key_count, emitted.fields + plan->key_count});
    return work;
}

void finisher_destroy(finisher *work)
{
    if (work == nullptr)
        return;
    for (size_t kind = 0; kind < RUN_KINDS; kind++)
        merge_destroy(work->merges[kind]);
    evaluator_destroy(work->aggregates);
    builder_free(&work->rows);
    builder_free(&work->key);
    builder_free(&work->values);
    buffer_free(&work->encoded_key);
    free(work);
}

/* Reserves a row of the result, with its key. */
static inline void start_row(finisher *work, const char *key)
{
    if (work->rows.rows == work->rows.capacity)
        builder_reserve(&work->rows, 1);
    if (work->plan->key_count > 0)
        key_get_row(key, &work->rows, 0, work->plan->key_count, work->rows.rows);
}

static inline void end_row(finisher *work)
{
    work->rows.rows++;
    if (builder_is_full(&work->rows))
        share_add_builder(work->result, &work->rows);
}

static bool has_enough(const finisher *work)
{
    const uint64_t limit = work->plan->declared.limit;
    return limit > 0 && work->result->rows >= limit;
}

static void advance(finisher *work)
{
    work->next = merge_next(work->merges[RECORD_RUNS]);
}

static void finish_aggregated(finisher *work)
{
    const table_plan *const plan = work->plan;
    work->aggregates =
        evaluator_create(&plan->aggregates, work->merges[PART_RUNS], &work->rows, plan->key_count);
    for (; work->next != nullptr && !has_enough(work); advance(work)) {
        start_row(work, work->next->key.data);
        if (!evaluate(work->aggregates, work->next->key, (const uint64_t *)work->next->value.data))
            return;
        end_row(work);
    }
}

static void finish_sorted(finisher *work)
{
    const table_plan *const plan = work->plan;
    for (; work->next != nullptr; advance(work)) {
        start_row(work, work->next->key.data);
        row_get(work->next->value.data, &plan->values, &work->rows, plan->key_count,
                work->rows.rows);
        end_row(work);
    }
}

static void finish_in_order(finisher *work)
{
    for (; work->next != nullptr && !has_enough(work); advance(work))
        share_add_packed(work->result, work->next->value);
}

static void enter_key(finisher *work)
{
    const char *const key = work->next->key.data;
    builder_clear(&work->key);
    builder_reserve(&work->key, 1);
    const char *const end =
        key_get_row(key, &work->key, 0, work->plan->key_count, work->key.rows++);
    memcpy(buffer_resize(&work->encoded_key, (size_t)(end - key)), key, (size_t)(end - key));
}

static bool is_on_key(const finisher *work)
{
    return work->next != nullptr &&
           key_starts_with(work->next->key,
                           (rf_text){work->encoded_key.data, work->encoded_key.size});
}

const rf_batch *finisher_next_values(finisher *work)
{
    batch_builder *const values = &work->values;
    builder_clear(values);
    for (; work->plan->kind == TABLE_SORTED && is_on_key(work) && !builder_is_full(values);
         advance(work)) {
        builder_reserve(values, 1);
        row_get(work->next->value.data, &work->plan->values, values, 0, values->rows++);
    }
    return values->rows > 0 ? builder_batch(values) : nullptr;
}

void finisher_yield(finisher *work, const rf_value *values)
{
    start_row(work, work->encoded_key.data);
    for (size_t i = work->plan->key_count; i < work->rows.column_count; i++)
        builder_set(&work->rows, i, work->rows.rows, values++);
    end_row(work);
}

static void finish_with_user_reducer(finisher *work, rf_task *task)
{
    const rf_table *const table = &work->plan->declared;
    while (work->next != nullptr && !has_enough(work)) {
        enter_key(work);
        if (table->walk != nullptr)
            table->walk(task, builder_batch(&work->key));
        else
            table->combiner->finish(task, work->next->value.data);
        while (is_on_key(work))
            advance(work);
    }
}

static void add_empty_state(const table_plan *plan, run_set *runs)
{
    void *const state = xcalloc(1, plan->state_size + RF_PADDING);
    run only = {};
    if (plan->kind == TABLE_COMBINED && plan->declared.combiner->init != nullptr)
        plan->declared.combiner->init(state);
    run_put(&only, (record){{state, 0}, {state, plan->state_size}});
    run_set_add(runs, &only);
    free(state);
}

bool finish_table(finisher *work, run_set runs[RUN_KINDS], rf_task *task, bool make_empty_row)
{
    const table_plan *const plan = work->plan;
    if (make_empty_row && !table_has_positions(plan))
        add_empty_state(plan, &runs[RECORD_RUNS]);
    for (size_t kind = 0; kind < RUN_KINDS; kind++)
        work->merges[kind] = merge_create(&runs[kind], plan->rules[kind]);
    advance(work);

    if (plan->declared.yields != nullptr)
        finish_with_user_reducer(work, task);
    else if (plan->kind == TABLE_AGGREGATED)
        finish_aggregated(work);
    else if (plan->kind == TABLE_SORTED)
        finish_sorted(work);
    else
        finish_in_order(work);
    share_add_builder(work->result, &work->rows);
    run_seal(&work->result->batches);
    return !failed();
}
