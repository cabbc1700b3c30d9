/* The usual spellings of dates and times. */
#include "input/cells/cells.h"

#include "base/memory.h"
#include "base/parse.h"

#include <time.h>

enum { LONGEST_TIME = 128, FIRST_TWO_DIGIT_YEAR = 69 /* as in strptime */ };

/* One of a date's three parts: digits, or a month's name. */
typedef struct {
    uint32_t value;
    size_t digits;
} date_part;

/* Takes one of `names`, whole or by its first three letters. Counts from 1; 0 is none. */
static uint32_t take_name(rf_text *rest, const char *const *names, uint32_t count)
{
    for (uint32_t i = 0; rest->size >= 3 && i < count; i++) {
        if ((rest->data[0] | 0x20) != names[i][0] || (rest->data[1] | 0x20) != names[i][1] ||
            (rest->data[2] | 0x20) != names[i][2])
            continue;
        if (!take_word(rest, names[i]) && !take_word(rest, "sept"))
            *rest = text_after(*rest, 3);
        return i + 1;
    }
    return 0;
}

static void skip_weekday(rf_text *rest)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    if (take_name(rest, days, COUNT_OF(days)) != 0) {
        take_byte(rest, ',');
        take_byte(rest, ' ');
    }
}

static bool take_part(rf_text *rest, date_part *part)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    part->digits = take_digits(rest, 4, &part->value);
    if (part->digits == 0)
        part->value = take_name(rest, months, COUNT_OF(months));
    return part->digits != 3 && (part->digits > 0 || part->value > 0);
}

/* What stands between two parts: '-', '/', '.', a space for any of " ", ", " and ". ", or 0. */
static char take_joint(rf_text *rest)
{
    const char joint = rest->size > 0 ? rest->data[0] : '\0';
    if (joint != '-' && joint != '/' && joint != '.' && joint != ',' && joint != ' ')
        return 0;
    *rest = text_after(*rest, 1);
    return joint != '-' && joint != '/' && take_byte(rest, ' ') ? ' ' : joint;
}

static bool make_date(date_part year, date_part month, date_part day, int64_t *time)
{
    if (year.digits == 2)
        year.value += year.value < FIRST_TWO_DIGIT_YEAR ? 2000 : 1900;
    return year.digits >= 2 && month.digits <= 2 && day.digits > 0 && day.digits <= 2 &&
           date_to_time(year.value, month.value, day.value, time);
}

/* A date in figures that ends with its year. */
static uint32_t order_date(const date_part parts[3], char joint, const reading *how,
                           const read_options *options, int64_t *time)
{
    const char *const order = options->date_format;
    /* 1.2.10 is a version and 20-10-15 a bank's sort code. Dots go with the day first. */
    if (order == nullptr && parts[2].digits == 2 &&
        (joint == '-' || (joint == '.' && parts[0].digits + parts[1].digits < 4)))
        return 0;
    int64_t day_first = 0;
    int64_t month_first = 0;
    const bool can_be_day = (order == nullptr || strcmp(order, "dmy") == 0) &&
                            make_date(parts[2], parts[1], parts[0], &day_first);
    const bool can_be_month = (order == nullptr ? joint != '.' : strcmp(order, "mdy") == 0) &&
                              make_date(parts[2], parts[0], parts[1], &month_first);
    *time = can_be_day && (how->day_first || !can_be_month) ? day_first : month_first;
    if (can_be_day && can_be_month)
        return SEEN_TIME | (day_first == month_first ? 0 : SEEN_UNSURE_DATE);
    return can_be_day     ? SEEN_TIME | SEEN_DAY_FIRST
           : can_be_month ? SEEN_TIME | SEEN_MONTH_FIRST
                          : 0;
}

static uint32_t take_date(rf_text *rest, const reading *how, const read_options *options,
                          int64_t *time)
{
    date_part parts[3];
    char joints[2];
    skip_weekday(rest);
    for (size_t i = 0; i < 3; i++)
        if (!take_part(rest, &parts[i]) || (i < 2 && (joints[i] = take_joint(rest)) == 0))
            return 0;
    const bool in_figures = parts[0].digits > 0 && parts[1].digits > 0;
    if (in_figures && (joints[0] != joints[1] || joints[0] == ' ' || joints[0] == ','))
        return 0;
    bool valid = false;
    if (parts[0].digits == 4) /* but 2020.1.2 is a version */
        valid = (joints[0] != '.' || parts[1].digits + parts[2].digits == 4) &&
                make_date(parts[0], parts[1], parts[2], time);
    else if (in_figures)
        return order_date(parts, joints[0], how, options, time);
    else if (parts[0].digits == 0)
        valid = make_date(parts[2], parts[0], parts[1], time);
    else
        valid = make_date(parts[2], parts[1], parts[0], time);
    return valid ? SEEN_TIME : 0;
}

static bool read_formatted(rf_text cell, const char *format, int64_t *time)
{
    char text[LONGEST_TIME + 1];
    memcpy(text, cell.data, cell.size);
    text[cell.size] = '\0';
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    if (strptime(text, format, &parts) != text + cell.size ||
        !date_to_time((uint32_t)parts.tm_year + 1900, (uint32_t)parts.tm_mon + 1,
                      (uint32_t)parts.tm_mday, time))
        return false;
    const int64_t seconds = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec;
    *time += (seconds - parts.tm_gmtoff) * MICROSECONDS_A_SECOND;
    return true;
}

uint32_t read_time(rf_text cell, const reading *how, const read_options *options, int64_t *value)
{
    if (cell.size > LONGEST_TIME)
        return 0;
    const char *const format = options->date_format;
    if (format != nullptr && strchr(format, '%') != nullptr && read_formatted(cell, format, value))
        return SEEN_TIME;
    if (parse_iso_time(cell, value))
        return SEEN_TIME;
    const uint32_t seen = take_date(&cell, how, options, value);
    if (seen == 0 || cell.size == 0)
        return seen;
    int64_t of_day = 0;
    if (!take_byte(&cell, 'T') && !take_byte(&cell, ':') && take_joint(&cell) != ' ')
        return 0;
    if (!parse_clock(cell, &of_day))
        return 0;
    *value += of_day;
    return seen;
}
