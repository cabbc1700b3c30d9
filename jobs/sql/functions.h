/* The scalar functions and operators: finding one by name, and fitting its arguments' types. */
#ifndef SQL_FUNCTIONS_H
#define SQL_FUNCTIONS_H

#include "evaluate.h"

typedef struct function function;
typedef expr *builder(context *sql, const function *self, place at, expr_list arguments);

/*
 * Of the entries with one name, the first that fits is used. `takes` has a letter an argument:
 *   i  BIGINT    x  DECIMAL    r  DOUBLE    n  any number, as it is    b  a condition
 *   d  DATE      m  TIMESTAMP  t  VARCHAR   s  anything, as text       a  anything, as it is
 *   q  any number or time, as it is
 * A final + repeats the last letter.
 */
struct function {
    const char *name;
    const char *takes;
    type_kind gives;
    kernel *run;
    int64_t detail;
    builder *build; /* for one that is more than a call of `run` */
};

/* Each ends at an entry of zeros. */
extern const function LOGIC_FUNCTIONS[];
extern const function NUMBER_FUNCTIONS[];
extern const function TEXT_FUNCTIONS[];
extern const function LIKE_FUNCTIONS[];
extern const function DATE_FUNCTIONS[];

/* The names of all that are written as calls. */
name_list function_names(context *sql);
bool is_function(context *sql, const char *name);

expr *call_function(context *sql, place at, const char *name, expr_list arguments);
#define CALL(sql, at, name, ...) call_function(sql, at, name, EXPRS(__VA_ARGS__))

/* For builders: the call of an entry's kernel. */
expr *apply(context *sql, const function *self, place at, sql_type type, expr_list arguments);

/* The arguments as `takes` wants them, or a failure in the name of `name`. */
expr_list fit_arguments(context *sql, place at, const char *name, const char *takes,
                        expr_list arguments);

expr *as_condition(context *sql, place at, expr *value);

/* Widens `*common` to hold `other` too. False if no type does. */
bool widen_type(sql_type *common, sql_type other);

typedef enum {
    UNIFY_RESULTS,  /* only quoted literals change from text */
    UNIFY_ORDERING, /* a column of text is also read as numbers or times, like the rest */
    UNIFY_EQUALITY  /* any text is cast */
} unification;

/* The values, converted to one type. */
expr_list unify(context *sql, place at, expr_list values, unification rule);

/* ---- casts.c ---- */

expr *cast_to(context *sql, place at, expr *value, sql_type type);

/* CAST, or TRY_CAST if `lenient`. `parameters` are a DECIMAL's digits. */
expr *cast_by_name(context *sql, place at, expr *value, const char *type, name_list parameters,
                   bool lenient);

/* ---- numbers.c ---- */

enum { MAX_SCALE = 22 }; /* the last power of ten that a double holds exactly */

double power_of_ten(int64_t exponent);

/* A real that stands for a number of `scale` digits after the point, rid of its rounding errors. */
expr *as_decimal(context *sql, place at, expr *value, int scale);

/* To `digits` after the point, halves away from zero, of a decimal with `scale` of them. */
double round_decimal(double value, int scale, int64_t digits);

/* ---- dates.c ---- */

#define MICROSECONDS_A_DAY INT64_C(86400000000)

int64_t start_of_day(int64_t time);
expr *add_interval(context *sql, place at, expr *time, expr *amount, const char *unit);

#endif
