/* Statements and their clauses. */
#include "syntax.h"

static query *parse_query(cursor *in);

bool starts_query(const cursor *in)
{
    return token_is(in->next, "select") || token_is(in->next, "with");
}

static query *parse_subquery(cursor *in)
{
    expect(in, "(");
    query *const inner = parse_query(in);
    expect(in, ")");
    return inner;
}

static name_list parse_names(cursor *in)
{
    name_list names = {};
    expect(in, "(");
    do
        APPEND(in->sql, names, expect_name(in, "a column's name"));
    while (accept(in, ","));
    expect(in, ")");
    return names;
}

static name_list parse_column_aliases(cursor *in)
{
    return token_is(in->next, "(") ? parse_names(in) : (name_list){};
}

static const char *parse_alias(cursor *in)
{
    if (!accept(in, "as"))
        return token_is_name(in->next) ? (in->next++)->text : nullptr;
    const bool any_word = in->next->kind == TOKEN_WORD && !token_is(in->next, "from");
    if (any_word || (in->next->kind == TOKEN_STRING && in->next->text[0] != '\0'))
        return (in->next++)->text;
    return expect_name(in, "a name");
}

static select_item parse_select_item(cursor *in)
{
    const place at = in->next->at;
    select_item item = {};
    if (accept(in, "*")) {
        item.value = NEW(in->sql, node);
        *item.value = (node){.kind = NODE_STAR, .at = at};
    } else {
        item.value = parse_expression(in);
    }
    item.spelling =
        rf_format(in->sql->task, "%.*s", (int)(in->next[-1].end - at), in->sql->script + at);
    if (item.value->kind != NODE_STAR)
        item.alias = parse_alias(in);
    return item;
}

static from_item parse_table(cursor *in)
{
    from_item item = {.at = in->next->at, .quoted = in->next->kind == TOKEN_QUOTED_NAME};
    if (in->next->kind == TOKEN_STRING) {
        item.kind = FROM_PATH;
        item.name = (in->next++)->text;
    } else if (token_is(in->next, "(")) {
        if (in->next[1].kind == TOKEN_STRING)
            refuse(in->sql, item.at, "a join in parentheses");
        item.kind = FROM_QUERY;
        item.subquery = parse_subquery(in);
    } else {
        item.kind = FROM_NAME;
        item.name = expect_name(in, "a path in single quotes, a name or a subquery");
        if (token_is(in->next, "("))
            fail_at(in->sql, item.at,
                    "the table function %s is not supported; write the path alone, and give "
                    "options such as --delimiter on the command line",
                    item.name);
        if (token_is(in->next, ".") || token_is(in->next, "/"))
            fail_at(in->sql, item.at, "a path goes in single quotes");
    }
    item.alias = parse_alias(in);
    if (item.alias != nullptr)
        item.column_aliases = parse_column_aliases(in);
    return item;
}

static from_item parse_join(cursor *in, bool left_join)
{
    from_item item = parse_table(in);
    item.left_join = left_join;
    if (accept(in, "using"))
        item.using = parse_names(in);
    else if (accept(in, "on"))
        item.on = parse_expression(in);
    else
        unexpected(in, "ON or USING");
    return item;
}

static void parse_from(cursor *in, select_clause *select)
{
    from_item item = parse_table(in);
    for (;;) {
        APPEND(in->sql, select->from, item);
        if (accept(in, ",")) {
            item = parse_table(in);
            item.after_comma = true;
        } else if (accept_pair(in, "cross", "join")) {
            item = parse_table(in);
        } else if (accept(in, "join") || accept_pair(in, "inner", "join")) {
            item = parse_join(in, false);
        } else if (accept(in, "left")) {
            accept(in, "outer");
            expect(in, "JOIN");
            item = parse_join(in, true);
        } else {
            return;
        }
    }
}

static void parse_group_by(cursor *in, select_clause *select)
{
    expect(in, "BY");
    select->group_by_all = accept(in, "all");
    if (select->group_by_all)
        return;
    do {
        if (token_is(in->next, "grouping") && token_is(in->next + 1, "sets"))
            refuse(in->sql, in->next->at, "GROUPING SETS");
        APPEND(in->sql, select->group_by, parse_expression(in));
    } while (accept(in, ","));
}

static select_clause *parse_select(cursor *in)
{
    select_clause *const select = NEW(in->sql, select_clause);
    expect(in, "SELECT");
    select->distinct = accept(in, "distinct");
    if (select->distinct && token_is(in->next, "on"))
        refuse(in->sql, in->next->at, "DISTINCT ON");
    if (!select->distinct)
        accept(in, "all");
    do
        APPEND(in->sql, select->items, parse_select_item(in));
    while (accept(in, ",") && !token_is(in->next, "from"));
    if (accept(in, "from"))
        parse_from(in, select);
    if (accept(in, "where"))
        select->where = parse_expression(in);
    if (accept(in, "group"))
        parse_group_by(in, select);
    if (accept(in, "having"))
        select->having = parse_expression(in);
    return select;
}

static query *parse_union_part(cursor *in)
{
    if (token_is(in->next, "("))
        return parse_subquery(in);
    query *const part = NEW(in->sql, query);
    part->at = in->next->at;
    part->select = parse_select(in);
    return part;
}

static void parse_body(cursor *in, query *whole)
{
    const bool parenthesized = token_is(in->next, "(");
    query *const first = parse_union_part(in);
    if (!parenthesized && !token_is(in->next, "union")) {
        whole->select = first->select;
        return;
    }
    APPEND(in->sql, whole->parts, (union_part){first, false});
    while (accept(in, "union")) {
        const bool distinct = accept(in, "distinct") || !accept(in, "all");
        if (token_is(in->next, "by"))
            refuse(in->sql, in->next->at, "UNION BY NAME");
        APPEND(in->sql, whole->parts, (union_part){parse_union_part(in), distinct});
    }
}

static named_query parse_with_item(cursor *in)
{
    named_query item = {.at = in->next->at};
    item.name = expect_name(in, "a name");
    item.column_aliases = parse_column_aliases(in);
    expect(in, "AS");
    if (!accept_pair(in, "not", "materialized"))
        accept(in, "materialized");
    item.body = parse_subquery(in);
    return item;
}

static order_item parse_order_item(cursor *in)
{
    order_item item = {.value = accept(in, "all") ? nullptr : parse_expression(in)};
    item.descending = accept(in, "desc");
    if (!item.descending)
        accept(in, "asc");
    if (accept(in, "nulls")) {
        item.nulls_first = accept(in, "first");
        if (!item.nulls_first)
            expect(in, "LAST");
    }
    return item;
}

static void parse_order_and_limit(cursor *in, query *whole)
{
    if (accept(in, "order")) {
        expect(in, "BY");
        do
            APPEND(in->sql, whole->order, parse_order_item(in));
        while (accept(in, ","));
    }
    for (;;) {
        if (whole->limit == nullptr && accept(in, "limit"))
            whole->limit = parse_expression(in);
        else if (whole->offset == nullptr && accept(in, "offset"))
            whole->offset = parse_expression(in);
        else
            return;
    }
}

static query *parse_query(cursor *in)
{
    descend(in);
    query *const whole = NEW(in->sql, query);
    whole->at = in->next->at;
    if (accept(in, "with")) {
        if (token_is(in->next, "recursive"))
            refuse(in->sql, in->next->at, "WITH RECURSIVE");
        do
            APPEND(in->sql, whole->with, parse_with_item(in));
        while (accept(in, ","));
    }
    parse_body(in, whole);
    parse_order_and_limit(in, whole);
    ascend(in);
    return whole;
}

static named_query parse_statement(cursor *in)
{
    named_query statement = {.name = "result", .at = in->next->at};
    if (token_is(in->next, "explain"))
        fail_at(in->sql, statement.at, "EXPLAIN goes once, before the first statement");
    if (accept(in, "create")) {
        accept_pair(in, "or", "replace");
        expect(in, "TABLE");
        statement.at = in->next->at;
        statement.name = expect_name(in, "the table's name");
        expect(in, "AS");
    }
    statement.body = parse_query(in);
    return statement;
}

static bool skip_semicolons(cursor *in)
{
    const token *const first = in->next;
    while (token_is(in->next, ";"))
        in->next++;
    return in->next != first;
}

script parse_script(context *sql)
{
    cursor in = tokenize(sql);
    script parsed = {.explain = accept(&in, "explain")};
    do {
        APPEND(sql, parsed.statements, parse_statement(&in));
        if (!skip_semicolons(&in) && in.next->kind != TOKEN_END)
            unexpected(&in, "the end of the statement");
    } while (in.next->kind != TOKEN_END);
    return parsed;
}
