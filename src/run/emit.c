/* rf_emit and its kin: checking rows against a table's columns. */
#include "run/reducing.h"
#include "store/share.h"

static const char *declared(rf_task *task, const rf_field *fields, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = rf_format(task, "%s%s%s", text, i > 0 ? ", " : "", type_name(fields[i].type));
    return text;
}

[[noreturn]] static void refuse_count(rf_task *task, const table_plan *plan, rf_schema columns,
                                      size_t count)
{
    rf_fail(task, "table '%s' takes %zu values a row (%s), but %zu were emitted",
            plan->declared.name, columns.count, declared(task, columns.fields, columns.count),
            count);
}

[[noreturn]] static void refuse_type(rf_task *task, const table_plan *plan, const rf_field *field,
                                     size_t index, rf_type type, size_t width)
{
    if (type == RF_VECTOR && field->type == RF_VECTOR)
        rf_fail(task, "value %zu emitted to table '%s' is a vector of %zu, not of %u", index + 1,
                plan->declared.name, width, field->width);
    rf_fail(task, "value %zu emitted to table '%s' is %s, but its column '%s' is %s", index + 1,
            plan->declared.name, type_name(type), field->name, type_name(field->type));
}

/* The value as its column holds it. */
static rf_value fitted(rf_task *task, const table_plan *plan, const rf_field *field, size_t index,
                       rf_value value)
{
    if (value.type == RF_INT && field->type == RF_REAL)
        return rf_real_(rf_missing(value.integer) ? RF_MISSING_REAL : (double)value.integer);
    const bool fits =
        value.type == RF_VECTOR
            ? field->type == RF_VECTOR && value.vector.size == field->width
            : value.type == field->type || (value.type == RF_INT && field->type == RF_TIME);
    if (!fits)
        refuse_type(task, plan, field, index, value.type, value.vector.size);
    return value;
}

static rf_schema yields_of(const table_plan *plan)
{
    return (rf_schema){plan->result.count - plan->key_count, plan->result.fields + plan->key_count};
}

static reducing *require_reducer(rf_task *task, size_t table)
{
    if (task->reducing == nullptr)
        rf_fail(task, "rows can be emitted only from map, end, walk and a combiner's finish");
    if (table != 0)
        rf_fail(task, "a reducer emits to its own table only, with rf_emit");
    return task->reducing;
}

static void yield_row(rf_task *task, reducing *table, const rf_value *values, size_t count)
{
    const rf_schema columns = yields_of(table->plan);
    if (count != columns.count)
        refuse_count(task, table->plan, columns, count);
    for (size_t i = 0; i < count; i++)
        table->row[i] = fitted(task, table->plan, &columns.fields[i], i, values[i]);
    finisher_yield(table->work, table->row);
}

static inline const table_plan *plan_of(rf_task *task, size_t table, size_t count)
{
    const mapper *const work = task->mapping;
    if (table >= work->table_count)
        rf_fail(task, "a row was emitted to table %zu, but they are numbered 0 to %zu", table,
                work->table_count - 1);
    if (count != work->plans[table].emitted.count)
        refuse_count(task, &work->plans[table], work->plans[table].emitted, count);
    return &work->plans[table];
}

/* Short text is the usual key, and a call to memcpy would cost more than the rest of the row. */
static inline rf_text copy_text(arena *pool, rf_text text)
{
    if (text.size > 16 || text.size == 0)
        return arena_text(pool, text);
    char *const copy = arena_bytes(pool, text.size);
    const size_t last = text.size - 1;
    if (text.size < 4) {
        copy[0] = text.data[0];
        copy[last / 2] = text.data[last / 2];
        copy[last] = text.data[last];
    } else {
        /* Four words that overlap as needed cover 4 to 16 bytes with no further branch. */
        const size_t step = text.size / 8 * 4;
        const size_t places[] = {0, step, text.size - 4 - step, text.size - 4};
        for (size_t i = 0; i < COUNT_OF(places); i++)
            memcpy(copy + places[i], text.data + places[i], 4);
    }
    return (rf_text){copy, text.size};
}

void rf_emit_row(rf_task *task, size_t table, const rf_value *values, size_t count)
{
    if (__builtin_expect(task->mapping == nullptr, 0)) {
        yield_row(task, require_reducer(task, table), values, count);
        return;
    }
    const table_plan *const plan = plan_of(task, table, count);
    outlets *const out = task->mapping->out;
    batch_builder *const pending = &out->tables[table].pending;
    const size_t row = pending->rows;
    if (row == pending->capacity)
        builder_reserve(pending, 1);
    for (size_t i = 0; i < count; i++) {
        const rf_type type = pending->columns[i].type;
        if (values[i].type == type && type == RF_TEXT) {
            ((rf_text *)builder_values(pending, i))[row] =
                copy_text(&pending->contents, values[i].text);
        } else if (values[i].type == type && type <= RF_TIME) {
            memcpy((int64_t *)builder_values(pending, i) + row, &values[i].integer,
                   sizeof(int64_t));
        } else {
            const rf_value value = fitted(task, plan, &plan->emitted.fields[i], i, values[i]);
            builder_set(pending, i, row, &value);
        }
    }
    pending->rows = row + 1;
    if (builder_is_full(pending))
        outlets_settle_table(out, table);
}

static void yield_batch(rf_task *task, reducing *table, const rf_batch *batch)
{
    const rf_schema columns = yields_of(table->plan);
    if (batch->column_count != columns.count)
        refuse_count(task, table->plan, columns, batch->column_count);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < columns.count; i++)
            table->row[i] = column_value(&batch->columns[i], row);
        yield_row(task, table, table->row, columns.count);
    }
}

void rf_emit_batch(rf_task *task, size_t table, const rf_batch *batch)
{
    if (task->mapping == nullptr) {
        yield_batch(task, require_reducer(task, table), batch);
        return;
    }
    const table_plan *const plan = plan_of(task, table, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++) {
        const rf_column *const column = &batch->columns[i];
        const rf_field *const field = &plan->emitted.fields[i];
        if (column->type != field->type ||
            (field->type == RF_VECTOR && column->width != field->width))
            refuse_type(task, plan, field, i, column->type, column->width);
    }
    outlets_add(task->mapping->out, table, batch);
}

const rf_batch *rf_next_values(rf_task *task)
{
    if (task->reducing == nullptr || task->reducing->plan->declared.walk == nullptr)
        rf_fail(task, "rf_next_values may be called only from a table's .walk");
    return finisher_next_values(task->reducing->work);
}

rf_value rf_unsigned_(uint64_t value)
{
    if (value > INT64_MAX)
        rf_fail(task_current(),
                "an unsigned value past 2^63 - 1 was emitted, which an int cannot hold");
    return rf_int_((int64_t)value);
}
