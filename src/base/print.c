#include "base/print.h"

#include "base/bridge/to_chars.h"

#include <stdio.h>

#define TEN_TO_THE_8 100000000U
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The four digits of each value under 10,000, one to a byte, the first in the lowest. */
static uint32_t four_digits[10000];

__attribute__((constructor)) static void fill_four_digits(void)
{
    for (uint32_t value = 1; value < 10000; value++)
        four_digits[value] = four_digits[value / 10] >> 8 | value % 10 << 24;
}

/* The same for the eight digits of a value under 10^8. */
static inline uint64_t spread_digits(uint64_t value)
{
    const uint32_t small = (uint32_t)value;
    return four_digits[small / 10000] | (uint64_t)four_digits[small % 10000] << 32;
}

static inline void put_digits(uint64_t digits, char *text)
{
    digits |= ASCII_ZEROS;
    memcpy(text, &digits, sizeof digits);
}

/* A value under 10^8, without leading zeros. */
static inline size_t print_leading(uint64_t value, char *text)
{
    const uint64_t digits = spread_digits(value);
    const size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    put_digits(digits >> 8 * zeros, text);
    return 8 - zeros;
}

static inline size_t print_unsigned(uint64_t value, char *text)
{
    if (value < TEN_TO_THE_8)
        return print_leading(value, text);
    const uint64_t upper = value / TEN_TO_THE_8;
    size_t size = print_leading(upper < TEN_TO_THE_8 ? upper : upper / TEN_TO_THE_8, text);
    if (upper >= TEN_TO_THE_8) {
        put_digits(spread_digits(upper % TEN_TO_THE_8), text + size);
        size += 8;
    }
    put_digits(spread_digits(value % TEN_TO_THE_8), text + size);
    return size + 8;
}

size_t print_int(int64_t value, char *text)
{
    const size_t sign = value < 0;
    *text = '-';
    return sign + print_unsigned(sign ? -(uint64_t)value : (uint64_t)value, text + sign);
}

/* A point and the digits of so many 10^-8ths, without trailing zeros after the first. */
static inline size_t print_fraction(uint64_t fraction, char *text)
{
    const uint64_t digits = spread_digits(fraction);
    *text = '.';
    put_digits(digits, text + 1);
    return 9 - (size_t)__builtin_clzll(digits | 1) / 8;
}

/*
 * Most reals in data were typed with a few decimals. No two decimals of up to 15 digits read as
 * the same double, so one that reads back is the shortest. Returns 0 for any other value.
 */
static inline size_t print_short_decimal(double magnitude, char *text)
{
    if (magnitude >= 1e7)
        return 0;
    const int64_t scaled = (int64_t)(magnitude * TEN_TO_THE_8 + 0.5);
    if ((double)scaled / TEN_TO_THE_8 != magnitude)
        return 0;
    const size_t size = print_leading((uint64_t)scaled / TEN_TO_THE_8, text);
    return size + print_fraction((uint64_t)scaled % TEN_TO_THE_8, text + size);
}

static inline size_t print_magnitude(double magnitude, char *text)
{
    /* Exponents start where Python's do. */
    const bool plain = (magnitude >= 1e-4 && magnitude < 1e16) || magnitude == 0;
    size_t size = plain ? print_short_decimal(magnitude, text) : 0;
    if (size > 0)
        return size;
    size = shortest_digits(magnitude, !plain, text, RF_PRINT_SIZE - 1);
    if (plain && (double)(int64_t)magnitude == magnitude) {
        text[size++] = '.';
        text[size++] = '0';
    }
    return size;
}

size_t print_real(double value, char *text)
{
    const size_t sign = signbit(value) && !isnan(value);
    *text = '-';
    return sign + print_magnitude(fabs(value), text + sign);
}

static inline int64_t floor_divide(int64_t value, int64_t by)
{
    return value / by - (value % by < 0);
}

/* Writes `mark` and the two digits in the lowest bytes of `digits`. */
static inline void put_marked_pair(char mark, uint64_t digits, char *text)
{
    const uint16_t pair = (uint16_t)(digits | ASCII_ZEROS);
    *text = mark;
    memcpy(text + 1, &pair, sizeof pair);
}

size_t print_date(int64_t microseconds, char *text)
{
    /* Counted in 400-year cycles from 1 March of the year 0, so that leap days end their years. */
    enum { DAYS_TO_1970 = 719468, DAYS_A_CYCLE = 146097 };
    const int64_t days = floor_divide(microseconds, MICROSECONDS_A_DAY) + DAYS_TO_1970;
    const int64_t cycle = floor_divide(days, DAYS_A_CYCLE);
    const uint32_t in_cycle = (uint32_t)(days - cycle * DAYS_A_CYCLE);
    const uint32_t years =
        (in_cycle - in_cycle / 1460 + in_cycle / 36524 - in_cycle / (DAYS_A_CYCLE - 1)) / 365;
    const uint32_t in_year = in_cycle - (365 * years + years / 4 - years / 100);
    const uint32_t from_march = (5 * in_year + 2) / 153;
    const uint32_t day = in_year - (153 * from_march + 2) / 5 + 1;
    const uint32_t month = from_march < 10 ? from_march + 3 : from_march - 9;
    const int year = (int)(400 * cycle + years + (month <= 2));

    if (year < 0 || year > 9999)
        return (size_t)snprintf(text, RF_PRINT_SIZE, "%+05d-%02u-%02u", year, month, day);
    const uint64_t digits = spread_digits((uint64_t)year * 10000 + (uint64_t)month * 100 + day);
    put_digits(digits, text);
    put_marked_pair('-', digits >> 32, text + 4);
    put_marked_pair('-', digits >> 48, text + 7);
    return 10;
}

size_t print_time(int64_t microseconds, char *text)
{
    const int64_t remainder = microseconds % MICROSECONDS_A_DAY;
    const uint64_t in_day = (uint64_t)(remainder < 0 ? remainder + MICROSECONDS_A_DAY : remainder);
    const uint64_t seconds = in_day / 1000000;
    const uint64_t fraction = in_day % 1000000;
    const uint64_t digits =
        spread_digits(seconds / 3600 * 10000 + seconds / 60 % 60 * 100 + seconds % 60);

    size_t size = print_date(microseconds, text);
    put_marked_pair(' ', digits >> 16, text + size);
    put_marked_pair(':', digits >> 32, text + size + 3);
    put_marked_pair(':', digits >> 48, text + size + 6);
    size += 9;
    return fraction > 0 ? size + print_fraction(fraction * 100, text + size) : size;
}
