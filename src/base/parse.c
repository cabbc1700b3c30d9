#include "base/parse.h"

#include "base/bridge/from_chars.h"

#include <stdckdint.h>
#include <strings.h>

enum { DATE_SIZE = 10, CLOCK_SIZE = 8, DAYS_BEFORE_1970 = 719468, DAYS_IN_400_YEARS = 146097 };

bool take_word(rf_text *rest, const char *word)
{
    const size_t size = strlen(word);
    if (rest->size < size || strncasecmp(rest->data, word, size) != 0)
        return false;
    *rest = text_after(*rest, size);
    return true;
}

bool parse_int(rf_text text, int64_t *value)
{
    const bool negative = take_byte(&text, '-');
    if (!negative)
        take_byte(&text, '+');
    int64_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) || ckd_mul(&size, size, 10) ||
            ckd_add(&size, size, text.data[i] - '0'))
            return false;
    *value = negative ? -size : size;
    return text.size > 0;
}

bool parse_real(rf_text text, double *value)
{
    if (text.size > 1 && text.data[1] != '-')
        take_byte(&text, '+');
    return text.size > 0 && real_from_chars(text.data, text.size, value);
}

static inline bool count_days(uint32_t year, uint32_t month, uint32_t day, int64_t *microseconds)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t since_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    if (month - 1 >= 12)
        return false;
    if (day - 1 >= lengths[month - 1] &&
        !(month == 2 && day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)))
        return false;
    /* Years start in March, which puts the leap day last, and 400 early, to stay unsigned. */
    const uint32_t years = year + 400 - (month <= 2);
    const int64_t days =
        years * 365 + years / 4 - years / 100 + years / 400 + since_march[month - 1] + day - 1;
    *microseconds = (days - DAYS_IN_400_YEARS - DAYS_BEFORE_1970) * 86400 * MICROSECONDS_A_SECOND;
    return true;
}

bool date_to_time(uint32_t year, uint32_t month, uint32_t day, int64_t *microseconds)
{
    return year <= 9999 && count_days(year, month, day, microseconds);
}

/* Digits past the sixth are dropped. */
static bool take_fraction(rf_text *rest, int64_t *microseconds)
{
    static const uint32_t scales[] = {0, 100000, 10000, 1000, 100, 10, 1};
    if (!take_byte(rest, '.') && !take_byte(rest, ','))
        return true;
    uint32_t digits = 0;
    const size_t count = take_digits(rest, 6, &digits);
    *microseconds += digits * scales[count];
    take_digits(rest, 9, &digits);
    return count > 0;
}

static bool parse_zone(rf_text text, int64_t *seconds_east)
{
    take_byte(&text, ' ');
    if (take_byte(&text, 'Z') || take_byte(&text, 'z'))
        return text.size == 0;
    if ((take_word(&text, "utc") || take_word(&text, "gmt")) && text.size == 0)
        return true;
    const bool west = take_byte(&text, '-');
    uint32_t hours = 0;
    uint32_t minutes = 0;
    if ((!west && !take_byte(&text, '+')) || take_digits(&text, 2, &hours) == 0)
        return false;
    if ((take_byte(&text, ':') || text.size > 0) && take_digits(&text, 2, &minutes) != 2)
        return false;
    *seconds_east = (west ? -60 : 60) * (int64_t)(hours * 60 + minutes);
    return text.size == 0 && hours < 24 && minutes < 60;
}

static bool take_half_of_day(rf_text *rest, uint32_t *hour)
{
    rf_text after = *rest;
    if (!take_byte(&after, ' '))
        take_word(&after, "\u202f");
    const bool afternoon = take_word(&after, "pm");
    if (!afternoon && !take_word(&after, "am"))
        return true;
    *rest = after;
    const bool valid = *hour <= 12;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    return valid;
}

bool parse_clock(rf_text text, int64_t *microseconds)
{
    uint32_t hour = 0;
    uint32_t minute = 0;
    uint32_t second = 0;
    int64_t fraction = 0;
    int64_t east = 0;
    if (take_digits(&text, 2, &hour) == 0 || !take_byte(&text, ':') ||
        take_digits(&text, 2, &minute) != 2)
        return false;
    if (take_byte(&text, ':') &&
        (take_digits(&text, 2, &second) != 2 || !take_fraction(&text, &fraction)))
        return false;
    if (text.size > 1 && !take_half_of_day(&text, &hour))
        return false;
    if (text.size > 0 && !parse_zone(text, &east))
        return false;
    const uint32_t seconds = (hour * 60 + minute) * 60 + second;
    *microseconds = (seconds - east) * MICROSECONDS_A_SECOND + fraction;
    return minute < 60 && second <= 60 && seconds <= 86400; /* a leap second, or 24:00 */
}

/* Reads eight bytes "12-34-56", with `mark` for the dashes, all at once. */
static inline bool three_pairs(const char *text, char mark, uint32_t pairs[3])
{
    const uint64_t marks = UINT64_C(0x0000010000010000);
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    word ^= UINT64_C(0x3030003030003030) | marks * (uint8_t)mark;
    const uint64_t wrong =
        (word | (word + UINT64_C(0x76767f76767f7676))) & UINT64_C(0x8080808080808080);
    word = word * 10 + (word >> 8);
    for (size_t i = 0; i < 3; i++)
        pairs[i] = (uint8_t)(word >> (24 * i));
    return wrong == 0;
}

static inline bool parse_iso_day(const char *text, int64_t *microseconds)
{
    uint32_t date[3];
    if (!is_digit(text[0]) || !is_digit(text[1]) || !three_pairs(text + 2, '-', date))
        return false;
    const uint32_t century = (uint32_t)((text[0] - '0') * 10 + text[1] - '0');
    return count_days(century * 100 + date[0], date[1], date[2], microseconds);
}

/* Adds whatever follows the date. */
static inline bool add_iso_clock(rf_text text, int64_t *microseconds)
{
    if (text.size == DATE_SIZE)
        return true;
    if (text.data[DATE_SIZE] != ' ' && (text.data[DATE_SIZE] | 0x20) != 't')
        return false;
    const rf_text rest = text_after(text, DATE_SIZE + 1);
    uint32_t clock[3];
    int64_t of_day = 0;
    if (rest.size == CLOCK_SIZE && three_pairs(rest.data, ':', clock) && clock[0] < 24 &&
        clock[1] < 60 && clock[2] < 60)
        of_day = ((clock[0] * 60 + clock[1]) * 60 + clock[2]) * MICROSECONDS_A_SECOND;
    else if (!parse_clock(rest, &of_day))
        return false;
    *microseconds += of_day;
    return true;
}

bool parse_iso_time(rf_text text, int64_t *microseconds)
{
    return text.size >= DATE_SIZE && parse_iso_day(text.data, microseconds) &&
           add_iso_clock(text, microseconds);
}

size_t parse_iso_times(const rf_text *texts, size_t count, int64_t *microseconds)
{
    const char *last_date = nullptr; /* in a log or a series, the next is usually the same */
    int64_t day = 0;
    for (size_t i = 0; i < count; i++) {
        const rf_text text = texts[i];
        if (text.size < DATE_SIZE)
            return i;
        const bool same_day = last_date != nullptr && memcmp(text.data, last_date, DATE_SIZE) == 0;
        if (!same_day && !parse_iso_day(text.data, &day))
            return i;
        last_date = text.data;
        int64_t time = day;
        if (!add_iso_clock(text, &time))
            return i;
        microseconds[i] = time;
    }
    return count;
}
