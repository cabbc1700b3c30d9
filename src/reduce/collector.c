#include "reduce/collector.h"

#include "store/budget.h"
#include "store/share.h"

/* Records that are only sorted gain nothing from a larger table, and reusing memory is faster. */
#define SORT_BYTES (96 * MIB)
#define LARGEST_TABLE (8 * GIB) /* its offsets are 32 bits */
#define STATE_BYTES_AT_ONCE MIB /* of new keys, between looks at the budget */
#define LARGE_TABLE MIB
#define SMALL_STATE ((size_t)16)
#define ROWS_PAST_LIMIT ((uint64_t)8192)

void collector_init(collector *rows, const table_plan *plan)
{
    *rows = (collector){.plan = plan};
    rows->tables[RECORD_RUNS].state_size = plan->state_size;
    if (plan->kind == TABLE_AGGREGATED)
        rows->adder = accumulator_create(&plan->aggregates, &rows->tables[RECORD_RUNS],
                                         &rows->tables[PART_RUNS]);
}

void collector_shrink(collector *rows)
{
    recent_keys_free(&rows->recent);
    for (size_t kind = 0; kind < RUN_KINDS; kind++)
        key_table_free(&rows->tables[kind]);
}

void collector_free(collector *rows)
{
    collector_shrink(rows);
    for (size_t kind = 0; kind < RUN_KINDS; kind++)
        run_set_free(&rows->runs[kind]);
    free((void *)rows->tables[RECORD_RUNS].initial);
    accumulator_destroy(rows->adder);
    keys_free(&rows->keys);
    buffer_free(&rows->states);
    buffer_free(&rows->bound);
    run_free(&rows->in_order);
    *rows = (collector){};
}

size_t collector_bytes(const collector *rows)
{
    return key_table_bytes(&rows->tables[RECORD_RUNS]) + key_table_bytes(&rows->tables[PART_RUNS]);
}

static void drain(collector *rows, size_t kind)
{
    run sorted = {};
    accumulator_settle(rows->adder);
    recent_keys_free(&rows->recent);
    const size_t tie_size = rows->plan->kind == TABLE_SORTED ? POSITION_SIZE : 0;
    key_table_drain(&rows->tables[kind], rows->plan->rules[kind], tie_size, &sorted, &rows->bound);
    run_set_add(&rows->runs[kind], &sorted);
}

void collector_flush(collector *rows)
{
    for (size_t kind = 0; kind < RUN_KINDS; kind++)
        drain(rows, kind);
    run_set_add(&rows->runs[RECORD_RUNS], &rows->in_order);
    rows->rows_in_order = 0;
}

static void add_in_order(collector *rows, const rf_batch *batch, position first)
{
    const uint64_t limit = rows->plan->declared.limit;
    if (limit > 0 && rows->rows_in_order >= limit)
        return;
    char key[POSITION_SIZE];
    key_put_position(key, first);
    packed_add(&rows->in_order, (rf_text){key, sizeof key}, batch);
    rows->rows_in_order += batch->rows;
}

static void add_sorted(collector *rows, const rf_batch *batch, position first)
{
    const table_plan *const plan = rows->plan;
    key_table *const table = &rows->tables[RECORD_RUNS];
    appended_rows values = {.layout = &plan->values,
                            .columns = batch->columns + plan->key_count,
                            .last_key = {rows->bound.data, rows->bound.size}};
    for (size_t i = plan->key_count; i < batch->column_count; i++)
        values.most_bytes += key_column_bound(&batch->columns[i], batch->rows);
    keys_encode(&rows->keys, batch, plan->parts, plan->part_count, &first);
    budget_require_record(key_table_append(table, &rows->keys, &values));
    const uint64_t limit = plan->rules[RECORD_RUNS].limit;
    if (limit > 0 && table->count / 2 >= MAX(limit, ROWS_PAST_LIMIT))
        drain(rows, RECORD_RUNS);
}

static void combine_rows(collector *rows, const rf_batch *batch, void *const *states)
{
    const size_t key_count = rows->plan->key_count;
    const rf_batch values = {batch->rows, batch->column_count - key_count,
                             batch->columns + key_count};
    for (size_t i = 0; i < batch->rows; i++)
        rows->plan->declared.combiner->add(states[i], &values, i);
}

static void prepare_user_state(collector *rows)
{
    const rf_combiner *const combiner = rows->plan->declared.combiner;
    key_table *const table = &rows->tables[RECORD_RUNS];
    if (combiner == nullptr || combiner->init == nullptr || table->initial != nullptr)
        return;
    table->initial = xcalloc(1, table->state_size);
    combiner->init((void *)table->initial);
}

static row_entries find_entries(collector *rows, const rf_batch *batch)
{
    const table_plan *const plan = rows->plan;
    key_table *const table = &rows->tables[RECORD_RUNS];
    void **const states = buffer_resize(&rows->states, batch->rows * sizeof *states);
    if (plan->key_count == 1 &&
        recent_keys_find(&rows->recent, table, batch->columns, batch->rows, states))
        return (row_entries){states, nullptr};
    keys_encode(&rows->keys, batch, plan->parts, plan->part_count, nullptr);
    keys_require_budget(&rows->keys);
    key_table_find(table, &rows->keys, states);
    return (row_entries){states, rows->keys.keys};
}

static void add_combined(collector *rows, const rf_batch *batch)
{
    if (rows->adder != nullptr && rows->plan->key_count == 1 &&
        accumulate_few_keys(rows->adder, &rows->tables[RECORD_RUNS], batch))
        return;
    prepare_user_state(rows);
    const row_entries entries = find_entries(rows, batch);
    if (rows->adder != nullptr)
        accumulate(rows->adder, batch, entries);
    else
        combine_rows(rows, batch, entries.states);
}

static bool is_before(position a, position b)
{
    return a.file != b.file ? a.file < b.file : a.offset < b.offset;
}

size_t collector_most_rows(const collector *rows)
{
    /* The states that the search of a large table fetches must stay near until they are tallied. */
    const size_t state_size = rows->plan->state_size;
    const bool is_large = rows->tables[RECORD_RUNS].entries.size > LARGE_TABLE;
    const size_t most = is_large && state_size > SMALL_STATE ? BATCH_ROWS / 4 : BATCH_ROWS;
    return MAX(1, MIN(most, STATE_BYTES_AT_ONCE / (state_size + 1)));
}

void collector_add(collector *rows, const rf_batch *batch, position first)
{
    if (table_has_positions(rows->plan) && is_before(first, rows->last))
        collector_flush(rows);
    rows->last = first;

    if (rows->plan->kind == TABLE_IN_ORDER)
        add_in_order(rows, batch, first);
    else if (rows->plan->kind == TABLE_SORTED)
        add_sorted(rows, batch, first);
    else
        add_combined(rows, batch);

    for (size_t kind = 0; kind < RUN_KINDS; kind++) {
        key_table *const table = &rows->tables[kind];
        if (!table->appending)
            key_table_stop_if_unique(table);
        if (table->entries.size > (table->appending ? SORT_BYTES : LARGEST_TABLE))
            drain(rows, kind);
    }
}
