/*
 * Typed expressions. Equal expressions are one object, so they compare by address and are
 * evaluated once a batch. A call of constants is folded as it is made.
 */
#ifndef SQL_EXPR_H
#define SQL_EXPR_H

#include "context.h"

/* Within the numbers, and within the times, a later type can stand for an earlier one. */
typedef enum {
    TYPE_NULL, /* of a bare NULL */
    TYPE_BOOL, /* 0 or 1 */
    TYPE_INT,
    TYPE_DECIMAL, /* the real nearest to a number with `scale` digits after the point */
    TYPE_REAL,
    TYPE_DATE, /* a time at midnight */
    TYPE_TIME,
    TYPE_TEXT
} type_kind;

typedef struct {
    type_kind kind;
    int scale;
} sql_type;

#define TYPE(kind) ((sql_type){kind, 0})

typedef enum { EXPR_CONSTANT, EXPR_VARIABLE, EXPR_CALL } expr_kind;

typedef struct expr expr;
typedef LIST(expr *) expr_list;

typedef struct call call;
typedef void kernel(const call *c);

struct expr {
    expr_kind kind;
    sql_type type;
    const char *name;
    place at; /* of its first mention */

    rf_value constant;

    /* A variable is a column of a leaf, or of a table between two stages. */
    struct leaf *leaf;
    struct source *source; /* set if it is read from files */
    const char *read_as;   /* "number" or "time", though the column holds text; else nullptr */
    expr *twin;            /* the next variable that reads the same column in such a way */

    kernel *run;
    int64_t detail; /* means something to the kernel */
    bool lazy;      /* the kernel evaluates its own arguments */
    expr_list arguments;
    void *prepared; /* what the kernel works out once */

    size_t depth;
    size_t size; /* as a tree, which bounds the time of any walk over it */
    expr *same_bucket;
    struct binding *bound; /* see evaluate.h */
};

rf_type storage_of(sql_type type);
const char *type_label(sql_type type);

static inline bool is_number(sql_type type)
{
    return type.kind >= TYPE_INT && type.kind <= TYPE_REAL;
}

static inline bool is_time(sql_type type)
{
    return type.kind == TYPE_DATE || type.kind == TYPE_TIME;
}

/* Text is copied. */
expr *make_constant(context *sql, sql_type type, rf_value value);
expr *make_null(context *sql, sql_type type);
expr *make_integer(context *sql, type_kind kind, int64_t value);
expr *make_text(context *sql, const char *text);
expr *make_variable(context *sql, const char *name, sql_type type, struct leaf *owner);

/* Of `model`: name, at, type, run, detail, lazy and arguments, which are copied. */
expr *make_call(context *sql, const expr *model);

#define EXPRS(...)                                                                                 \
    ((expr_list){(expr *[]){__VA_ARGS__}, sizeof((expr *[]){__VA_ARGS__}) / sizeof(expr *)})

bool is_null(const expr *value);
bool is_call(const expr *value, const char *name);

#define NOT_FOUND SIZE_MAX
size_t index_of(expr_list list, const expr *wanted);

/* Appends `value` unless it is there. Returns its index. */
size_t add_once(context *sql, expr_list *list, expr *value);

/* Adds, once each, the variables that the expressions mention. */
void collect_variables(context *sql, expr_list values, expr_list *variables);

/* `value` with each expression of `from` replaced by its counterpart in `to`. */
expr *substitute(context *sql, expr *value, expr_list from, expr_list to);

/* As SQL, roughly, and cut short if long: for EXPLAIN and messages. */
const char *describe(context *sql, const expr *value);
const char *describe_all(context *sql, expr_list values, const char *separator);

#endif
