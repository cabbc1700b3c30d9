/* SQL's aggregates, in terms of the framework's. */
#include "functions.h"
#include "scope.h"

typedef enum {
    GIVES_INTEGER,
    GIVES_REAL,
    GIVES_SAME,
    GIVES_SUM,
    GIVES_QUANTILE,
    GIVES_POPULATION
} result_rule;

typedef struct {
    const char *name;
    const char *function;
    const char *takes; /* see functions.h */
    result_rule gives;
} aggregate_kind;

static const aggregate_kind KINDS[] = {
    {"count", "count", "a", GIVES_INTEGER},
    {"sum", "sum", "n", GIVES_SUM},
    {"avg", "mean", "n", GIVES_REAL},
    {"mean", "mean", "n", GIVES_REAL},
    {"min", "min", "a", GIVES_SAME},
    {"max", "max", "a", GIVES_SAME},
    {"stddev_samp", "std", "n", GIVES_REAL},
    {"stddev", "std", "n", GIVES_REAL},
    {"var_samp", "var", "n", GIVES_REAL},
    {"variance", "var", "n", GIVES_REAL},
    {"stddev_pop", "std", "n", GIVES_POPULATION},
    {"var_pop", "var", "n", GIVES_POPULATION},
    {"corr", "corr", "rr", GIVES_REAL},
    {"median", "median", "q", GIVES_QUANTILE},
    {"quantile_cont", "quantile", "qr", GIVES_QUANTILE},
    {"arg_min", "arg_min", "aa", GIVES_SAME},
    {"min_by", "arg_min", "aa", GIVES_SAME},
    {"arg_max", "arg_max", "aa", GIVES_SAME},
    {"max_by", "arg_max", "aa", GIVES_SAME},
};

static const aggregate_kind *find_kind(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (same_name(KINDS[i].name, name))
            return &KINDS[i];
    return nullptr;
}

bool is_aggregate(const char *name)
{
    return find_kind(name) != nullptr;
}

bool holds_aggregate(const scope *names, const expr *value)
{
    for (size_t i = 0; i < value->arguments.count; i++)
        if (holds_aggregate(names, value->arguments.items[i]))
            return true;
    return value->kind == EXPR_VARIABLE && value->leaf == names->group;
}

void add_aggregate_names(context *sql, name_list *names)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        APPEND(sql, *names, KINDS[i].name);
}

static bool same_aggregate(const aggregate *left, const aggregate *right)
{
    bool same = strcmp(left->function, right->function) == 0 && left->fraction == right->fraction &&
                left->arguments.count == right->arguments.count;
    for (size_t i = 0; same && i < left->arguments.count; i++)
        same = left->arguments.items[i] == right->arguments.items[i];
    return same;
}

/* The variable for an aggregate's result. One that is written twice is computed once. */
static expr *result_of(scope *names, aggregate wanted, sql_type type)
{
    context *const sql = names->sql;
    aggregate_list *const known = &names->group->aggregates;
    for (size_t i = 0; i < known->count; i++)
        if (same_aggregate(&known->items[i], &wanted))
            return known->items[i].result;
    const char *const name = rf_format(
        sql->task, "%s(%s%s%s)", wanted.function, describe_all(sql, wanted.arguments, ", "),
        wanted.fraction ? ", " : "", wanted.fraction ? describe(sql, wanted.fraction) : "");
    wanted.result = make_variable(sql, name, type, names->group);
    APPEND(sql, *known, wanted);
    return wanted.result;
}

/* The variance or deviation over n, from that over n - 1. */
static expr *population_result(scope *names, place at, aggregate sample)
{
    context *const sql = names->sql;
    const bool wants_root = strcmp(sample.function, "std") == 0;
    sample.function = "var";
    expr *const variance = result_of(names, sample, TYPE(TYPE_REAL));
    sample.function = "count";
    expr *const count = result_of(names, sample, TYPE(TYPE_INT));
    expr *const one = make_integer(sql, TYPE_INT, 1);
    expr *const scaled =
        CALL(sql, at, "*", variance, CALL(sql, at, "/", CALL(sql, at, "-", count, one), count));
    expr *const result = CALL(sql, at, "CASE", count, one, make_integer(sql, TYPE_INT, 0), scaled);
    return wants_root ? CALL(sql, at, "sqrt", result) : result;
}

static expr_list bind_arguments(scope *names, const aggregate_kind *kind, const node *syntax)
{
    context *const sql = names->sql;
    expr_list arguments = {};
    for (size_t i = 0; i < syntax->arguments.count; i++) {
        expr *value = bind_plain(names, syntax->arguments.items[i], "an aggregate");
        if (kind->gives == GIVES_SUM && value->type.kind <= TYPE_BOOL)
            value = cast_to(sql, syntax->at, value, TYPE(TYPE_INT));
        APPEND(sql, arguments, value);
    }
    if (kind->gives == GIVES_INTEGER && arguments.count == 0 && !syntax->distinct) {
        if (syntax->filter == nullptr)
            return arguments;
        APPEND(sql, arguments, make_integer(sql, TYPE_INT, 1));
    }
    arguments = fit_arguments(sql, syntax->at, kind->name, kind->takes, arguments);
    if (syntax->filter != nullptr) /* every aggregate skips a row whose first argument is NULL */
        arguments.items[0] =
            CALL(sql, syntax->at, "CASE WHEN", bind_plain(names, syntax->filter, "an aggregate"),
                 arguments.items[0], make_null(sql, TYPE(TYPE_NULL)));
    return arguments;
}

static aggregate translate(scope *names, const aggregate_kind *kind, const node *syntax)
{
    const expr_list *const having = names->having;
    names->having = nullptr;
    aggregate wanted = {.function = kind->function,
                        .arguments = bind_arguments(names, kind, syntax)};
    names->having = having;

    if (syntax->distinct && kind->gives == GIVES_INTEGER)
        wanted.function = "distinct";
    else if (syntax->distinct && kind->gives != GIVES_SAME)
        refuse(names->sql, syntax->at, rf_format(names->sql->task, "%s(DISTINCT)", kind->name));
    if (strcmp(kind->function, "quantile") == 0 && wanted.arguments.count == 2) {
        const expr *const fraction = wanted.arguments.items[--wanted.arguments.count];
        if (fraction->kind != EXPR_CONSTANT ||
            !(fraction->constant.real >= 0 && fraction->constant.real <= 1))
            fail_at(names->sql, syntax->at, "a quantile must be a constant from 0 to 1");
        wanted.fraction = fraction;
    }
    return wanted;
}

expr *bind_aggregate(scope *names, const node *syntax)
{
    if (names->group == nullptr)
        fail_at(names->sql, syntax->at, "an aggregate cannot be here");
    const aggregate_kind *const kind = find_kind(syntax->text);
    const aggregate wanted = translate(names, kind, syntax);
    if (kind->gives == GIVES_POPULATION)
        return population_result(names, syntax->at, wanted);
    if (kind->gives == GIVES_INTEGER || kind->gives == GIVES_REAL)
        return result_of(names, wanted, TYPE(kind->gives == GIVES_REAL ? TYPE_REAL : TYPE_INT));
    const sql_type type = wanted.arguments.items[0]->type;
    if (kind->gives == GIVES_QUANTILE)
        return result_of(names, wanted, TYPE(is_time(type) ? TYPE_TIME : TYPE_REAL));
    if (kind->gives == GIVES_SUM && type.kind == TYPE_DECIMAL)
        return as_decimal(names->sql, syntax->at, result_of(names, wanted, TYPE(TYPE_REAL)),
                          type.scale);
    return result_of(names, wanted, type);
}
