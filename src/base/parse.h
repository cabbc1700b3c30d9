/* Plain text to values. False if the whole text is not one. None reads past the text's end. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include <rankfold.h>

#define MICROSECONDS_A_SECOND INT64_C(1000000)

bool parse_int(rf_text text, int64_t *value); /* not INT64_MIN, which stands for missing */
bool parse_real(rf_text text, double *value);
bool parse_iso_time(rf_text text, int64_t *microseconds);

/* The same, until one of the texts is no such time. Returns how many were. */
size_t parse_iso_times(const rf_text *texts, size_t count, int64_t *microseconds);

/* "9:05", "09:05:30.25 PM", "09:05:30+02:00": from midnight UTC, so it may be negative. */
bool parse_clock(rf_text text, int64_t *microseconds);

/* The start of a day of the years 0 to 9999. False if there is no such day. */
bool date_to_time(uint32_t year, uint32_t month, uint32_t day, int64_t *microseconds);

/* ---- Taking pieces off the front of a text ---- */

static inline bool is_digit(char byte)
{
    return (uint8_t)(byte - '0') < 10;
}

static inline rf_text text_after(rf_text text, size_t count)
{
    return (rf_text){text.data + count, text.size - count};
}

static inline bool take_byte(rf_text *rest, char byte)
{
    if (rest->size == 0 || rest->data[0] != byte)
        return false;
    *rest = text_after(*rest, 1);
    return true;
}

/* Takes up to `most` digits, at most 9, and returns how many. */
static inline size_t take_digits(rf_text *rest, size_t most, uint32_t *value)
{
    size_t count = 0;
    for (*value = 0; count < most && count < rest->size && is_digit(rest->data[count]); count++)
        *value = *value * 10 + (uint32_t)(rest->data[count] - '0');
    *rest = text_after(*rest, count);
    return count;
}

bool take_word(rf_text *rest, const char *word); /* in any letter case */

#endif
