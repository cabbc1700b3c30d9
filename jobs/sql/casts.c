/* Conversions between types. */
#include "functions.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* A cast's `detail`: an integer's bits or a decimal's digits, if it limits them, and this flag. */
enum { LENIENT = 0x100, WIDTH_MASK = 0xFF };

enum { SHOWN_BYTES = 60, MAX_DIGITS = 38, DECIMAL_TEXT_SIZE = 352 };

static const struct {
    const char *name;
    type_kind kind;
    int width;
} TYPE_NAMES[] = {
    {"bigint", TYPE_INT, 0},    {"int8", TYPE_INT, 0},         {"long", TYPE_INT, 0},
    {"integer", TYPE_INT, 32},  {"int", TYPE_INT, 32},         {"int4", TYPE_INT, 32},
    {"smallint", TYPE_INT, 16}, {"tinyint", TYPE_INT, 8},      {"double", TYPE_REAL, 0},
    {"float8", TYPE_REAL, 0},   {"decimal", TYPE_DECIMAL, 18}, {"numeric", TYPE_DECIMAL, 18},
    {"varchar", TYPE_TEXT, 0},  {"text", TYPE_TEXT, 0},        {"string", TYPE_TEXT, 0},
    {"char", TYPE_TEXT, 0},     {"boolean", TYPE_BOOL, 0},     {"bool", TYPE_BOOL, 0},
    {"date", TYPE_DATE, 0},     {"timestamp", TYPE_TIME, 0},   {"datetime", TYPE_TIME, 0},
};

static void same_bits(const call *c)
{
    memcpy(c->out, c->in[0], c->rows * sizeof(int64_t));
}

static void out_of_range(const call *c, size_t row, double value)
{
    if ((c->expr->detail & LENIENT) == 0)
        fail_call(c, row, "%.17g is out of the type's range", value);
}

static int64_t narrow_integer(const call *c, size_t row, int64_t value)
{
    const int64_t bits = c->expr->detail & WIDTH_MASK;
    if (bits == 0 || value >> (bits - 1) == 0 || value >> (bits - 1) == -1)
        return value;
    out_of_range(c, row, (double)value);
    return RF_MISSING_INT;
}

static int64_t whole_real(const call *c, size_t row, double whole)
{
    if (fabs(whole) < 0x1p63)
        return narrow_integer(c, row, (int64_t)whole);
    out_of_range(c, row, whole);
    return RF_MISSING_INT;
}

static double narrow_decimal(const call *c, size_t row, double value)
{
    const int scale = c->expr->type.scale;
    const sql_type from = c->expr->arguments.items[0]->type;
    const double rounded = from.kind == TYPE_REAL
                               ? round(value * power_of_ten(scale)) / power_of_ten(scale) + 0.0
                               : round_decimal(value, from.scale, scale);
    if (fabs(rounded) < power_of_ten((c->expr->detail & WIDTH_MASK) - scale))
        return rounded;
    out_of_range(c, row, value);
    return RF_MISSING_REAL;
}

KERNEL1(integer_to_bool, int64_t, int64_t, a != 0)
KERNEL1(integer_to_integer, int64_t, int64_t, narrow_integer(c, row, a))
KERNEL1(integer_to_real, double, int64_t, (double)a)
KERNEL1(real_to_bool, int64_t, double, a != 0)
KERNEL1(real_to_integer, int64_t, double, whole_real(c, row, nearbyint(a)))
KERNEL1(decimal_to_integer, int64_t, double, whole_real(c, row, round(a)))
KERNEL1(real_to_decimal, double, double, narrow_decimal(c, row, a))
KERNEL1(time_to_date, int64_t, int64_t, start_of_day(a))

/* ---- From text ---- */

static rf_text without_spaces(rf_text text)
{
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (rf_text){text.data + 1, text.size - 1};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool is_spelt(rf_text text, const char *word)
{
    return strlen(word) == text.size && strncasecmp(word, text.data, text.size) == 0;
}

static void unreadable(const call *c, size_t row, rf_text text)
{
    size_t shown = text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES;
    while (shown > 0 && shown < text.size && continues_character(text.data[shown]))
        shown--;
    if ((c->expr->detail & LENIENT) != 0)
        return;
    const bool truth = is_spelt(text, "true") || is_spelt(text, "false");
    fail_call(c, row, "'%.*s' is not a %s; %s", (int)shown, text.data, type_label(c->expr->type),
              truth ? "cast it to BOOLEAN first" : "TRY_CAST gives NULL for such text");
}

static int64_t read_bool(const call *c, size_t row, rf_text text)
{
    static const char *const SPELLINGS[] = {"false", "true", "f", "t", "no",
                                            "yes",   "n",    "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (is_spelt(text, SPELLINGS[i]))
            return (int64_t)i % 2;
    unreadable(c, row, text);
    return RF_MISSING_INT;
}

static double read_real(const call *c, size_t row, rf_text text)
{
    rf_value value;
    if (rf_parse(without_spaces(text), RF_REAL, &value))
        return value.real;
    unreadable(c, row, text);
    return RF_MISSING_REAL;
}

static int64_t read_integer(const call *c, size_t row, rf_text text)
{
    rf_value value;
    if (rf_parse(without_spaces(text), RF_INT, &value) && !rf_missing(value.integer))
        return narrow_integer(c, row, value.integer);
    return whole_real(c, row, round(read_real(c, row, text)));
}

static int64_t read_time(const call *c, size_t row, rf_text text)
{
    rf_value value;
    if (rf_parse(without_spaces(text), RF_TIME, &value))
        return c->expr->type.kind == TYPE_DATE ? start_of_day(value.integer) : value.integer;
    unreadable(c, row, text);
    return RF_MISSING_INT;
}

KERNEL1(text_to_bool, int64_t, rf_text, read_bool(c, row, a))
KERNEL1(text_to_integer, int64_t, rf_text, read_integer(c, row, a))
KERNEL1(text_to_real, double, rf_text, read_real(c, row, a))
KERNEL1(text_to_time, int64_t, rf_text, read_time(c, row, a))

/* ---- To text ---- */

static rf_text print_value(const call *c, rf_value value)
{
    const sql_type type = c->expr->arguments.items[0]->type;
    char text[DECIMAL_TEXT_SIZE];
    size_t size = 0;
    value.type = storage_of(type);
    if (type.kind == TYPE_BOOL)
        size = (size_t)snprintf(text, sizeof text, "%s", value.integer ? "true" : "false");
    else if (type.kind == TYPE_DECIMAL)
        size = (size_t)snprintf(text, sizeof text, "%.*f", type.scale, value.real + 0.0);
    else
        size = rf_print(value, text);
    if (type.kind == TYPE_DATE)
        size -= strlen(" 00:00:00");
    return (rf_text){memcpy(scratch(c->frame->sql, size), text, size), size};
}

KERNEL1(integer_to_text, rf_text, int64_t, print_value(c, (rf_value){.integer = a}))
KERNEL1(real_to_text, rf_text, double, print_value(c, (rf_value){.real = a}))

/* By the kind converted from, and then to. */
static kernel *const CONVERSIONS[TYPE_TEXT + 1][TYPE_TEXT + 1] = {
    [TYPE_BOOL] = {nullptr, nullptr, same_bits, integer_to_real, integer_to_real, nullptr, nullptr,
                   integer_to_text},
    [TYPE_INT] = {nullptr, integer_to_bool, integer_to_integer, integer_to_real, integer_to_real,
                  nullptr, nullptr, integer_to_text},
    [TYPE_DECIMAL] = {nullptr, real_to_bool, decimal_to_integer, same_bits, same_bits, nullptr,
                      nullptr, real_to_text},
    [TYPE_REAL] = {nullptr, real_to_bool, real_to_integer, nullptr, nullptr, nullptr, nullptr,
                   real_to_text},
    [TYPE_DATE] = {[TYPE_TIME] = same_bits, [TYPE_TEXT] = integer_to_text},
    [TYPE_TIME] = {[TYPE_DATE] = time_to_date, [TYPE_TEXT] = integer_to_text},
    [TYPE_TEXT] = {nullptr, text_to_bool, text_to_integer, nullptr, text_to_real, text_to_time,
                   text_to_time, nullptr},
};

static expr *cast(context *sql, place at, expr *value, sql_type type, int64_t detail)
{
    const bool limited = (detail & WIDTH_MASK) != 0;
    if (value->type.kind == TYPE_NULL)
        return make_null(sql, type);
    if (value->type.kind == type.kind && value->type.scale == type.scale && !limited)
        return value;

    kernel *run = CONVERSIONS[value->type.kind][type.kind];
    if (type.kind == TYPE_DECIMAL && limited && !is_time(value->type)) {
        if (storage_of(value->type) != RF_REAL)
            value = cast(sql, at, value, TYPE(TYPE_REAL), detail & LENIENT);
        run = real_to_decimal;
    }
    if (run == nullptr)
        fail_at(sql, at, "a %s cannot be cast to %s", type_label(value->type), type_label(type));
    return make_call(sql, &(expr){.name = type_label(type),
                                  .at = at,
                                  .type = type,
                                  .run = run,
                                  .detail = detail,
                                  .arguments = EXPRS(value)});
}

expr *cast_to(context *sql, place at, expr *value, sql_type type)
{
    return cast(sql, at, value, type, 0);
}

expr *cast_by_name(context *sql, place at, expr *value, const char *type, name_list parameters,
                   bool lenient)
{
    size_t index = 0;
    while (index < COUNT_OF(TYPE_NAMES) && !same_name(TYPE_NAMES[index].name, type))
        index++;
    if (index == COUNT_OF(TYPE_NAMES))
        fail_at(sql, at,
                "the type %s is not supported; there are BIGINT, INTEGER, DOUBLE, DECIMAL, "
                "VARCHAR, BOOLEAN, DATE and TIMESTAMP",
                type);

    const type_kind kind = TYPE_NAMES[index].kind;
    long width = TYPE_NAMES[index].width;
    long scale = kind == TYPE_DECIMAL ? 3 : 0;
    if (kind == TYPE_DECIMAL && parameters.count > 0) {
        width = strtol(parameters.items[0], nullptr, 10);
        scale = parameters.count > 1 ? strtol(parameters.items[1], nullptr, 10) : 0;
        if (width < 1 || width > MAX_DIGITS || scale > width || scale > MAX_SCALE)
            fail_at(sql, at, "a DECIMAL has 1 to %d digits, up to %d of them after the point",
                    MAX_DIGITS, MAX_SCALE);
    } else if (kind != TYPE_TEXT && parameters.count > 0) {
        refuse(sql, at, "a precision on this type");
    }
    return cast(sql, at, value, (sql_type){kind, (int)scale}, width | (lenient ? LENIENT : 0));
}
