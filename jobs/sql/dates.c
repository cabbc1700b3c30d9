/* Functions of dates and times, in the Gregorian calendar and UTC. */
#include "functions.h"

#include <inttypes.h>
#include <time.h>

#define MICROSECONDS_A_SECOND INT64_C(1000000)

constexpr int EPOCH_YEAR = 1970;
constexpr int MAX_YEAR = 9999;
constexpr int DAYS_IN_400_YEARS = 146097;
constexpr int MAX_DAYS = 25 * DAYS_IN_400_YEARS;
constexpr int FORMAT_GROWTH = 8; /* more than "%B" grows by, to "September" */

typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    DAY_OF_WEEK, /* this and the rest are parts of a time, but not units */
    ISO_DAY_OF_WEEK,
    DAY_OF_YEAR
} time_part;

/* A unit is so many months or, from WEEK on, so many seconds. */
static const int64_t UNIT_SIZES[] = {12, 3, 1, 604800, 86400, 3600, 60, 1};

static const char *const PART_NAMES[] = {"year",      "quarter", "month",    "week",
                                         "day",       "hour",    "minute",   "second",
                                         "dayofweek", "isodow",  "dayofyear"};

typedef struct {
    int64_t year;
    int64_t month;
    int64_t day;
} date;

static inline int64_t floor_by(int64_t value, int64_t divisor)
{
    return (value - (value < 0 ? divisor - 1 : 0)) / divisor;
}

static inline int64_t floor_remainder(int64_t value, int64_t divisor)
{
    return value - floor_by(value, divisor) * divisor;
}

static inline int64_t day_of(int64_t time)
{
    return time / MICROSECONDS_A_DAY - (time % MICROSECONDS_A_DAY < 0);
}

int64_t start_of_day(int64_t time)
{
    return day_of(time) * MICROSECONDS_A_DAY;
}

/* Days from 1970 to the start of a month, given as year * 12 + month - 1. The year is taken to
 * begin in March, which puts the leap day last and gives the months' lengths a pattern. */
static inline int64_t first_day_of(int64_t months)
{
    enum { MARCH_OF_YEAR_ZERO = -719468 };
    const int64_t year = floor_by(months - 2, 12);
    const int64_t leap_days = floor_by(year, 4) - floor_by(year, 100) + floor_by(year, 400);
    return MARCH_OF_YEAR_ZERO + 365 * year + leap_days + (153 * (months - 2 - 12 * year) + 2) / 5;
}

static inline int64_t month_of(int64_t day)
{
    /* Months of the mean length are never out by half of one. */
    const int64_t nearest =
        EPOCH_YEAR * INT64_C(12) + floor_by((day + 15) * 4800, DAYS_IN_400_YEARS);
    return nearest - (day < first_day_of(nearest));
}

static inline date date_of(int64_t time)
{
    const int64_t months = month_of(day_of(time));
    return (date){floor_by(months, 12), floor_remainder(months, 12) + 1,
                  day_of(time) - first_day_of(months) + 1};
}

static inline int64_t days_since_monday(int64_t day)
{
    return floor_remainder(day + 3, 7);
}

static inline int64_t days_into_year(int64_t day)
{
    return day - first_day_of(floor_by(month_of(day), 12) * 12);
}

static inline int64_t part_of(int64_t time, time_part part)
{
    const int64_t day = day_of(time);
    const int64_t seconds = (time - start_of_day(time)) / MICROSECONDS_A_SECOND;
    switch (part) {
    case YEAR:
        return date_of(time).year;
    case QUARTER:
        return (date_of(time).month + 2) / 3;
    case MONTH:
        return date_of(time).month;
    case WEEK: /* which belongs to the year of its Thursday */
        return days_into_year(day - days_since_monday(day) + 3) / 7 + 1;
    case DAY:
        return date_of(time).day;
    case HOUR:
        return seconds / 3600;
    case MINUTE:
        return seconds / 60 % 60;
    case SECOND:
        return seconds % 60;
    case DAY_OF_WEEK:
        return days_since_monday(day + 1);
    case ISO_DAY_OF_WEEK:
        return days_since_monday(day) + 1;
    default:
        return days_into_year(day) + 1;
    }
}

/* How many starts of the unit there have been, since a fixed time. Not for weeks. */
static inline int64_t units_before(int64_t time, time_part unit)
{
    return unit < WEEK ? floor_by(month_of(day_of(time)), UNIT_SIZES[unit])
                       : floor_by(time, UNIT_SIZES[unit] * MICROSECONDS_A_SECOND);
}

static inline int64_t truncate_time(int64_t time, time_part unit)
{
    if (unit == WEEK)
        return start_of_day(time) - days_since_monday(day_of(time)) * MICROSECONDS_A_DAY;
    const int64_t start = units_before(time, unit) * UNIT_SIZES[unit];
    return unit < WEEK ? first_day_of(start) * MICROSECONDS_A_DAY : start * MICROSECONDS_A_SECOND;
}

static int64_t difference(int64_t from, int64_t to, time_part unit)
{
    return unit == WEEK ? (day_of(to) - day_of(from)) / 7
                        : units_before(to, unit) - units_before(from, unit);
}

static int64_t within_calendar(const call *c, size_t row, double days, int64_t time)
{
    if (!(fabs(days) <= MAX_DAYS) || date_of(time).year < 1 || date_of(time).year > MAX_YEAR)
        fail_call(c, row, "the time is outside the years 1 to %d", MAX_YEAR);
    return time;
}

/* A day beyond the new month's end becomes its last. */
static int64_t shift(const call *c, size_t row, int64_t time, int64_t amount, time_part unit)
{
    const double days =
        (double)amount * (double)UNIT_SIZES[unit] * (unit < WEEK ? 28 : 1 / 86400.0);
    within_calendar(c, row, days, time);
    if (unit >= WEEK)
        return within_calendar(c, row, 0, time + amount * UNIT_SIZES[unit] * MICROSECONDS_A_SECOND);
    const int64_t months = month_of(day_of(time)) + amount * UNIT_SIZES[unit];
    const int64_t same_day = first_day_of(months) + date_of(time).day - 1;
    const int64_t last_day = first_day_of(months + 1) - 1;
    const int64_t day = same_day < last_day ? same_day : last_day;
    return within_calendar(c, row, 0, time + (day - day_of(time)) * MICROSECONDS_A_DAY);
}

static int64_t make_date(const call *c, size_t row, date parts)
{
    if (parts.year >= 1 && parts.year <= MAX_YEAR && parts.month >= 1 && parts.month <= 12) {
        const int64_t months = parts.year * 12 + parts.month - 1;
        if (parts.day >= 1 && parts.day <= first_day_of(months + 1) - first_day_of(months))
            return (first_day_of(months) + parts.day - 1) * MICROSECONDS_A_DAY;
    }
    fail_call(c, row, "there is no date %" PRId64 "-%" PRId64 "-%" PRId64, parts.year, parts.month,
              parts.day);
}

static rf_text format_time(const call *c, int64_t time, rf_text format)
{
    const time_t seconds = floor_by(time, MICROSECONDS_A_SECOND);
    struct tm fields;
    gmtime_r(&seconds, &fields);
    const size_t room = FORMAT_GROWTH * format.size + 1;
    char *const text = scratch(c->frame->sql, room);
    return (rf_text){
        text, strftime(text, room, c->expr->arguments.items[1]->constant.text.data, &fields)};
}

#define PART ((time_part)c->expr->detail)
KERNEL1(time_part_of, int64_t, int64_t, part_of(a, PART))
KERNEL1(time_truncated, int64_t, int64_t, truncate_time(a, PART))
KERNEL1(time_epoch, double, int64_t, (double)a / 1e6)
KERNEL1(time_last_day, int64_t, int64_t,
        (first_day_of(month_of(day_of(a)) + 1) - 1) * MICROSECONDS_A_DAY)
KERNEL1(time_of_seconds, int64_t, double,
        within_calendar(c, row, a / 86400, fabs(a) < 1e12 ? (int64_t)nearbyint(a * 1e6) : 0))
KERNEL2(time_difference, int64_t, int64_t, int64_t, difference(a, b, PART))
KERNEL2(days_apart, int64_t, int64_t, int64_t, difference(b, a, DAY))
KERNEL2(time_later, int64_t, int64_t, int64_t, shift(c, row, a, b, PART))
KERNEL2(days_from, int64_t, int64_t, int64_t, shift(c, row, b, a, DAY))
KERNEL2(days_earlier, int64_t, int64_t, int64_t, shift(c, row, a, -b, DAY))
KERNEL2(time_formatted, rf_text, int64_t, rf_text, format_time(c, a, b))
KERNEL3(date_of_parts, int64_t, int64_t, int64_t, int64_t, make_date(c, row, (date){a, b, d}))

static const char *constant_text(context *sql, const function *self, place at, const expr *value)
{
    if (value->kind != EXPR_CONSTANT || is_null(value))
        fail_at(sql, at, "the text that %s takes must be a constant", self->name);
    return value->constant.text.data;
}

static time_part part_named(context *sql, place at, const char *name, time_part last)
{
    if (last == DAY_OF_YEAR && (same_name(name, "dow") || same_name(name, "doy")))
        return same_name(name, "dow") ? DAY_OF_WEEK : DAY_OF_YEAR;
    name_list known = {};
    for (time_part part = YEAR; part <= last; part++) {
        if (same_name(name, PART_NAMES[part]) ||
            same_name(name, rf_format(sql->task, "%ss", PART_NAMES[part])))
            return part;
        APPEND(sql, known, PART_NAMES[part]);
    }
    fail_at(sql, at, "the unit '%s' is not supported; there are %s", name,
            join_names(sql, known, ", "));
}

/* The first argument names a part, up to the entry's `detail`. */
static expr *build_by_part(context *sql, const function *self, place at, expr_list arguments)
{
    const char *const name = constant_text(sql, self, at, arguments.items[0]);
    const expr_list rest = {arguments.items + 1, arguments.count - 1};
    if (self->run == time_part_of && same_name(name, "epoch"))
        return call_function(sql, at, "epoch", rest);
    function named = *self;
    named.detail = part_named(sql, at, name, (time_part)self->detail);
    named.name = rf_format(sql->task, "%s_%s", self->name, PART_NAMES[named.detail]);
    return apply(sql, &named, at, TYPE(self->gives), rest);
}

static expr *build_strftime(context *sql, const function *self, place at, expr_list arguments)
{
    const char *const format = constant_text(sql, self, at, arguments.items[1]);
    for (const char *mark = strchr(format, '%'); mark != nullptr; mark = strchr(mark + 2, '%'))
        if (mark[1] == '\0' || strchr("YymdHIMSpjaAbBuwGV%", mark[1]) == nullptr)
            refuse(sql, at, rf_format(sql->task, "%.2s in strftime", mark));
    return apply(sql, self, at, TYPE(TYPE_TEXT), arguments);
}

expr *add_interval(context *sql, place at, expr *time, expr *amount, const char *unit)
{
    const function later = {"add_interval", .run = time_later,
                            .detail = part_named(sql, at, unit, SECOND)};
    return apply(sql, &later, at, TYPE(TYPE_TIME),
                 fit_arguments(sql, at, "adding an INTERVAL", "mi", EXPRS(time, amount)));
}

const function DATE_FUNCTIONS[] = {
    {"+", "di", TYPE_DATE, .run = time_later, .detail = DAY},
    {"+", "id", TYPE_DATE, .run = days_from},
    {"-", "dd", TYPE_INT, .run = days_apart},
    {"-", "di", TYPE_DATE, .run = days_earlier},
    {"year", "m", TYPE_INT, .run = time_part_of, .detail = YEAR},
    {"quarter", "m", TYPE_INT, .run = time_part_of, .detail = QUARTER},
    {"month", "m", TYPE_INT, .run = time_part_of, .detail = MONTH},
    {"week", "m", TYPE_INT, .run = time_part_of, .detail = WEEK},
    {"day", "m", TYPE_INT, .run = time_part_of, .detail = DAY},
    {"hour", "m", TYPE_INT, .run = time_part_of, .detail = HOUR},
    {"minute", "m", TYPE_INT, .run = time_part_of, .detail = MINUTE},
    {"second", "m", TYPE_INT, .run = time_part_of, .detail = SECOND},
    {"dayofweek", "m", TYPE_INT, .run = time_part_of, .detail = DAY_OF_WEEK},
    {"isodow", "m", TYPE_INT, .run = time_part_of, .detail = ISO_DAY_OF_WEEK},
    {"dayofyear", "m", TYPE_INT, .run = time_part_of, .detail = DAY_OF_YEAR},
    {"epoch", "m", TYPE_REAL, .run = time_epoch},
    {"to_timestamp", "r", TYPE_TIME, .run = time_of_seconds},
    {"last_day", "m", TYPE_DATE, .run = time_last_day},
    {"make_date", "iii", TYPE_DATE, .run = date_of_parts},
    {"date_part", "tm", TYPE_INT, time_part_of, DAY_OF_YEAR, build_by_part},
    {"date_trunc", "tm", TYPE_TIME, time_truncated, SECOND, build_by_part},
    {"date_diff", "tmm", TYPE_INT, time_difference, SECOND, build_by_part},
    {"strftime", "mt", .run = time_formatted, .build = build_strftime},
    {},
};
