#include "reduce/table_plan.h"

#include "base/error.h"
#include "store/budget.h"

enum { STATE_COPIES = 4 }; /* held at once while merging */

static rf_schema join_schemas(rf_schema first, rf_schema second, arena *pool)
{
    rf_field *const fields = arena_alloc(pool, (first.count + second.count) * sizeof *fields);
    memcpy(fields, first.fields, first.count * sizeof *fields);
    memcpy(fields + first.count, second.fields, second.count * sizeof *fields);
    return (rf_schema){first.count + second.count, fields};
}

static bool add_key_part(table_plan *plan, key_part part)
{
    const rf_field *const field = &plan->emitted.fields[part.column];
    if (field->type == RF_VECTOR || field->type == RF_SPARSE)
        return fail("cannot group or sort by the %s column '%s'", type_name(field->type),
                    field->name);
    plan->parts[plan->part_count++] = part;
    return true;
}

static bool parse_order_item(table_plan *plan, declaration *list)
{
    declaration ahead = *list;
    const char *const name = take_name(&ahead);
    key_part part = {.column = plan->key_count};
    while (name != nullptr && part.column < plan->emitted.count &&
           strcmp(plan->emitted.fields[part.column].name, name) != 0)
        part.column++;
    if (name == nullptr || part.column == plan->emitted.count)
        return declaration_expected(list, "a column of .values");
    *list = ahead;
    part.descending = !take_keyword(list, "asc") && take_keyword(list, "desc");
    if (take_keyword(list, "nulls")) {
        part.missing_first = take_keyword(list, "first");
        if (!part.missing_first && !take_keyword(list, "last"))
            return declaration_expected(list, "first or last");
    }
    return add_key_part(plan, part);
}

static bool plan_key(table_plan *plan, arena *pool)
{
    declaration order = declaration_start("order", plan->declared.order, pool);
    plan->parts =
        arena_alloc(pool, (plan->key_count + declaration_capacity(&order)) * sizeof(key_part));
    for (size_t i = 0; i < plan->key_count; i++)
        add_key_part(plan, (key_part){.column = i});
    while (declaration_has_item(&order))
        parse_order_item(plan, &order);
    return !failed();
}

static bool plan_aggregates(table_plan *plan, rf_schema key, rf_schema values, arena *pool)
{
    aggregate_plan *const planned = &plan->aggregates;
    if (!aggregates_parse(planned, plan->declared.reduce, key, values, pool))
        return false;
    rf_field *const results = arena_alloc(pool, planned->aggregate_count * sizeof *results);
    for (size_t i = 0; i < planned->aggregate_count; i++)
        results[i] = planned->aggregates[i].result;
    plan->kind = TABLE_AGGREGATED;
    plan->emitted = (rf_schema){planned->column_count, planned->columns};
    plan->result = join_schemas(key, (rf_schema){planned->aggregate_count, results}, pool);
    plan->state_size = planned->state_words * sizeof(uint64_t);
    plan->rules[RECORD_RUNS] = (merge_rule){.combine = aggregates_merge, .context = planned};
    plan->rules[PART_RUNS] = (merge_rule){.combine = parts_merge};
    return true;
}

static bool plan_combiner(table_plan *plan)
{
    const rf_combiner *const combiner = plan->declared.combiner;
    if (combiner->state_size == 0 || combiner->add == nullptr || combiner->merge == nullptr ||
        combiner->finish == nullptr)
        return fail("a combiner needs .state_size, .add, .merge and .finish");
    plan->kind = TABLE_COMBINED;
    plan->state_size = (combiner->state_size + 7) / 16 * 16 + 8; /* aligned for any type */
    return true;
}

static bool check_members(const rf_table *table)
{
    const bool custom = table->combiner != nullptr || table->walk != nullptr;
    if (table->key == nullptr && table->values == nullptr && table->reduce == nullptr)
        return fail("it has no columns: give it .key, .values or .reduce");
    if ((table->reduce != nullptr) + (table->combiner != nullptr) + (table->walk != nullptr) > 1)
        return fail("it may have only one of .reduce, .combiner and .walk");
    if (custom != (table->yields != nullptr))
        return fail(
            ".yields declares the columns that a .combiner or a .walk emits, and goes with either");
    if (table->order != nullptr && (table->reduce != nullptr || table->combiner != nullptr))
        return fail("a table that is combined comes in key order; apply .order in a further stage");
    return true;
}

static bool plan_table(table_plan *plan, arena *pool)
{
    const rf_table *const table = &plan->declared;
    rf_schema key;
    rf_schema values;
    rf_schema yields;
    if (!check_members(table) || !parse_columns("key", table->key, pool, &key) ||
        !parse_columns("values", table->values, pool, &values) ||
        !parse_columns("yields", table->yields, pool, &yields))
        return false;
    plan->key_count = key.count;
    plan->emitted = join_schemas(key, values, pool);
    plan->result = table->yields != nullptr ? join_schemas(key, yields, pool) : plan->emitted;

    if (table->combiner != nullptr)
        return plan_combiner(plan) && plan_key(plan, pool);
    if (table->reduce != nullptr || (key.count > 0 && values.count == 0 && table->walk == nullptr))
        return plan_aggregates(plan, key, values, pool) && plan_key(plan, pool);
    if (!plan_key(plan, pool))
        return false;
    plan->kind = plan->part_count > 0 || table->walk != nullptr ? TABLE_SORTED : TABLE_IN_ORDER;
    plan->values = row_layout_of(values, pool);
    plan->rules[RECORD_RUNS].limit = table->walk == nullptr ? table->limit : 0;
    return true;
}

bool table_plan_parse(table_plan *plan, const rf_table *declared, arena *pool)
{
    *plan = (table_plan){.declared = *declared};
    if (declared->name == nullptr)
        plan->declared.name = "result";
    if (!plan_table(plan, pool))
        return error_prefix("table '%s'", plan->declared.name);
    return budget_require(STATE_COPIES * plan->state_size, "one key's state");
}
