/* FROM: tables, subqueries and joins. */
#include "bind.h"
#include "functions.h"
#include "sources.h"

leaf *new_leaf(context *sql, leaf_kind kind)
{
    leaf *const made = NEW(sql, leaf);
    made->kind = kind;
    return made;
}

static block *block_of(context *sql, leaf *only)
{
    block *const made = NEW(sql, block);
    APPEND(sql, made->leaves, only);
    for (size_t i = 0; i < only->columns.count; i++) {
        APPEND(sql, made->outputs, only->columns.items[i]);
        APPEND(sql, made->names, only->columns.items[i]->name);
    }
    return made;
}

block *select_from_leaf(context *sql, leaf *over, block *input)
{
    APPEND(sql, over->inputs, input);
    for (size_t i = 0; i < input->outputs.count; i++)
        APPEND(sql, over->columns,
               make_variable(sql, input->names.items[i], input->outputs.items[i]->type, over));
    return block_of(sql, over);
}

scope_table table_of(context *sql, const block *rows)
{
    scope_table table = {};
    name_list taken = {};
    for (size_t i = 0; i < rows->outputs.count; i++)
        APPEND(sql, table.columns,
               (scope_column){.name = claim_name(sql, &taken, rows->names.items[i]),
                              .value = rows->outputs.items[i]});
    return table;
}

static void rename_outputs(context *sql, place at, block *rows, name_list aliases)
{
    if (aliases.count > rows->names.count)
        fail_at(sql, at, "there are %zu names for %zu columns", aliases.count, rows->names.count);
    for (size_t i = 0; i < aliases.count; i++)
        rows->names.items[i] = aliases.items[i];
}

/* 'data/flights.csv.gz' is called flights. */
static const char *alias_of_path(context *sql, const char *path)
{
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t begin = end;
    while (begin > 0 && path[begin - 1] != '/')
        begin--;
    return rf_format(sql->task, "%.*s", (int)strcspn(path + begin, "./"), path + begin);
}

[[noreturn]] static void fail_unknown_table(context *sql, const from_item *item,
                                            const definition *defined)
{
    name_list known = {};
    for (; defined != nullptr; defined = defined->outer)
        APPEND(sql, known, defined->query->name);
    const char *const hint = suggestion(sql, item->name, known);
    fail_at(sql, item->at, "there is no table %s%s", item->name,
            hint[0] != '\0' ? hint : "; a path goes in single quotes");
}

/* Says in `described` what the table is called, and whether it is read straight from files. */
static block *bind_table(binder *state, const from_item *item, const definition *defined,
                         scope_table *described)
{
    context *const sql = state->sql;
    described->alias = item->name;
    if (item->kind == FROM_QUERY)
        return bind_query(state, item->subquery, defined);
    for (const definition *named = defined; item->kind == FROM_NAME && named != nullptr;
         named = named->outer)
        if (same_name(named->query->name, item->name)) {
            block *const rows = bind_query(state, named->query->body, named->outer);
            rename_outputs(sql, named->query->at, rows, named->query->column_aliases);
            return rows;
        }
    const bool is_path = item->kind == FROM_PATH || item->quoted;
    if (!is_path && !same_name(item->name, "input"))
        fail_unknown_table(sql, item, defined);
    described->alias = alias_of_path(sql, item->name);
    described->files = open_files(sql, is_path ? item->name : nullptr);
    return block_of(sql, described->files);
}

/* Whether NULL in place of one leaf's row makes all of the outputs NULL. */
static bool is_plain_leaf(const block *rows)
{
    for (size_t i = 0; i < rows->outputs.count; i++)
        if (rows->outputs.items[i]->kind != EXPR_VARIABLE)
            return false;
    return rows->leaves.count == 1;
}

/* The last table's column equals that of a table since `first`, and hides behind it. */
static expr *bind_using(scope *names, size_t first, const char *name, place at)
{
    const size_t last = names->tables.count - 1;
    const scope_column *const left = find_column(names, first, last, name, at);
    scope_column *const right = find_column(names, last, last + 1, name, at);
    if (left == nullptr || right == nullptr)
        fail_at(names->sql, at, "the %s side of the join has no column %s",
                left == nullptr ? "left" : "right", name);
    right->merged = true;
    return CALL(names->sql, at, "=", left->value, right->value);
}

static void add_join(scope *names, block *joined, const block *added, const from_item *item,
                     size_t first_table)
{
    context *const sql = names->sql;
    if (joined->leaves.count + added->leaves.count > MAX_LEAVES)
        fail_at(sql, item->at, "a join can have at most %d tables", MAX_LEAVES);
    for (size_t i = 0; i < added->leaves.count; i++)
        APPEND(sql, joined->leaves, added->leaves.items[i]);

    expr_list *conditions = &joined->conditions;
    if (item->left_join) {
        added->leaves.items[0]->outer = true;
        conditions = &added->leaves.items[0]->on;
    }
    for (size_t i = 0; i < added->conditions.count; i++)
        APPEND(sql, *conditions, added->conditions.items[i]);
    for (size_t i = 0; i < item->using.count; i++)
        APPEND(sql, *conditions, bind_using(names, first_table, item->using.items[i], item->at));
    if (item->on != nullptr)
        APPEND(sql, *conditions,
               as_condition(sql, item->on->at, bind_plain(names, item->on, "ON")));
}

block *bind_from(binder *state, const select_clause *select, const definition *defined,
                 scope *names)
{
    context *const sql = state->sql;
    block *const joined = NEW(sql, block);
    if (select->from.count == 0)
        APPEND(sql, joined->leaves, new_leaf(sql, LEAF_ONE_ROW));
    size_t since_comma = 0;
    for (size_t i = 0; i < select->from.count; i++) {
        const from_item *const item = &select->from.items[i];
        scope_table table = {};
        block *rows = bind_table(state, item, defined, &table);
        rename_outputs(sql, item->at, rows, item->column_aliases);
        if (item->left_join && !is_plain_leaf(rows))
            rows = select_from_leaf(sql, new_leaf(sql, LEAF_UNION), rows);
        table.columns = table_of(sql, rows).columns;
        if (item->alias != nullptr)
            table.alias = item->alias;
        APPEND(sql, names->tables, table);
        if (item->after_comma)
            since_comma = i;
        add_join(names, joined, rows, item, since_comma);
    }
    return joined;
}
