#include "base/print.h"
#include "unit.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define PRINTED(print, value) (text[print(value, text)] = '\0', text)

static char text[RF_PRINT_SIZE + 1];

START_TEST(ints_match_printf)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        const int64_t value = i == 0 ? INT64_MIN : (int64_t)random_next(&seed) >> (i % 64);
        char expected[RF_PRINT_SIZE];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        if (strcmp(PRINTED(print_int, value), expected) != 0)
            ck_abort_msg("%s, not %s", text, expected);
    }
}
END_TEST

START_TEST(reals_are_spelled_as_python_does)
{
    ck_assert_str_eq(PRINTED(print_real, 3), "3.0");
    ck_assert_str_eq(PRINTED(print_real, -0.0), "-0.0");
    ck_assert_str_eq(PRINTED(print_real, 0.1 + 0.2), "0.30000000000000004");
    ck_assert_str_eq(PRINTED(print_real, 0.0001), "0.0001");
    ck_assert_str_eq(PRINTED(print_real, 0.00001), "1e-05");
    ck_assert_str_eq(PRINTED(print_real, 1e15), "1000000000000000.0");
    ck_assert_str_eq(PRINTED(print_real, 1e16), "1e+16");
    ck_assert_str_eq(PRINTED(print_real, -DBL_MAX), "-1.7976931348623157e+308");
    ck_assert_str_eq(PRINTED(print_real, -INFINITY), "-inf");
}
END_TEST

static int significant_digits(const char *number)
{
    int digits = 0;
    int through_last = 0;
    for (const char *next = number; *next != '\0' && *next != 'e'; next++) {
        digits += (*next > '0' && *next <= '9') || (*next == '0' && digits > 0);
        through_last = *next > '0' && *next <= '9' ? digits : through_last;
    }
    return through_last;
}

START_TEST(reals_read_back_and_are_shortest)
{
    uint64_t seed = 2;
    for (int i = 0; i < 200000; i++) {
        const uint64_t bits = random_next(&seed);
        double value = (double)(bits >> (10 + i % 53)) / pow(10, (double)random_below(&seed, 12));
        if (i % 4 == 0)
            memcpy(&value, &bits, sizeof value);
        else if (i % 4 == 1)
            value = ldexp((double)(bits >> 11 >> i % 53 | 1), (int)random_below(&seed, 80) - 70);
        if (isnan(value))
            continue;
        const int digits = significant_digits(PRINTED(print_real, value));
        char shorter[512];
        snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
        if (strtod(text, nullptr) != value || (digits > 1 && strtod(shorter, nullptr) == value))
            ck_abort_msg("%a is printed as %s", value, text);
    }
}
END_TEST

START_TEST(times_match_gmtime)
{
    uint64_t seed = 3;
    for (int i = 0; i < 100000; i++) {
        const time_t seconds = (time_t)random_below(&seed, 280000000000) - 30000000000;
        struct tm parts;
        char expected[RF_PRINT_SIZE];
        strftime(expected, sizeof expected, "%Y-%m-%d %H:%M:%S", gmtime_r(&seconds, &parts));
        if (strcmp(PRINTED(print_time, seconds * 1000000), expected) != 0)
            ck_abort_msg("%s, not %s", text, expected);
    }
    ck_assert_str_eq(PRINTED(print_time, -1), "1969-12-31 23:59:59.999999");
    ck_assert_str_eq(PRINTED(print_time, 50000), "1970-01-01 00:00:00.05");
    ck_assert_str_eq(PRINTED(print_time, INT64_MAX), "+294247-01-10 04:00:54.775807");
    ck_assert_str_eq(PRINTED(print_date, -719162 * MICROSECONDS_A_DAY), "0001-01-01");
}
END_TEST

UNIT_MAIN("print", ints_match_printf, reals_are_spelled_as_python_does,
          reals_read_back_and_are_shortest, times_match_gmtime)
