/* Leaves and statements as tables: pushing filters down, and keeping only the columns needed. */
#include "plan.h"

#include "functions.h"

static table *new_table(plan *all, table_kind kind, flow rows)
{
    table *const made = NEW(all->sql, table);
    *made = (table){.kind = kind, .rows = rows};
    APPEND(all->sql, all->tables, made);
    return made;
}

static void add_column(context *sql, table *target, expr *variable, expr *value)
{
    APPEND(sql, target->columns, variable);
    APPEND(sql, target->values, value);
}

static expr *variable_for(context *sql, const expr *value)
{
    return make_variable(sql, describe(sql, value), value->type, nullptr);
}

static table *rows_table(plan *all, flow rows, expr_list columns, expr_list values)
{
    table *const made = new_table(all, TABLE_ROWS, rows);
    for (size_t i = 0; i < columns.count; i++)
        add_column(all->sql, made, columns.items[i], values.items[i]);
    if (columns.count == 0) { /* rows need some column, even when only their number matters */
        expr *const zero = make_integer(all->sql, TYPE_INT, 0);
        add_column(all->sql, made, variable_for(all->sql, zero), zero);
    }
    return made;
}

table *join_side(plan *all, flow rows, expr_list keys, expr_list carried)
{
    context *const sql = all->sql;
    rows.order = (expr_list){}; /* any positions are among the carried */
    table *const side = new_table(all, TABLE_ROWS, rows);
    for (size_t i = 0; i < keys.count; i++) {
        expr *const key = keys.items[i];
        add_column(sql, side, key->kind == EXPR_VARIABLE ? key : variable_for(sql, key), key);
    }
    for (size_t i = 0; i < carried.count; i++)
        if (index_of(keys, carried.items[i]) == NOT_FOUND)
            add_column(sql, side, carried.items[i], carried.items[i]);
    return side;
}

void add_filters(context *sql, flow *rows, expr_list conditions)
{
    for (size_t i = 0; i < conditions.count; i++)
        APPEND(sql, rows->steps, (step){.condition = conditions.items[i]});
}

expr_list variables_from(context *sql, const table *target, size_t first_step)
{
    expr_list variables = {};
    for (size_t i = first_step; i < target->rows.steps.count; i++) {
        const step *const taken = &target->rows.steps.items[i];
        collect_variables(sql, taken->keys, &variables);
        if (taken->condition != nullptr)
            collect_variables(sql, EXPRS(taken->condition), &variables);
    }
    collect_variables(sql, target->values, &variables);
    for (size_t i = 0; i < target->aggregates.count; i++)
        collect_variables(sql, target->aggregates.items[i].arguments, &variables);
    for (size_t i = 0; i < target->order.count; i++)
        collect_variables(sql, EXPRS(target->order.items[i].value), &variables);
    collect_variables(sql, target->rows.order, &variables);
    return variables;
}

/* Expressions over a leaf's columns, in terms of one of its inputs. */
static expr_list in_terms_of(context *sql, const leaf *from, const block *input, expr_list values)
{
    expr_list rewritten = {};
    for (size_t i = 0; i < values.count; i++)
        APPEND(sql, rewritten, substitute(sql, values.items[i], from->columns, input->outputs));
    return rewritten;
}

/* Whether a filter may run before the leaf's own work, rather than after. */
static bool can_push_down(context *sql, const leaf *from, expr *filter)
{
    if (from->kind == LEAF_SORT)
        return from->limit == NO_LIMIT && from->offset == 0;
    if (from->kind != LEAF_GROUP)
        return from->kind == LEAF_UNION;
    expr_list variables = {};
    collect_variables(sql, EXPRS(filter), &variables);
    for (size_t i = 0; i < variables.count; i++)
        if (index_of(from->columns, variables.items[i]) == NOT_FOUND)
            return false;
    return from->columns.count > 0;
}

static table *plan_group(plan *all, const leaf *group, expr_list needed, expr_list filters)
{
    context *const sql = all->sql;
    const block *const input = group->inputs.items[0];
    table grouped = {.kind = TABLE_GROUPS};
    for (size_t i = 0; i < group->columns.count; i++)
        add_column(sql, &grouped, group->columns.items[i], input->outputs.items[i]);
    for (size_t n = 0; n < needed.count; n++)
        for (size_t i = 0; i < group->aggregates.count; i++)
            if (group->aggregates.items[i].result == needed.items[n])
                APPEND(sql, grouped.aggregates, group->aggregates.items[i]);
    if (group->columns.count == 0 && grouped.aggregates.count == 0)
        APPEND(sql, grouped.aggregates,
               (aggregate){.function = "count",
                           .result = make_variable(sql, "count()", TYPE(TYPE_INT), nullptr)});
    for (size_t i = 0; i < grouped.aggregates.count; i++)
        APPEND(sql, grouped.columns, grouped.aggregates.items[i].result);

    grouped.rows = plan_block(all, input, variables_from(sql, &grouped, 0),
                              in_terms_of(sql, group, input, filters), false);
    return memcpy(new_table(all, TABLE_GROUPS, grouped.rows), &grouped, sizeof grouped);
}

static table *plan_sort(plan *all, const leaf *sorted, expr_list needed, expr_list filters,
                        bool ordered)
{
    context *const sql = all->sql;
    const block *const input = sorted->inputs.items[0];
    ordered |= sorted->limit != NO_LIMIT || sorted->offset > 0;
    const sort_key_list order = ordered ? sorted->order : (sort_key_list){};
    expr_list wanted = in_terms_of(sql, sorted, input, needed);
    for (size_t i = 0; i < order.count; i++)
        APPEND(sql, wanted, order.items[i].value);
    expr_list conditions = {};
    if (sorted->limit == 0)
        APPEND(sql, conditions, make_integer(sql, TYPE_BOOL, false));
    else
        conditions = in_terms_of(sql, sorted, input, filters);

    table *const made =
        rows_table(all, plan_block(all, input, wanted, conditions, ordered), needed, wanted);
    made->order = order;
    if (sorted->limit != NO_LIMIT)
        made->limit = (uint64_t)sorted->limit + (uint64_t)sorted->offset;
    return made;
}

static table *plan_union(plan *all, const leaf *united, expr_list needed, expr_list filters,
                         bool ordered)
{
    context *const sql = all->sql;
    table_list parts = {};
    for (size_t i = 0; i < united->inputs.count; i++) {
        const block *const input = united->inputs.items[i];
        const expr_list values = in_terms_of(sql, united, input, needed);
        const flow rows =
            plan_block(all, input, values, in_terms_of(sql, united, input, filters), ordered);
        APPEND(sql, parts, rows_table(all, rows, needed, values));
    }
    if (parts.count == 1)
        return parts.items[0];
    table *const made = new_table(all, TABLE_CONCATENATION, (flow){});
    made->parts = parts;
    made->columns = needed;
    return made;
}

flow plan_leaf(plan *all, leaf *from, expr_list needed, expr_list filters, bool ordered)
{
    context *const sql = all->sql;
    flow rows = {.position = make_variable(sql, "position", TYPE(TYPE_INT), from)};
    if (ordered)
        APPEND(sql, rows.order, rows.position);

    expr_list before = {};
    expr_list after = {};
    if (from->offset > 0)
        APPEND(sql, after,
               CALL(sql, 0, ">=", rows.position, make_integer(sql, TYPE_INT, from->offset)));
    expr_list columns = {};
    collect_variables(sql, needed, &columns);
    for (size_t i = 0; i < filters.count; i++) {
        if (can_push_down(sql, from, filters.items[i])) {
            APPEND(sql, before, filters.items[i]);
        } else {
            APPEND(sql, after, filters.items[i]);
            collect_variables(sql, EXPRS(filters.items[i]), &columns);
        }
    }

    if (from->kind == LEAF_FILES)
        rows.files = from;
    else if (from->kind == LEAF_ONE_ROW)
        rows.data = new_table(all, TABLE_ONE_ROW, (flow){});
    else if (from->kind == LEAF_GROUP)
        rows.data = plan_group(all, from, columns, before);
    else if (from->kind == LEAF_SORT)
        rows.data = plan_sort(all, from, columns, before, ordered);
    else
        rows.data = plan_union(all, from, columns, before, ordered);
    add_filters(sql, &rows, after);
    return rows;
}

/* Whether the flow would only hand on some of a table's columns. */
static bool is_answered(const flow *rows, expr_list outputs)
{
    bool answered = rows->data != nullptr && rows->steps.count == 0;
    for (size_t i = 0; answered && i < outputs.count; i++)
        answered = index_of(rows->data->columns, outputs.items[i]) != NOT_FOUND;
    return answered;
}

void plan_statement(plan *all, const char *name, const block *rows)
{
    const flow planned = plan_block(all, rows, rows->outputs, (expr_list){}, true);
    table *result = planned.data;
    expr_list shown = rows->outputs;
    if (!is_answered(&planned, shown)) {
        shown = (expr_list){};
        for (size_t i = 0; i < rows->outputs.count; i++)
            APPEND(all->sql, shown,
                   make_variable(all->sql, rows->names.items[i], rows->outputs.items[i]->type,
                                 nullptr));
        result = rows_table(all, planned, shown, rows->outputs);
    }
    result->name = name;
    result->shown = shown;
    for (size_t i = 0; i < rows->names.count; i++)
        claim_name(all->sql, &result->names, rows->names.items[i]);
}
