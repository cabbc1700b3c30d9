#include "run/data.h"

#include "base/declaration.h"
#include "base/digest.h"
#include "comm/comm.h"
#include "reduce/exchange.h"
#include "run/checkpoint/journal.h"
#include "run/inputs.h"
#include "store/budget.h"
#include "store/key.h"

#define CACHED_TABLE (512 * KIB)

rf_data *data_create(rf_task *task, rf_schema schema, uint64_t lineage)
{
    rf_data *const data = xmalloc(sizeof *data);
    *data = (rf_data){
        .schema = schema_copy(&task->pool, schema), .lineage = lineage, .stage = NO_STAGE};
    *ARRAY_PUSH(task->driver.tables, task->driver.table_count) = data;
    return data;
}

static void free_rows(rf_data *data)
{
    share_free(&data->rows);
    builder_free(&data->everything);
}

void data_destroy(rf_data *data)
{
    free_rows(data);
    buffer_free(&data->packed);
    free(data);
}

void data_count_rows(rf_data *data)
{
    run_seal(&data->rows.batches);
    int64_t totals[] = {(int64_t)data->rows.rows, (int64_t)data->rows.bytes};
    comm_reduce(totals, COUNT_OF(totals), COMM_SUM);
    data->first_row = comm_sum_before(data->rows.rows);
    data->total_rows = (uint64_t)totals[0];
    data->total_bytes = (uint64_t)totals[1];
}

void data_require_rows(rf_task *task, const rf_data *data)
{
    if (data == nullptr || data->released)
        rf_fail(task, "the driver used a table that is null or has been released");
    if (data->absent)
        journal_forget_and_restart(task);
}

void data_spread(rf_task *task, rf_data *const *tables, size_t count, share *into)
{
    run_set set = {};
    run keyed = {};
    for (uint32_t i = 0; i < count; i++) {
        run_cursor cursor = {.records = &tables[i]->rows.batches};
        uint64_t row = tables[i]->first_row;
        for (record item; run_next(&cursor, &item); row += packed_size(item.value).rows) {
            char key[POSITION_SIZE + RF_PADDING] = {};
            key_put_position(key, (position){i, row, 0});
            run_put(&keyed, (record){{key, POSITION_SIZE}, item.value});
        }
        run_cursor_free(&cursor);
    }
    run_set_add(&set, &keyed);
    exchange_runs(&(exchange_sets){.sets = &set, .rules = &(merge_rule){}, .count = 1},
                  task->config->reduce);
    merger *const merge = merge_create(&set, (merge_rule){});
    for (const record *item = nullptr; (item = merge_next(merge)) != nullptr;)
        share_add_packed(into, item->value);
    merge_destroy(merge);
}

rf_schema rf_data_schema(const rf_data *data)
{
    return data->schema;
}

uint64_t rf_data_rows(rf_task *task, const rf_data *data)
{
    digest_number(&task->driver.seen, data->total_rows);
    return data->total_rows;
}

uint64_t rf_data_bytes(rf_task *task, const rf_data *data)
{
    digest_number(&task->driver.seen, data->total_bytes);
    return data->total_bytes;
}

/* Points equal texts at one copy, unless there are many different ones. A table that is looked up
 * often has few, such as a region's name, which then stay in the cache. */
static void share_equal_texts(rf_text *texts, size_t rows)
{
    enum { SLOTS = 1 << 15 };
    rf_text *const seen = xcalloc(SLOTS, sizeof *seen);
    size_t count = 0;
    for (rf_text *text = texts; text < texts + rows && count < SLOTS / 2; text++) {
        if (text->size == 0)
            continue;
        uint64_t at = 0;
        digest_bytes(&at, text->data, text->size);
        for (at %= SLOTS; !rf_missing(seen[at]); at = (at + 1) % SLOTS)
            if (seen[at].size == text->size && memcmp(seen[at].data, text->data, text->size) == 0)
                break;
        if (rf_missing(seen[at])) {
            seen[at] = *text;
            count++;
        }
        *text = seen[at];
    }
    free(seen);
}

const rf_batch *rf_gather(rf_task *task, rf_data *data)
{
    task_enter_collective(task, "rf_gather");
    data_require_rows(task, data);
    digest_number(&task->driver.seen, data->lineage);
    if (data->gathered)
        return builder_batch(&data->everything);
    /* What is this small fits in the margin above any budget. */
    if (data->total_bytes > 8 * MIB)
        budget_require(data->total_bytes, "a table that every rank must hold");
    task_agree(task);

    buffer mine = {};
    share_to_bytes(&data->rows, &mine);
    comm_allgather(&mine, &data->packed);
    buffer_free(&mine);
    builder_init(&data->everything, data->schema);
    builder_reserve(&data->everything, data->total_rows);
    share_bytes_to_builder(&data->packed, data->schema, &data->everything);
    for (size_t i = 0; i < data->schema.count && data->total_bytes > CACHED_TABLE; i++)
        if (data->schema.fields[i].type == RF_TEXT)
            share_equal_texts(builder_values(&data->everything, i), data->everything.rows);
    data->gathered = true;
    if (!data->awaits_journal || comm_rank() != 0)
        buffer_free(&data->packed);
    task_agree(task);
    return builder_batch(&data->everything);
}

static bool same_types(rf_schema schema, const rf_batch *batch)
{
    bool same = schema.count == batch->column_count;
    for (size_t i = 0; i < schema.count && same; i++)
        same = schema.fields[i].type == batch->columns[i].type &&
               schema.fields[i].width == batch->columns[i].width;
    return same;
}

rf_data *rf_keep(rf_task *task, const char *columns, const rf_batch *rows)
{
    task_enter_collective(task, "rf_keep");
    rf_schema schema;
    if (parse_columns("columns", columns, &task->pool, &schema) && !same_types(schema, rows))
        fail("the rows given to rf_keep are not of the columns \"%s\"", columns);
    task_agree(task);

    rf_data *const data = data_create(task, schema, task->driver.seen);
    rf_column *const slice = arena_alloc(&task->pool, schema.count * sizeof *slice);
    batch_builder padded;
    builder_init(&padded, schema);
    for (size_t first = 0; first < rows->rows && comm_rank() == 0; first += BATCH_ROWS) {
        const rf_batch part = batch_slice(rows, first, MIN(BATCH_ROWS, rows->rows - first), slice);
        share_add(&data->rows, builder_padded(&padded, &part));
    }
    builder_free(&padded);
    digest_number(&data->lineage, task->driver.steps++);
    data_count_rows(data);
    return data;
}

/* Starts a table that is made from others. False if the journal already had its rows. */
static bool start_derived(rf_task *task, rf_schema schema, const rf_data *first,
                          const rf_data *second, rf_data **made)
{
    uint64_t lineage = task->driver.seen;
    digest_number(&lineage, task->driver.steps++);
    digest_number(&lineage, first->lineage);
    digest_number(&lineage, second->lineage);
    *made = data_create(task, schema, lineage);
    (*made)->stage = first->stage;
    if (journal_recall(task, lineage, made, 1, nullptr))
        return false;
    data_require_rows(task, first);
    data_require_rows(task, second);
    return true;
}

static void end_derived(rf_task *task, rf_data *made)
{
    data_count_rows(made);
    task_agree(task);
    journal_record(task, made->lineage, &made, 1, nullptr, 0);
}

rf_data *rf_concat(rf_task *task, rf_data *first, rf_data *second)
{
    task_enter_collective(task, "rf_concat");
    bool same = first->schema.count == second->schema.count;
    for (size_t i = 0; i < first->schema.count && same; i++)
        same = first->schema.fields[i].type == second->schema.fields[i].type &&
               first->schema.fields[i].width == second->schema.fields[i].width;
    if (!same)
        rf_fail(task, "the tables given to rf_concat differ in their types");

    rf_data *made = nullptr;
    if (start_derived(task, first->schema, first, second, &made)) {
        data_spread(task, (rf_data *const[]){first, second}, 2, &made->rows);
        end_derived(task, made);
    }
    return made;
}

rf_data *rf_select(rf_task *task, rf_data *data, const size_t *columns, const char *const *names,
                   size_t count)
{
    task_enter_collective(task, "rf_select");
    rf_field *const fields = arena_alloc(&task->pool, count * sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        if (columns[i] >= data->schema.count)
            rf_fail(task, "rf_select asked for column %zu of a table that has %zu", columns[i],
                    data->schema.count);
        fields[i] = data->schema.fields[columns[i]];
        fields[i].name = names[i];
    }
    rf_data *made = nullptr;
    if (start_derived(task, (rf_schema){count, fields}, data, data, &made)) {
        made->keyed = data->keyed;
        share_add_columns(&made->rows, &data->rows, data->schema, columns, count);
        end_derived(task, made);
    }
    return made;
}

void rf_release(rf_task *task, rf_data *data)
{
    task_require_driver(task, "rf_release");
    if (data == nullptr || data->published)
        return;
    data->released = true;
    free_rows(data);
}

static void require_distinct_names(rf_task *task, const char *table, rf_schema schema)
{
    for (size_t i = 0; i < schema.count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(schema.fields[i].name, schema.fields[j].name) == 0)
                rf_fail(task,
                        "table '%s' has two columns named '%s'; name an aggregate with \"as\"",
                        table, schema.fields[i].name);
}

void rf_publish(rf_task *task, const char *name, rf_data *data)
{
    task_require_driver(task, "rf_publish");
    data_require_rows(task, data);
    driver_state *const driver = &task->driver;
    if (strcmp(name, "run") == 0 || *name == '\0')
        rf_fail(task, "a table cannot be named '%s'", name);
    for (size_t i = 0; i < driver->published_count; i++)
        if (strcmp(driver->published[i].name, name) == 0)
            rf_fail(task, "two tables are named '%s'", name);
    require_distinct_names(task, name, data->schema);
    data->published = true;
    *ARRAY_PUSH(driver->published, driver->published_count) =
        (published){arena_printf(&task->pool, "%s", name), data};
}
