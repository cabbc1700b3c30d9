/* Queries: the select list, grouping, DISTINCT, UNION, ORDER BY and LIMIT. */
#include "bind.h"
#include "functions.h"
#include "sources.h"

#include <stdlib.h>

enum { MAX_QUERY_DEPTH = 200, MAX_QUERIES = 10000 };

typedef LIST(place) place_list;

/* A block, and what is yet to be applied to it. */
typedef struct {
    block *rows;
    place_list places; /* of its outputs, its order and HAVING, in turn */
    sort_key_list order;
    expr *having;
} selection;

static const char *output_name(scope *names, const select_item *item, const expr *value)
{
    const node *const syntax = item->value;
    if (item->alias != nullptr || syntax->kind != NODE_COLUMN)
        return item->alias != nullptr ? item->alias : item->spelling;
    for (size_t t = 0; t < names->tables.count; t++) /* as its table spells it */
        for (size_t i = 0; i < names->tables.items[t].columns.count; i++) {
            const scope_column *const column = &names->tables.items[t].columns.items[i];
            const char *const dot = strrchr(column->name, '.');
            const char *const written = syntax->path.items[syntax->path.count - 1];
            if (column->value == value && (same_name(column->name, written) ||
                                           (dot != nullptr && same_name(dot + 1, written))))
                return column->name;
        }
    return syntax->path.items[syntax->path.count - 1];
}

static void bind_items(scope *names, const select_clause *select, selection *selected)
{
    context *const sql = names->sql;
    block *const rows = selected->rows;
    for (size_t i = 0; i < select->items.count; i++) {
        const select_item *const item = &select->items.items[i];
        if (item->value->kind == NODE_STAR) {
            expand_star(names, item->value, rows);
        } else {
            expr *const value = bind_expression(names, item->value);
            APPEND(sql, rows->outputs, value);
            APPEND(sql, rows->names, output_name(names, item, value));
            if (item->alias != nullptr)
                APPEND(sql, names->aliases, (scope_column){.name = item->alias, .value = value});
        }
        while (selected->places.count < rows->outputs.count)
            APPEND(sql, selected->places, item->value->at);
    }
}

/* The output that a whole number names, or nullptr for other syntax. */
static expr *output_by_number(context *sql, const block *rows, const node *syntax)
{
    if (syntax->kind != NODE_NUMBER || strpbrk(syntax->text, ".eE") != nullptr)
        return nullptr;
    const long long number = strtoll(syntax->text, nullptr, 10);
    if (number < 1 || (size_t)number > rows->outputs.count)
        fail_at(sql, syntax->at, "the select list has columns 1 to %zu", rows->outputs.count);
    return rows->outputs.items[number - 1];
}

static expr_list bind_keys(scope *names, const select_clause *select, const block *rows)
{
    context *const sql = names->sql;
    expr_list keys = {};
    for (size_t i = 0; select->group_by_all && i < rows->outputs.count; i++)
        if (!holds_aggregate(names, rows->outputs.items[i]) &&
            rows->outputs.items[i]->kind != EXPR_CONSTANT)
            add_once(sql, &keys, rows->outputs.items[i]);
    for (size_t i = 0; i < select->group_by.count; i++) {
        const node *const syntax = select->group_by.items[i];
        expr *key = output_by_number(sql, rows, syntax);
        if (key == nullptr)
            key = bind_expression(names, syntax);
        if (holds_aggregate(names, key))
            fail_at(sql, syntax->at, "GROUP BY cannot hold an aggregate");
        add_once(sql, &keys, key);
    }
    return keys;
}

/* A bare name is an alias before it is a column. */
static expr *bind_sort_value(scope *names, const block *rows, const node *syntax)
{
    expr *value = output_by_number(names->sql, rows, syntax);
    if (value != nullptr)
        return value;
    if (syntax->kind == NODE_COLUMN && syntax->path.count == 1) {
        for (size_t i = names->aliases.count; i-- > 0;)
            if (same_name(names->aliases.items[i].name, syntax->path.items[0]))
                return names->aliases.items[i].value;
        for (size_t i = 0; i < rows->names.count; i++)
            if (same_name(rows->names.items[i], syntax->path.items[0]))
                return rows->outputs.items[i];
    }
    if (syntax->kind == NODE_STRING)
        fail_at(names->sql, syntax->at, "this sorts by a constant; a name goes in double quotes");
    return bind_expression(names, syntax);
}

static void bind_order(scope *names, const query *syntax, selection *selected)
{
    for (size_t i = 0; i < syntax->order.count; i++) {
        const order_item item = syntax->order.items[i];
        expr *value = item.value ? bind_sort_value(names, selected->rows, item.value) : nullptr;
        const expr_list values =
            value != nullptr ? (expr_list){&value, 1} : selected->rows->outputs;
        for (size_t v = 0; v < values.count; v++) {
            APPEND(names->sql, selected->order,
                   (sort_key){values.items[v], item.descending, item.nulls_first});
            APPEND(names->sql, selected->places, item.value ? item.value->at : syntax->at);
        }
    }
}

/* `value` in terms of a group's keys and aggregates. */
static expr *regroup(context *sql, const leaf *group, expr *value, place at, const char *rule)
{
    value = substitute(sql, value, group->inputs.items[0]->outputs, group->columns);
    expr_list variables = {};
    collect_variables(sql, EXPRS(value), &variables);
    for (size_t i = 0; i < variables.count; i++) {
        expr *const variable = variables.items[i];
        if (variable->leaf == group)
            continue;
        if (variable->read_as != nullptr) /* a key of text is the likelier cause */
            settle_types(sql, EXPRS(variable), nullptr);
        fail_at(sql, at, "%s %s", variable->name, rule);
    }
    return value;
}

static place place_of(const selection *selected, size_t index)
{
    return index < selected->places.count ? selected->places.items[index] : 0;
}

/* Makes the selection one of groups. `rule` tells the user what a column that is not a
 * key broke. */
static void group_rows(context *sql, selection *selected, leaf *group, expr_list keys,
                       const char *rule)
{
    const block ungrouped = *selected->rows;
    block *const input = selected->rows;
    input->outputs = keys;
    input->names = (name_list){};
    for (size_t i = 0; i < keys.count; i++)
        APPEND(sql, input->names, describe(sql, keys.items[i]));

    block *const grouped = select_from_leaf(sql, group, input);
    grouped->names = ungrouped.names;
    grouped->outputs = (expr_list){};
    size_t next = 0;
    for (size_t i = 0; i < ungrouped.outputs.count; i++)
        APPEND(sql, grouped->outputs,
               regroup(sql, group, ungrouped.outputs.items[i], place_of(selected, next++), rule));
    for (size_t i = 0; i < selected->order.count; i++)
        selected->order.items[i].value =
            regroup(sql, group, selected->order.items[i].value, place_of(selected, next++), rule);
    if (selected->having != nullptr)
        APPEND(sql, grouped->conditions,
               regroup(sql, group, selected->having, place_of(selected, next), rule));
    selected->having = nullptr;
    selected->rows = grouped;
}

static void make_distinct(context *sql, selection *selected)
{
    expr_list keys = {};
    for (size_t i = 0; i < selected->rows->outputs.count; i++)
        add_once(sql, &keys, selected->rows->outputs.items[i]);
    group_rows(sql, selected, new_leaf(sql, LEAF_GROUP), keys,
               "must be in the select list, for SELECT DISTINCT to sort by it");
}

static selection bind_select(binder *state, const query *syntax, const definition *defined)
{
    context *const sql = state->sql;
    const select_clause *const select = syntax->select;
    scope names = {.sql = sql, .group = new_leaf(sql, LEAF_GROUP)};
    selection selected = {.rows = bind_from(state, select, defined, &names)};
    bind_items(&names, select, &selected);
    if (select->where != nullptr)
        APPEND(sql, selected.rows->conditions,
               as_condition(sql, select->where->at, bind_plain(&names, select->where, "WHERE")));
    const expr_list keys = bind_keys(&names, select, selected.rows);
    bind_order(&names, syntax, &selected);
    if (select->having != nullptr) {
        names.having = &keys;
        selected.having =
            as_condition(sql, select->having->at, bind_expression(&names, select->having));
        APPEND(sql, selected.places, select->having->at);
    }
    if (keys.count > 0 || names.group->aggregates.count > 0 || select->having != nullptr)
        group_rows(sql, &selected, names.group, keys,
                   "must be in GROUP BY, or inside an aggregate");
    if (select->distinct)
        make_distinct(sql, &selected);
    return selected;
}

static selection selection_of(context *sql, block *rows, place at)
{
    selection selected = {.rows = rows};
    while (selected.places.count < rows->outputs.count)
        APPEND(sql, selected.places, at);
    return selected;
}

/* Converts each column of the parts to a type that holds all of them. */
static void match_columns(context *sql, block **parts, const union_part *syntax, size_t count)
{
    const size_t width = parts[0]->outputs.count;
    for (size_t p = 1; p < count; p++)
        if (parts[p]->outputs.count != width)
            fail_at(sql, syntax[p].body->at, "this part of the UNION has %zu columns, not %zu",
                    parts[p]->outputs.count, width);
    for (size_t i = 0; i < width; i++) {
        sql_type common = TYPE(TYPE_NULL);
        for (size_t p = 0; p < count; p++) {
            expr *const value = parts[p]->outputs.items[i];
            if (widen_type(&common, value->type))
                continue;
            settle_types(sql, EXPRS(parts[0]->outputs.items[i], value), nullptr);
            fail_at(sql, syntax[p].body->at,
                    "the UNION's column %s is %s here, but %s before; add a CAST",
                    parts[0]->names.items[i], type_label(value->type), type_label(common));
        }
        for (size_t p = 0; p < count; p++)
            parts[p]->outputs.items[i] =
                cast_to(sql, syntax[p].body->at, parts[p]->outputs.items[i], common);
    }
}

static block *union_of(context *sql, block **parts, size_t count)
{
    if (count == 1)
        return parts[0];
    leaf *const all = new_leaf(sql, LEAF_UNION);
    block *const rows = select_from_leaf(sql, all, parts[0]);
    for (size_t p = 1; p < count; p++)
        APPEND(sql, all->inputs, parts[p]);
    return rows;
}

static selection bind_union(binder *state, const query *syntax, const definition *defined)
{
    context *const sql = state->sql;
    const size_t count = syntax->parts.count;
    block **const parts = NEW_ARRAY(sql, block *, count);
    size_t last_distinct = 0;
    for (size_t p = 0; p < count; p++) {
        parts[p] = bind_query(state, syntax->parts.items[p].body, defined);
        if (syntax->parts.items[p].distinct)
            last_distinct = p;
    }
    match_columns(sql, parts, syntax->parts.items, count);
    if (last_distinct > 0) { /* it removes the repeats of all that is before it */
        selection front = selection_of(sql, union_of(sql, parts, last_distinct + 1), syntax->at);
        make_distinct(sql, &front);
        parts[last_distinct] = front.rows;
    }
    selection selected =
        selection_of(sql, union_of(sql, parts + last_distinct, count - last_distinct), syntax->at);
    scope names = {.sql = sql};
    APPEND(sql, names.tables, table_of(sql, selected.rows));
    bind_order(&names, syntax, &selected);
    return selected;
}

static int64_t bind_count(context *sql, const node *syntax, int64_t fallback)
{
    if (syntax == nullptr)
        return fallback;
    const expr *const count =
        cast_to(sql, syntax->at, bind_expression(&(scope){.sql = sql}, syntax), TYPE(TYPE_INT));
    if (is_null(count))
        return fallback;
    if (count->kind != EXPR_CONSTANT || count->constant.integer < 0)
        fail_at(sql, syntax->at, "LIMIT and OFFSET take a whole number, 0 or more");
    return count->constant.integer;
}

/* Groups come sorted by their keys. */
static bool is_sorted_already(const selection *selected)
{
    const leaf *const first = selected->rows->leaves.items[0];
    bool sorted = selected->rows->leaves.count == 1 && first->kind == LEAF_GROUP &&
                  selected->order.count <= first->columns.count;
    for (size_t i = 0; sorted && i < selected->order.count; i++) {
        const sort_key key = selected->order.items[i];
        sorted = key.value == first->columns.items[i] && !key.descending && !key.nulls_first;
    }
    return sorted;
}

static block *sort_and_limit(context *sql, const query *syntax, const selection *selected)
{
    leaf *const sorted = new_leaf(sql, LEAF_SORT);
    if (!is_sorted_already(selected))
        sorted->order = selected->order;
    sorted->limit = bind_count(sql, syntax->limit, NO_LIMIT);
    sorted->offset = bind_count(sql, syntax->offset, 0);
    if (sorted->order.count == 0 && sorted->limit == NO_LIMIT && sorted->offset == 0)
        return selected->rows;
    return select_from_leaf(sql, sorted, selected->rows);
}

static const definition *define(context *sql, named_query_list queries, size_t index,
                                const definition *outer)
{
    const named_query *const named = &queries.items[index];
    for (size_t i = 0; i < index; i++)
        if (same_name(queries.items[i].name, named->name))
            fail_at(sql, named->at, "there is already a table %s; %s", named->name,
                    same_name(named->name, "result") ? "name this one with CREATE TABLE name AS"
                                                     : "give this one another name");
    definition *const made = NEW(sql, definition);
    *made = (definition){named, outer};
    return made;
}

block *bind_query(binder *state, const query *syntax, const definition *defined)
{
    context *const sql = state->sql;
    if (++state->depth > MAX_QUERY_DEPTH || ++state->queries > MAX_QUERIES)
        fail_at(sql, syntax->at,
                "with its names written out, the script is nested more than %d deep or has more "
                "than %d queries",
                MAX_QUERY_DEPTH, MAX_QUERIES);
    for (size_t i = 0; i < syntax->with.count; i++)
        defined = define(sql, syntax->with, i, defined);
    const selection selected = syntax->select != nullptr ? bind_select(state, syntax, defined)
                                                         : bind_union(state, syntax, defined);
    state->depth--;
    return sort_and_limit(sql, syntax, &selected);
}

block **bind_script(context *sql, const script *parsed)
{
    binder state = {.sql = sql};
    block **const blocks = NEW_ARRAY(sql, block *, parsed->statements.count);
    const definition *earlier = nullptr;
    for (size_t i = 0; i < parsed->statements.count; i++) {
        const definition *const with_this = define(sql, parsed->statements, i, earlier);
        blocks[i] = bind_query(&state, parsed->statements.items[i].body, earlier);
        earlier = with_this;
    }
    return blocks;
}
