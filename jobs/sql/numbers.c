/* Arithmetic and the mathematical functions. */
#include "functions.h"

enum { INTEGER_DIGITS = 18 };

/* ---- Integers ---- */

/* The least integer means NULL, so a result cannot be it. */
static inline int64_t checked(const call *c, size_t row, bool overflowed, int64_t result)
{
    if (overflowed || rf_missing(result))
        fail_call(c, row, "the result is too large for an integer; CAST a side to DOUBLE");
    return result;
}

#define CHECKED_KERNEL(name, operation)                                                            \
    static inline int64_t name##_one(const call *c, size_t row, int64_t a, int64_t b)              \
    {                                                                                              \
        int64_t result;                                                                            \
        const bool overflowed = operation(a, b, &result);                                          \
        return checked(c, row, overflowed, result);                                                \
    }                                                                                              \
    KERNEL2(name, int64_t, int64_t, int64_t, name##_one(c, row, a, b))

CHECKED_KERNEL(add_integers, __builtin_add_overflow)
CHECKED_KERNEL(subtract_integers, __builtin_sub_overflow)
CHECKED_KERNEL(multiply_integers, __builtin_mul_overflow)

static int64_t round_integer(const call *c, size_t row, int64_t value, int64_t digits)
{
    if (digits >= 0 || digits < -INTEGER_DIGITS)
        return digits >= 0 ? value : 0;
    const int64_t unit = (int64_t)power_of_ten(-digits);
    return multiply_integers_one(c, row, value / unit + value % unit / (unit / 2), unit);
}

KERNEL2(divide_integers, int64_t, int64_t, int64_t, b == 0 ? RF_MISSING_INT : a / b)
KERNEL2(integer_remainder, int64_t, int64_t, int64_t, b == 0 ? RF_MISSING_INT : a % b)
KERNEL2(round_integers, int64_t, int64_t, int64_t, round_integer(c, row, a, b))
KERNEL1(negate_integer, int64_t, int64_t, -a)
KERNEL1(integer_abs, int64_t, int64_t, a < 0 ? -a : a)

/* ---- Reals ---- */

/* A missing real is NaN, which arithmetic passes on by itself. */
#define REAL_KERNEL(name, formula)                                                                 \
    KERNEL_(name, double, LOAD_(double, a, 0); LOAD_(double, b, 1), false, formula)

REAL_KERNEL(add_reals, a + b)
REAL_KERNEL(subtract_reals, a - b)
REAL_KERNEL(multiply_reals, (a * b))
REAL_KERNEL(divide_reals, a / b)
REAL_KERNEL(divide_unless_zero, b == 0 ? RF_MISSING_REAL : a / b)
REAL_KERNEL(real_remainder, fmod(a, b))

double power_of_ten(int64_t exponent)
{
    static const double EXACT[MAX_SCALE + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return exponent >= 0 && exponent <= MAX_SCALE ? EXACT[exponent] : pow(10, (double)exponent);
}

static double round_real(double value, int64_t digits)
{
    const double unit = power_of_ten(digits < 0 ? -digits : digits);
    const double rounded = digits < 0 ? round(value / unit) * unit : round(value * unit) / unit;
    if (isfinite(rounded))
        return rounded;
    return digits < 0 ? 0 : value;
}

static inline double within(const call *c, size_t row, double value, bool allowed)
{
    if (!allowed)
        fail_call(c, row, "%s is not defined for %.15g", c->expr->name, value);
    return value;
}

#define MATH_KERNEL(name, allowed)                                                                 \
    KERNEL1(real_##name, double, double, name(within(c, row, a, allowed)))

MATH_KERNEL(fabs, true)
MATH_KERNEL(floor, true)
MATH_KERNEL(ceil, true)
MATH_KERNEL(trunc, true)
MATH_KERNEL(round, true)
MATH_KERNEL(exp, true)
MATH_KERNEL(cbrt, true)
MATH_KERNEL(atan, true)
MATH_KERNEL(sqrt, a >= 0)
MATH_KERNEL(log, a > 0)
MATH_KERNEL(log2, a > 0)
MATH_KERNEL(log10, a > 0)
MATH_KERNEL(sin, isfinite(a))
MATH_KERNEL(cos, isfinite(a))
MATH_KERNEL(tan, isfinite(a))
MATH_KERNEL(asin, fabs(a) <= 1)
MATH_KERNEL(acos, fabs(a) <= 1)

KERNEL1(negate_real, double, double, -a)
KERNEL1(real_sign, int64_t, double, (a > 0) - (a < 0))
KERNEL1(real_is_finite, int64_t, double, isfinite(a) != 0)
KERNEL1(real_is_infinite, int64_t, double, isinf(a) != 0)
KERNEL1(to_degrees, double, double, (a * (180 / M_PI)))
KERNEL1(to_radians, double, double, (a * (M_PI / 180)))
KERNEL2(real_pow, double, double, double, pow(a, b))
KERNEL2(real_atan2, double, double, double, atan2(a, b))
KERNEL2(round_reals, double, double, int64_t, round_real(a, b))
KERNEL2(based_log, double, double, double,
        log10(within(c, row, b, b > 0)) / log10(within(c, row, a, a > 0 && a != 1)))

/* ---- Decimals ---- */

/* How many of the last digit's units a decimal has. Past this bound, its error may exceed one. */
static inline double units_of(double value, double unit)
{
    return fabs(value * unit) < 0x1p50 ? nearbyint(value * unit) : value * unit;
}

static inline double snap(double value, double unit)
{
    return fabs(value * unit) < 0x1p50 ? units_of(value, unit) / unit + 0.0 : value;
}

double round_decimal(double value, int scale, int64_t digits)
{
    if (digits >= scale)
        return value;
    const double kept = round(units_of(value, power_of_ten(scale)) / power_of_ten(scale - digits));
    if (kept == 0)
        return 0;
    return digits < 0 ? kept * power_of_ten(-digits) : kept / power_of_ten(digits);
}

#define UNIT power_of_ten(c->expr->type.scale)
KERNEL1(snap_decimal, double, double, snap(a, UNIT))
KERNEL2(decimal_remainder, double, double, double,
        fmod(units_of(a, UNIT), units_of(b, UNIT)) / UNIT + 0.0)
KERNEL2(round_decimals, double, double, int64_t,
        round_decimal(a, c->expr->arguments.items[0]->type.scale, b))

expr *as_decimal(context *sql, place at, expr *value, int scale)
{
    static const function SNAP = {"DECIMAL", .run = snap_decimal};
    return scale > MAX_SCALE ? value
                             : apply(sql, &SNAP, at, (sql_type){TYPE_DECIMAL, scale}, EXPRS(value));
}

/* How a result's scale follows from those of the arguments: an entry's `detail`. */
enum { WIDEST_SCALE, SUM_OF_SCALES, NO_SCALE };

static int result_scale(const function *self, expr_list arguments)
{
    const int first = arguments.items[0]->type.scale;
    const int last = arguments.items[arguments.count - 1]->type.scale;
    if (self->detail == WIDEST_SCALE)
        return first > last ? first : last;
    return self->detail == SUM_OF_SCALES ? first + last : 0;
}

/* Computes in reals, and then removes the rounding error. */
static expr *build_decimal(context *sql, const function *self, place at, expr_list arguments)
{
    return as_decimal(sql, at, apply(sql, self, at, TYPE(TYPE_REAL), arguments),
                      result_scale(self, arguments));
}

static expr *build_remainder(context *sql, const function *self, place at, expr_list arguments)
{
    return apply(sql, self, at, (sql_type){TYPE_DECIMAL, result_scale(self, arguments)}, arguments);
}

static expr *build_round(context *sql, const function *self, place at, expr_list arguments)
{
    sql_type type = arguments.items[0]->type;
    const expr *const digits = arguments.items[1];
    if (digits->kind == EXPR_CONSTANT && digits->constant.integer < type.scale)
        type.scale = digits->constant.integer > 0 ? (int)digits->constant.integer : 0;
    return apply(sql, self, at, type, arguments);
}

static expr *build_same(context *, const function *, place, expr_list arguments)
{
    return arguments.items[0];
}

static expr *build_as_real(context *sql, const function *self, place at, expr_list arguments)
{
    return cast_to(sql, at, arguments.items[0], TYPE(self->gives));
}

static expr *build_pi(context *sql, const function *, place, expr_list)
{
    return make_constant(sql, TYPE(TYPE_REAL), (rf_value){.real = M_PI});
}

const function NUMBER_FUNCTIONS[] = {
    {"+", "n", .build = build_same},
    {"+", "ii", TYPE_INT, .run = add_integers},
    {"+", "xx", .run = add_reals, .build = build_decimal},
    {"+", "rr", TYPE_REAL, .run = add_reals},
    {"-", "i", TYPE_INT, .run = negate_integer},
    {"-", "x", .run = negate_real, .build = build_decimal},
    {"-", "r", TYPE_REAL, .run = negate_real},
    {"-", "ii", TYPE_INT, .run = subtract_integers},
    {"-", "xx", .run = subtract_reals, .build = build_decimal},
    {"-", "rr", TYPE_REAL, .run = subtract_reals},
    {"*", "ii", TYPE_INT, .run = multiply_integers},
    {"*", "xx", .run = multiply_reals, .detail = SUM_OF_SCALES, .build = build_decimal},
    {"*", "rr", TYPE_REAL, .run = multiply_reals},
    {"/", "rr", TYPE_REAL, .run = divide_reals},
    {"//", "ii", TYPE_INT, .run = divide_integers},
    {"//", "rr", TYPE_REAL, .run = divide_unless_zero},
    {"%", "ii", TYPE_INT, .run = integer_remainder},
    {"%", "xx", .run = decimal_remainder, .build = build_remainder},
    {"%", "rr", TYPE_REAL, .run = real_remainder},
    {"mod", "ii", TYPE_INT, .run = integer_remainder},
    {"mod", "xx", .run = decimal_remainder, .build = build_remainder},
    {"mod", "rr", TYPE_REAL, .run = real_remainder},
    {"abs", "i", TYPE_INT, .run = integer_abs},
    {"abs", "x", .run = real_fabs, .build = build_decimal},
    {"abs", "r", TYPE_REAL, .run = real_fabs},
    {"sign", "r", TYPE_INT, .run = real_sign},
    {"floor", "i", TYPE_REAL, .build = build_as_real},
    {"floor", "x", .run = real_floor, .detail = NO_SCALE, .build = build_decimal},
    {"floor", "r", TYPE_REAL, .run = real_floor},
    {"ceil", "i", TYPE_REAL, .build = build_as_real},
    {"ceil", "x", .run = real_ceil, .detail = NO_SCALE, .build = build_decimal},
    {"ceil", "r", TYPE_REAL, .run = real_ceil},
    {"trunc", "i", .build = build_same},
    {"trunc", "x", .run = real_trunc, .detail = NO_SCALE, .build = build_decimal},
    {"trunc", "r", TYPE_REAL, .run = real_trunc},
    {"round", "i", .build = build_same},
    {"round", "x", .run = real_round, .detail = NO_SCALE, .build = build_decimal},
    {"round", "r", TYPE_REAL, .run = real_round},
    {"round", "ii", TYPE_INT, .run = round_integers},
    {"round", "xi", .run = round_decimals, .build = build_round},
    {"round", "ri", TYPE_REAL, .run = round_reals},
    {"pow", "rr", TYPE_REAL, .run = real_pow},
    {"sqrt", "r", TYPE_REAL, .run = real_sqrt},
    {"cbrt", "r", TYPE_REAL, .run = real_cbrt},
    {"exp", "r", TYPE_REAL, .run = real_exp},
    {"ln", "r", TYPE_REAL, .run = real_log},
    {"log", "r", TYPE_REAL, .run = real_log10},
    {"log", "rr", TYPE_REAL, .run = based_log},
    {"log2", "r", TYPE_REAL, .run = real_log2},
    {"log10", "r", TYPE_REAL, .run = real_log10},
    {"sin", "r", TYPE_REAL, .run = real_sin},
    {"cos", "r", TYPE_REAL, .run = real_cos},
    {"tan", "r", TYPE_REAL, .run = real_tan},
    {"asin", "r", TYPE_REAL, .run = real_asin},
    {"acos", "r", TYPE_REAL, .run = real_acos},
    {"atan", "r", TYPE_REAL, .run = real_atan},
    {"atan2", "rr", TYPE_REAL, .run = real_atan2},
    {"degrees", "r", TYPE_REAL, .run = to_degrees},
    {"radians", "r", TYPE_REAL, .run = to_radians},
    {"isfinite", "r", TYPE_BOOL, .run = real_is_finite},
    {"isinf", "r", TYPE_BOOL, .run = real_is_infinite},
    {"pi", "", .build = build_pi},
    {},
};
