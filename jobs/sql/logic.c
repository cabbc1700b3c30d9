/* Comparisons, three-valued logic, and the functions that choose between values. */
#include "functions.h"

typedef enum { EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST } comparison;

enum { SHORT_LIST = 3 }; /* of IN: comparing is as fast as looking up */

/* ---- Comparisons ---- */

static inline bool same_text(rf_text a, rf_text b)
{
    if (a.size > sizeof(uint64_t))
        return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
    uint64_t a_bytes;
    uint64_t b_bytes;
    memcpy(&a_bytes, a.data, sizeof a_bytes);
    memcpy(&b_bytes, b.data, sizeof b_bytes);
    const uint64_t beyond = ~UINT64_C(0) << 4 * a.size << 4 * a.size;
    return (a.size == b.size) & (((a_bytes ^ b_bytes) & ~beyond) == 0);
}

static inline bool text_before(rf_text a, rf_text b)
{
    const int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order < 0 : a.size < b.size;
}

#define COMPARISONS(family, Type, equal, less, greater)                                            \
    KERNEL2(family##_equal, int64_t, Type, Type, equal)                                            \
    KERNEL2(family##_unequal, int64_t, Type, Type, !(equal))                                       \
    KERNEL2(family##_less, int64_t, Type, Type, less)                                              \
    KERNEL2(family##_at_most, int64_t, Type, Type, !(greater))                                     \
    KERNEL2(family##_greater, int64_t, Type, Type, greater)                                        \
    KERNEL2(family##_at_least, int64_t, Type, Type, !(less))                                       \
    static kernel *const family[] = {family##_equal,   family##_unequal, family##_less,            \
                                     family##_at_most, family##_greater, family##_at_least}

COMPARISONS(integers, int64_t, a == b, a < b, b < a);
COMPARISONS(reals, double, a == b, a < b, b < a);
COMPARISONS(texts, rf_text, same_text(a, b), text_before(a, b), text_before(b, a));

static expr *build_comparison(context *sql, const function *self, place at, expr_list arguments)
{
    arguments =
        unify(sql, at, arguments, self->detail <= UNEQUAL ? UNIFY_EQUALITY : UNIFY_ORDERING);
    const rf_type storage = storage_of(arguments.items[0]->type);
    function typed = *self;
    typed.run = (storage == RF_TEXT ? texts : storage == RF_REAL ? reals : integers)[self->detail];
    return apply(sql, &typed, at, TYPE(TYPE_BOOL), arguments);
}

static expr *build_between(context *sql, const function *, place at, expr_list arguments)
{
    expr *const *const value = unify(sql, at, arguments, UNIFY_ORDERING).items;
    return CALL(sql, at, "AND", CALL(sql, at, ">=", value[0], value[1]),
                CALL(sql, at, "<=", value[0], value[2]));
}

static expr *build_distinct_from(context *sql, const function *, place at, expr_list arguments)
{
    return CALL(sql, at, "coalesce", call_function(sql, at, "<>", arguments),
                CALL(sql, at, "<>", CALL(sql, at, "IS NULL", arguments.items[0]),
                     CALL(sql, at, "IS NULL", arguments.items[1])));
}

/* ---- Logic ---- */

static expr *apply_lazily(context *sql, const function *self, place at, sql_type type,
                          expr_list arguments)
{
    return make_call(sql, &(expr){.name = self->name,
                                  .at = at,
                                  .type = type,
                                  .run = self->run,
                                  .detail = self->detail,
                                  .lazy = true,
                                  .arguments = arguments});
}

KERNEL1(negation, int64_t, int64_t, !a)

static void is_missing(const call *c)
{
    const call in = *c;
#define TEST_MISSING(Type)                                                                         \
    for (size_t row = 0; row < in.rows; row++)                                                     \
    ((int64_t *)in.out)[row] = rf_missing(((const Type *)in.in[0])[row])
    BY_STORAGE(c->expr->arguments.items[0], TEST_MISSING);
}

static void is_true(const call *c)
{
    for (size_t row = 0; row < c->rows; row++)
        ((int64_t *)c->out)[row] = ((const int64_t *)c->in[0])[row] == 1;
}

/* AND and OR. The right side sees only the rows that the left does not settle, so that the left
 * can guard it against errors. */
static void connective(const call *c)
{
    const int64_t settling = c->expr->detail;
    const size_t rows = c->rows;
    int64_t *const out =
        memcpy(c->out, evaluate(c->frame, c->expr->arguments.items[0]), rows * sizeof(int64_t));
    uint32_t *const open = SCRATCH(c->frame->sql, uint32_t, rows);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        open[count] = (uint32_t)row;
        count += out[row] != settling;
    }
    const int64_t *const right =
        evaluate_picked(c->frame, c->expr->arguments.items[1], open, count);
    for (size_t i = 0; i < count; i++)
        out[open[i]] = right[i] == !settling ? out[open[i]] : right[i];
}

static expr *build_connective(context *sql, const function *self, place at, expr_list arguments)
{
    return apply_lazily(sql, self, at, TYPE(TYPE_BOOL), arguments);
}

/* ---- IN ---- */

static rf_lookup *index_constants(context *sql, const expr *list)
{
    const size_t count = list->arguments.count - 1;
    void *const values = NEW_ARRAY(sql, rf_text, count);
#define COPY_CONSTANTS(Type)                                                                       \
    for (size_t i = 0; i < count; i++)                                                             \
    memcpy((Type *)values + i, &list->arguments.items[i + 1]->constant.text, sizeof(Type))
    BY_STORAGE(list->arguments.items[0], COPY_CONSTANTS);
    rf_column *const column = NEW(sql, rf_column);
    *column = (rf_column){storage_of(list->arguments.items[0]->type), 0, values, true};
    rf_batch *const batch = NEW(sql, rf_batch);
    *batch = (rf_batch){count, 1, column};
    return rf_lookup_create(sql->task, batch, 1);
}

static void in_constants(const call *c)
{
    if (c->expr->prepared == nullptr)
        c->expr->prepared = index_constants(c->frame->sql, c->expr);
    const rf_batch keys = evaluate_batch(c->frame, (expr_list){c->expr->arguments.items, 1});
    uint32_t *const found = SCRATCH(c->frame->sql, uint32_t, c->rows);
    rf_lookup_find(c->expr->prepared, &keys, found);
#define TEST_FOUND(Type)                                                                           \
    for (size_t row = 0; row < keys.rows; row++)                                                   \
    ((int64_t *)c->out)[row] = rf_missing(((const Type *)keys.columns[0].values)[row])             \
                                   ? RF_MISSING_INT                                                \
                                   : found[row] != RF_NO_ROW
    BY_STORAGE(c->expr->arguments.items[0], TEST_FOUND);
}

static expr *build_in(context *sql, const function *self, place at, expr_list arguments)
{
    arguments = unify(sql, at, arguments, UNIFY_EQUALITY);
    expr_list indexed = {};
    expr_list tests = {};
    APPEND(sql, indexed, arguments.items[0]);
    for (size_t i = 1; i < arguments.count; i++) {
        expr *const item = arguments.items[i];
        if (arguments.count - 1 > SHORT_LIST && item->kind == EXPR_CONSTANT && !is_null(item))
            APPEND(sql, indexed, item);
        else
            add_once(sql, &tests, CALL(sql, at, "=", arguments.items[0], item));
    }
    if (indexed.count > 1)
        APPEND(sql, tests, apply_lazily(sql, self, at, TYPE(TYPE_BOOL), indexed));
    expr *any = nullptr;
    for (size_t i = 0; i < tests.count; i++)
        any = any == nullptr ? tests.items[i] : CALL(sql, at, "OR", any, tests.items[i]);
    return any;
}

/* ---- Choices ---- */

/* Gives some rows of the call their result. */
static void choose_for(const call *c, expr *result, const uint32_t *picks, size_t count)
{
    const void *const values = evaluate_picked(c->frame, result, picks, count);
    void *const out = c->out;
#define SCATTER(Type)                                                                              \
    for (size_t i = 0; i < count; i++)                                                             \
    ((Type *)out)[picks[i]] = ((const Type *)values)[i]
    BY_STORAGE(result, SCATTER);
}

/* Each condition and result sees only the rows that reach it. */
static void case_when(const call *c)
{
    const expr_list arguments = c->expr->arguments;
    uint32_t *const open = SCRATCH(c->frame->sql, uint32_t, c->rows);
    uint32_t *const taken = SCRATCH(c->frame->sql, uint32_t, c->rows);
    size_t count = c->rows;
    for (size_t row = 0; row < count; row++)
        open[row] = (uint32_t)row;
    for (size_t when = 0; when + 1 < arguments.count && count > 0; when += 2) {
        const int64_t *const truths = evaluate_picked(c->frame, arguments.items[when], open, count);
        size_t chosen = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t row = open[i];
            taken[chosen] = open[i - chosen] = row;
            chosen += truths[i] == 1;
        }
        count -= chosen;
        choose_for(c, arguments.items[when + 1], taken, chosen);
    }
    choose_for(c, arguments.items[arguments.count - 1], open, count);
}

static expr *build_case_when(context *sql, const function *self, place at, expr_list arguments)
{
    expr_list results = {};
    for (size_t i = 1; i < arguments.count; i += 2)
        APPEND(sql, results, arguments.items[i]);
    APPEND(sql, results, arguments.items[arguments.count - 1]);
    results = unify(sql, at, results, UNIFY_RESULTS);
    for (size_t i = 0; i < arguments.count; i++)
        arguments.items[i] = i % 2 == 0 && i + 1 < arguments.count
                                 ? as_condition(sql, at, arguments.items[i])
                                 : results.items[i / 2];
    return apply_lazily(sql, self, at, results.items[0]->type, arguments);
}

static expr *build_case_of(context *sql, const function *, place at, expr_list arguments)
{
    for (size_t i = 1; i + 1 < arguments.count; i += 2)
        arguments.items[i] = CALL(sql, at, "=", arguments.items[0], arguments.items[i]);
    return call_function(sql, at, "CASE WHEN",
                         (expr_list){arguments.items + 1, arguments.count - 1});
}

static void coalesce(const call *c)
{
    const void *const first = evaluate(c->frame, c->expr->arguments.items[0]);
    uint32_t *const open = SCRATCH(c->frame->sql, uint32_t, c->rows);
    size_t count = 0;
#define KEEP_PRESENT(Type)                                                                         \
    memcpy(c->out, first, c->rows * sizeof(Type));                                                 \
    for (size_t row = 0; row < c->rows; row++) {                                                   \
        open[count] = (uint32_t)row;                                                               \
        count += rf_missing(((const Type *)first)[row]);                                           \
    }
    BY_STORAGE(c->expr, KEEP_PRESENT);
    choose_for(c, c->expr->arguments.items[1], open, count);
}

static expr *build_coalesce(context *sql, const function *self, place at, expr_list arguments)
{
    arguments = unify(sql, at, arguments, UNIFY_RESULTS);
    expr *first = arguments.items[0];
    for (size_t i = 1; i < arguments.count; i++)
        first = apply_lazily(sql, self, at, first->type, EXPRS(first, arguments.items[i]));
    return first;
}

static expr *build_nullif(context *sql, const function *, place at, expr_list arguments)
{
    return CALL(sql, at, "CASE WHEN", call_function(sql, at, "=", arguments),
                make_null(sql, TYPE(TYPE_NULL)), arguments.items[0]);
}

/* greatest and least, given the second value's victories over the first. They skip NULL. */
static void extreme(const call *c)
{
    const call in = *c;
    const int64_t *const second_wins = in.in[2];
#define PICK_EXTREME(Type)                                                                         \
    for (size_t row = 0; row < in.rows; row++) {                                                   \
        const Type a = ((const Type *)in.in[0])[row];                                              \
        const Type b = ((const Type *)in.in[1])[row];                                              \
        ((Type *)in.out)[row] = rf_missing(a) || second_wins[row] == 1 ? b : a;                    \
    }
    BY_STORAGE(c->expr, PICK_EXTREME);
}

static expr *build_extreme(context *sql, const function *self, place at, expr_list arguments)
{
    arguments = unify(sql, at, arguments, UNIFY_RESULTS);
    if (arguments.count == 1)
        return arguments.items[0];
    /* By halves, since each side is mentioned twice. */
    const size_t half = arguments.count / 2;
    expr *const a = build_extreme(sql, self, at, (expr_list){arguments.items, half});
    expr *const b =
        build_extreme(sql, self, at, (expr_list){arguments.items + half, arguments.count - half});
    return apply(sql, self, at, a->type,
                 EXPRS(a, b, CALL(sql, at, self->detail == GREATER ? ">" : "<", b, a)));
}

const function LOGIC_FUNCTIONS[] = {
    {"=", "aa", .detail = EQUAL, .build = build_comparison},
    {"<>", "aa", .detail = UNEQUAL, .build = build_comparison},
    {"<", "aa", .detail = LESS, .build = build_comparison},
    {"<=", "aa", .detail = AT_MOST, .build = build_comparison},
    {">", "aa", .detail = GREATER, .build = build_comparison},
    {">=", "aa", .detail = AT_LEAST, .build = build_comparison},
    {"BETWEEN", "aaa", .build = build_between},
    {"IN", "aa+", .run = in_constants, .build = build_in},
    {"IS NULL", "a", TYPE_BOOL, .run = is_missing},
    {"IS TRUE", "b", TYPE_BOOL, .run = is_true},
    {"IS DISTINCT FROM", "aa", .build = build_distinct_from},
    {"NOT", "b", TYPE_BOOL, .run = negation},
    {"AND", "bb", .run = connective, .detail = false, .build = build_connective},
    {"OR", "bb", .run = connective, .detail = true, .build = build_connective},
    {"CASE WHEN", "aaa+", .run = case_when, .build = build_case_when},
    {"CASE", "aaaa+", .build = build_case_of},
    {"if", "aaa", .run = case_when, .build = build_case_when},
    {"coalesce", "a+", .run = coalesce, .build = build_coalesce},
    {"ifnull", "aa", .run = coalesce, .build = build_coalesce},
    {"nullif", "aa", .build = build_nullif},
    {"greatest", "a+", .run = extreme, .detail = GREATER, .build = build_extreme},
    {"least", "a+", .run = extreme, .detail = LESS, .build = build_extreme},
    {},
};
