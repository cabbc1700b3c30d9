#include "base/print.h"

#include "base/bridge/to_chars.h"

#include <stdio.h>

#define TEN_TO_THE_8 100000000U
#define ASCII_ZEROS UINT64_C(0x3030303030303030)
#define HIDDEN_BIT (UINT64_C(1) << 52)
enum { MOST_PLACES = 20 };

/* The four digits of each value under 10,000, one to a byte, the first in the lowest. */
static uint32_t four_digits[10000];
static uint64_t powers_of_five[MOST_PLACES + 1] = {1};

__attribute__((constructor)) static void fill_tables(void)
{
    for (size_t power = 1; power <= MOST_PLACES; power++)
        powers_of_five[power] = 5 * powers_of_five[power - 1];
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

/* A point and `places` decimals, up to 20, without trailing zeros after the first. */
static inline size_t print_fraction(uint64_t fraction, size_t places, char *text)
{
    const uint64_t upper = fraction / TEN_TO_THE_8;
    const uint64_t first = four_digits[upper / TEN_TO_THE_8];
    const uint64_t middle = spread_digits(upper % TEN_TO_THE_8);
    const uint64_t last = spread_digits(fraction % TEN_TO_THE_8);
    char digits[2 * MOST_PLACES] = {};
    put_digits(first, digits);
    put_digits(middle, digits + 4);
    put_digits(last, digits + 12);
    text[0] = '.';
    memcpy(text + 1, digits + MOST_PLACES - places, MOST_PLACES);
    if (fraction == 0) {
        text[1] = '0';
        return 2;
    }
    const int zero_bits = last     ? __builtin_clzll(last)
                          : middle ? 64 + __builtin_clzll(middle)
                                   : 96 + __builtin_clzll(first);
    return 1 + places - (size_t)zero_bits / 8;
}

/*
 * From 10^-4 to 2^53, where nearly all data lies, the shortest decimal takes only exact 128-bit
 * products, and half the library's time. The value is scaled by the power of ten that leaves 1 to
 * 10 between neighbouring doubles. Of the integers that then read back, at most one ends in 0 and
 * is the shortest; failing that, the nearest is.
 */
static inline size_t print_ordinary(double magnitude, char *text)
{
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    const uint64_t mantissa = (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
    const uint64_t halvings = 1075 - (bits >> 52);
    const uint64_t places = (halvings * 78913 + (1 << 18) - 1) >> 18; /* log10(2), rounded up */
    const uint64_t half_gap = powers_of_five[places];
    const unsigned shift = (halvings - places + 1) & 63;

    const __uint128_t scaled = (__uint128_t)(2 * mantissa) * half_gap;
    const uint64_t below = (uint64_t)((scaled - half_gap) >> shift);
    const uint64_t round = (uint64_t)((scaled + half_gap) >> shift) / 10 * 10;
    const uint64_t odd = (uint64_t)(scaled >> shift) & 1; /* a tie goes to the even one */
    const uint64_t nearest = (uint64_t)((scaled + ((UINT64_C(1) << shift) / 2 - 1 + odd)) >> shift);
    const uint64_t decimal = round > below ? round : nearest;

    const uint64_t whole = (uint64_t)(int64_t)magnitude;
    const size_t size = print_unsigned(whole, text);
    return size + print_fraction(decimal - whole * (half_gap << places), places, text + size);
}

/* Exponents start where Python's do. */
static inline size_t print_magnitude(double magnitude, char *text)
{
    if (magnitude >= 1e-4 && magnitude < 0x1p53)
        return print_ordinary(magnitude, text);
    if (magnitude != 0 && !(magnitude >= 1 && magnitude < 1e16))
        return shortest_scientific(magnitude, text, RF_PRINT_SIZE - 1);
    const size_t size = print_unsigned((uint64_t)magnitude, text);
    return size + print_fraction(0, 1, text + size);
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
    if (fraction == 0)
        return size;
    const uint64_t decimals = spread_digits(fraction * 100);
    text[size] = '.';
    put_digits(decimals, text + size + 1);
    return size + 9 - (size_t)__builtin_clzll(decimals) / 8;
}
