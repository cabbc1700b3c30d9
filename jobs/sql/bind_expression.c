#include "functions.h"
#include "scope.h"

/* Digits alone are an integer. With a point they are a decimal, and with an exponent a real. */
static expr *bind_number(context *sql, const node *number)
{
    const rf_text text = {number->text, strlen(number->text)};
    const char *const point = strchr(text.data, '.');
    const bool has_exponent = strpbrk(text.data, "eE") != nullptr;
    rf_value value;
    if (point == nullptr && !has_exponent) {
        if (!rf_parse(text, RF_INT, &value))
            fail_at(sql, number->at, "this is too large for an integer; write it as %se0",
                    text.data);
        return make_constant(sql, TYPE(TYPE_INT), value);
    }
    if (!rf_parse(text, RF_REAL, &value) || !isfinite(value.real))
        fail_at(sql, number->at, "this is too large for a number");
    if (has_exponent || strlen(point + 1) > MAX_SCALE)
        return make_constant(sql, TYPE(TYPE_REAL), value);
    return make_constant(sql, (sql_type){TYPE_DECIMAL, (int)strlen(point + 1)}, value);
}

/* time + INTERVAL, INTERVAL + time or time - INTERVAL. nullptr for any other call. */
static expr *bind_shift(scope *names, const node *sum)
{
    const bool subtracts = strcmp(sum->text, "-") == 0;
    if (sum->arguments.count != 2 || !(subtracts || strcmp(sum->text, "+") == 0))
        return nullptr;
    const size_t side = subtracts || sum->arguments.items[1]->kind == NODE_INTERVAL;
    const node *const interval = sum->arguments.items[side];
    if (interval->kind != NODE_INTERVAL)
        return nullptr;
    expr *const time = bind_expression(names, sum->arguments.items[1 - side]);
    expr *const amount = bind_expression(names, interval->arguments.items[0]);
    return add_interval(names->sql, interval->at, time,
                        subtracts ? CALL(names->sql, sum->at, "-", amount) : amount,
                        interval->text);
}

static expr *bind_call(scope *names, const node *syntax)
{
    context *const sql = names->sql;
    if (is_aggregate(syntax->text))
        return bind_aggregate(names, syntax);
    if (!is_function(sql, syntax->text)) {
        name_list known = function_names(sql);
        add_aggregate_names(sql, &known);
        fail_at(sql, syntax->at, "the function %s is not supported%s", syntax->text,
                suggestion(sql, syntax->text, known));
    }
    if (syntax->distinct || syntax->filter != nullptr)
        fail_at(sql, syntax->at, "DISTINCT and FILTER are for aggregates, and %s is not one",
                syntax->text);
    expr *const shifted = bind_shift(names, syntax);
    if (shifted != nullptr)
        return shifted;
    expr_list arguments = {};
    for (size_t i = 0; i < syntax->arguments.count; i++)
        APPEND(sql, arguments, bind_expression(names, syntax->arguments.items[i]));
    return call_function(sql, syntax->at, syntax->text, arguments);
}

expr *bind_expression(scope *names, const node *syntax)
{
    context *const sql = names->sql;
    switch (syntax->kind) {
    case NODE_NULL:
        return make_null(sql, TYPE(TYPE_NULL));
    case NODE_BOOLEAN:
        return make_integer(sql, TYPE_BOOL, same_name(syntax->text, "true"));
    case NODE_NUMBER:
        return bind_number(sql, syntax);
    case NODE_STRING:
        return make_text(sql, syntax->text);
    case NODE_COLUMN:
        return resolve_column(names, syntax);
    case NODE_CALL:
        return bind_call(names, syntax);
    case NODE_CAST:
        return cast_by_name(sql, syntax->at, bind_expression(names, syntax->arguments.items[0]),
                            syntax->text, syntax->path, syntax->lenient);
    case NODE_INTERVAL:
        refuse(sql, syntax->at, "an INTERVAL that is not added to a time or taken from one");
    default:
        refuse(sql, syntax->at, "* inside an expression");
    }
}

expr *bind_plain(scope *names, const node *syntax, const char *clause)
{
    expr *const value = bind_expression(names, syntax);
    if (holds_aggregate(names, value))
        fail_at(names->sql, syntax->at, "%s cannot hold an aggregate", clause);
    return value;
}
