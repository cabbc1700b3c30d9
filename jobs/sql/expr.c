#include "expr.h"

#include "evaluate.h"
#include "syntax.h"

#include <ctype.h>

enum { BUCKET_BITS = 14, MAX_SIZE = 1000000, DESCRIBED_DEPTH = 6, DESCRIBED_ARGUMENTS = 7 };

struct expr_pool {
    expr *buckets[1 << BUCKET_BITS];
};

rf_type storage_of(sql_type type)
{
    if (type.kind <= TYPE_INT)
        return RF_INT;
    if (type.kind <= TYPE_REAL)
        return RF_REAL;
    return type.kind == TYPE_TEXT ? RF_TEXT : RF_TIME;
}

const char *type_label(sql_type type)
{
    static const char *const LABELS[] = {"NULL",   "BOOLEAN", "BIGINT",    "DECIMAL",
                                         "DOUBLE", "DATE",    "TIMESTAMP", "VARCHAR"};
    return LABELS[type.kind];
}

/* What tells two constants, or two calls of one kernel, apart. */
static rf_text identity(const expr *value)
{
    if (value->kind == EXPR_CALL)
        return (rf_text){(const char *)value->arguments.items,
                         value->arguments.count * sizeof(expr *)};
    if (value->type.kind == TYPE_TEXT)
        return value->constant.text;
    return (rf_text){(const char *)&value->constant.integer, sizeof(int64_t)};
}

static bool same_expr(const expr *left, const expr *right)
{
    const rf_text a = identity(left);
    const rf_text b = identity(right);
    return left->run == right->run && left->detail == right->detail &&
           left->type.kind == right->type.kind && left->type.scale == right->type.scale &&
           a.size == b.size && rf_missing(a) == rf_missing(b) &&
           (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* The link that holds the equal of `model`, or else the empty one where it belongs. */
static expr **find_link(context *sql, const expr *model)
{
    if (sql->pool == nullptr)
        sql->pool = NEW(sql, struct expr_pool);
    const rf_text bytes = identity(model);
    uint64_t hash = 0;
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash + (unsigned char)bytes.data[i]) * 0x9e3779b97f4a7c15U;
    expr **link = &sql->pool->buckets[hash >> (64 - BUCKET_BITS)];
    while (*link != nullptr && !same_expr(*link, model))
        link = &(*link)->same_bucket;
    return link;
}

static expr *copy_of(context *sql, const expr *model)
{
    return memcpy(NEW(sql, expr), model, sizeof *model);
}

expr *make_constant(context *sql, sql_type type, rf_value value)
{
    value.type = storage_of(type);
    expr model = {.kind = EXPR_CONSTANT, .type = type, .constant = value};
    expr **const link = find_link(sql, &model);
    if (*link != nullptr)
        return *link;
    if (type.kind == TYPE_TEXT && !rf_missing(value.text))
        model.constant.text.data = memcpy(rf_alloc(sql->task, value.text.size + RF_PADDING),
                                          value.text.data, value.text.size);
    return *link = copy_of(sql, &model);
}

expr *make_null(context *sql, sql_type type)
{
    rf_value missing = {.integer = RF_MISSING_INT};
    if (storage_of(type) == RF_REAL)
        missing.real = RF_MISSING_REAL;
    if (storage_of(type) == RF_TEXT)
        missing.text = RF_MISSING_TEXT;
    return make_constant(sql, type, missing);
}

expr *make_integer(context *sql, type_kind kind, int64_t value)
{
    return make_constant(sql, TYPE(kind), (rf_value){.integer = value});
}

expr *make_text(context *sql, const char *text)
{
    return make_constant(sql, TYPE(TYPE_TEXT), (rf_value){.text = {text, strlen(text)}});
}

expr *make_variable(context *sql, const char *name, sql_type type, struct leaf *owner)
{
    return copy_of(
        sql, &(expr){.kind = EXPR_VARIABLE, .type = type, .name = name, .leaf = owner, .size = 1});
}

/* Fills in what follows from the arguments. Returns whether they are all constants. */
static bool measure(context *sql, expr *made)
{
    bool constant = true;
    made->size = 1;
    for (size_t i = 0; i < made->arguments.count; i++) {
        const expr *const argument = made->arguments.items[i];
        constant &= argument->kind == EXPR_CONSTANT;
        made->size += argument->size;
        if (argument->depth >= made->depth)
            made->depth = argument->depth + 1;
    }
    if (made->depth > 2 * (size_t)MAX_EXPRESSION_DEPTH || made->size > MAX_SIZE)
        fail_at(sql, made->at, "the expression is too large, once its names are written out");
    return constant;
}

expr *make_call(context *sql, const expr *model)
{
    expr call_alone = {.kind = EXPR_CALL,
                       .type = model->type,
                       .name = model->name,
                       .at = model->at,
                       .run = model->run,
                       .detail = model->detail,
                       .lazy = model->lazy};
    for (size_t i = 0; i < model->arguments.count; i++)
        APPEND(sql, call_alone.arguments, model->arguments.items[i]);
    const bool constant = measure(sql, &call_alone);
    expr **const link = find_link(sql, &call_alone);
    if (*link == nullptr)
        *link = copy_of(sql, &call_alone);
    expr *const made = *link;

    /* One that fails stays a call: it is an error only if some row comes to it. */
    rf_value value;
    return constant && try_constant(sql, made, &value) ? make_constant(sql, made->type, value)
                                                       : made;
}

bool is_null(const expr *value)
{
    if (value->kind != EXPR_CONSTANT)
        return false;
    if (value->constant.type == RF_TEXT)
        return rf_missing(value->constant.text);
    return value->constant.type == RF_REAL ? rf_missing(value->constant.real)
                                           : rf_missing(value->constant.integer);
}

bool is_call(const expr *value, const char *name)
{
    return value->kind == EXPR_CALL && strcmp(value->name, name) == 0;
}

size_t index_of(expr_list list, const expr *wanted)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == wanted)
            return i;
    return NOT_FOUND;
}

size_t add_once(context *sql, expr_list *list, expr *value)
{
    const size_t index = index_of(*list, value);
    if (index != NOT_FOUND)
        return index;
    APPEND(sql, *list, value);
    return list->count - 1;
}

void collect_variables(context *sql, expr_list values, expr_list *variables)
{
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i]->kind == EXPR_VARIABLE)
            add_once(sql, variables, values.items[i]);
        collect_variables(sql, values.items[i]->arguments, variables);
    }
}

expr *substitute(context *sql, expr *value, expr_list from, expr_list to)
{
    if (value->kind == EXPR_CONSTANT)
        return value;
    const size_t index = index_of(from, value);
    if (index != NOT_FOUND)
        return to.items[index];
    if (value->kind == EXPR_VARIABLE)
        return value;
    expr *const changed = copy_of(sql, value);
    changed->arguments = (expr_list){};
    for (size_t i = 0; i < value->arguments.count; i++)
        APPEND(sql, changed->arguments, substitute(sql, value->arguments.items[i], from, to));
    return make_call(sql, changed);
}

static const char *describe_constant(context *sql, const expr *value)
{
    if (is_null(value))
        return "NULL";
    if (value->type.kind == TYPE_BOOL)
        return value->constant.integer ? "TRUE" : "FALSE";
    if (value->type.kind == TYPE_TEXT)
        return rf_format(sql->task, "'%s'", value->constant.text.data);
    char text[RF_PRINT_SIZE];
    const int size = (int)rf_print(value->constant, text);
    return rf_format(sql->task, is_time(value->type) ? "'%.*s'" : "%.*s", size, text);
}

static const char *describe_within(context *sql, const expr *value, int depth)
{
    if (value->kind != EXPR_CALL)
        return value->kind == EXPR_VARIABLE ? value->name : describe_constant(sql, value);
    if (depth == DESCRIBED_DEPTH)
        return "...";
    name_list parts = {};
    for (size_t i = 0; i < value->arguments.count && i <= DESCRIBED_ARGUMENTS; i++)
        APPEND(sql, parts,
               i < DESCRIBED_ARGUMENTS ? describe_within(sql, value->arguments.items[i], depth + 1)
                                       : "...");
    if (parts.count == 2 && !islower((unsigned char)value->name[0]))
        return rf_format(sql->task, depth > 0 ? "(%s %s %s)" : "%s %s %s", parts.items[0],
                         value->name, parts.items[1]);
    return rf_format(sql->task, "%s(%s)", value->name, join_names(sql, parts, ", "));
}

const char *describe(context *sql, const expr *value)
{
    return describe_within(sql, value, 0);
}

const char *describe_all(context *sql, expr_list values, const char *separator)
{
    name_list parts = {};
    for (size_t i = 0; i < values.count; i++)
        APPEND(sql, parts, describe(sql, values.items[i]));
    return join_names(sql, parts, separator);
}
