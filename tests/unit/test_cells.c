/* Numbers and times against the C library. */
#include "base/memory.h"
#include "base/parse.h"
#include "plain_cells.h"
#include "unit.h"

#include <stdio.h>
#include <time.h>

enum { TRIALS = 200000, ROOM = 96 };

START_TEST(fast_and_general_conversions_agree)
{
    static const char bytes[] = "00011223456789012345678.,-e+ N";
    uint64_t seed = 1;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        char text[ROOM];
        const size_t kinds = trial % 2 ? sizeof bytes - 1 : 24;
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = bytes[random_below(&seed, kinds)];
        const rf_text cell = {text + RF_PADDING, random_below(&seed, trial % 3 ? 10 : 28)};
        if (!conversions_agree(cell, trial % 5 ? cpu_widest() : CPU_PORTABLE))
            ck_abort_msg("'%.*s'", (int)cell.size, cell.data);
    }
}
END_TEST

static void check_real(const char *spelling)
{
    const reading how = {.type = RF_REAL, .decimal = '.'};
    char room[ROOM] = {};
    const rf_text cell = {room + RF_PADDING,
                          snprintf(room + RF_PADDING, RF_PADDING, "%s", spelling)};
    double got[1 + PLAIN_LANES] = {};
    plain_column column = {&cell, 1, got, &(uint16_t){}, 0};
    read_plain_cells(&column, &how, cpu_widest());
    if (column.other_count > 0 || got[0] != strtod(spelling, nullptr))
        ck_abort_msg("%s gave %.17g", spelling, got[0]);
}

START_TEST(reals_are_rounded_as_strtod_does)
{
    uint64_t seed = 2;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        char text[ROOM];
        const int whole = (int)random_below(&seed, 22) - 3;
        const double value = ((double)random_next(&seed) / 0x1p63 - 1) * pow(10, whole);
        snprintf(text, sizeof text, "%.*f", (int)random_below(&seed, 19 - whole), value);
        check_real(text);

        /* Halfway between two doubles, or as near to that as 18 digits come. */
        const long double halfway = ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, "%.*Lf", 18 - whole, halfway);
        check_real(text);
    }
    check_real("9007199254740993");
    check_real("9007199254740995");
    check_real("4503599627370496.5");
    check_real("4503599627370497.5");
}
END_TEST

START_TEST(times_are_counted_as_gmtime_does)
{
    uint64_t seed = 3;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const time_t seconds = (time_t)random_below(&seed, 280000000000) - 30000000000;
        char text[ROOM];
        struct tm parts;
        const rf_text cell = {text,
                              strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts))};
        int64_t got = 0;
        if (!parse_iso_time(cell, &got) || got != seconds * MICROSECONDS_A_SECOND)
            ck_abort_msg("%s", text);
    }
}
END_TEST

START_TEST(what_is_not_a_time_is_refused)
{
    static const char *const texts[] = {
        "2020-13-01",          "2020-00-10",          "2020-04-31",  "1900-02-29",
        "2020-01-01 25:00:00", "2020-01-01 10:61:00", "2020-01-01 ", "2020-01-01 10:00:00 x",
        "2020-01/01",          "2020-01-01 13:00 PM"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        int64_t unused = 0;
        ck_assert_msg(!parse_iso_time((rf_text){texts[i], strlen(texts[i])}, &unused), "%s",
                      texts[i]);
    }
}
END_TEST

START_TEST(a_column_of_times_reads_as_its_cells_do)
{
    static const char *const spellings[] = {
        "2020-02-29",          "2020-02-29 23:59:59", "2020-02-29T01:02:03+01:00",
        "2020-02-29 25:00:00", "2020-02-28 00:00:01", "2021-02-29 00:00:01",
        "1920-02-29 00:00:01", "2020-02-2",           ""};
    uint64_t seed = 3;
    for (size_t round = 0; round < 2000; round++) {
        rf_text texts[6];
        int64_t times[COUNT_OF(texts)];
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            const char *const spelling = spellings[random_below(&seed, COUNT_OF(spellings))];
            texts[i] = (rf_text){spelling, strlen(spelling)};
        }
        const size_t parsed = parse_iso_times(texts, COUNT_OF(texts), times);
        size_t count = 0;
        for (int64_t time; count < COUNT_OF(texts) && parse_iso_time(texts[count], &time); count++)
            ck_assert(count < parsed && times[count] == time);
        ck_assert_uint_eq(parsed, count);
    }
}
END_TEST

UNIT_MAIN("cells", a_column_of_times_reads_as_its_cells_do, fast_and_general_conversions_agree,
          reals_are_rounded_as_strtod_does, times_are_counted_as_gmtime_does,
          what_is_not_a_time_is_refused)
