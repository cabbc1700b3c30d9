/* The rows of each kind of table, shaped like the public data sets that they stand for. */
#include "generate.h"

#include <math.h>
#include <string.h>
#include <time.h>

static void cell_numbered(const char *column, const char *prefix, int64_t number, int width)
{
    char text[128];
    put_digits(stpcpy(text, prefix), number, width);
    cell_text(column, text);
}

static void cell_time(const char *column, time_t seconds)
{
    char text[32];
    struct tm parts;
    strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &parts));
    cell_text(column, text);
}

/* A whole number as pandas writes it in a column that has gaps. */
static void cell_gappy(const char *column, int64_t value, bool present)
{
    if (present)
        cell_decimal(column, 10 * value, 1);
    else
        cell_missing(column);
}

static int64_t clock_time(int64_t minutes)
{
    return minutes / 60 % 24 * 100 + minutes % 60;
}

/* US on-time records. */
static void flights(int64_t row)
{
    static const char *const carriers[] = {"AA", "CO", "DL", "HP", "NW", "TW", "UA", "US"};
    static const char *const origins[] = {"EWR", "EWR", "EWR", "JFK", "JFK", "LGA", "LGA", "LGA"};
    static const char *const ends[] = {"ATL", "BOS", "CLT", "DCA", "DEN", "DFW", "DTW", "IAH",
                                       "LAX", "MCO", "MIA", "MSP", "ORD", "PIT", "SFO", "STL"};
    const int64_t month = row * 120 / given.rows, planned = 360 + 5 * random_below(190);
    const int64_t miles = 180 + random_zipf(8) * 300 + random_below(300), length = 45 + miles / 8;
    const double lateness = random_below(4) == 0 ? 45 : 4;
    const int64_t late = (int64_t)(-lateness * log(1 - random_fraction())) - 5;
    const int64_t lost = random_below(25) + random_below(25) - 26;
    const int64_t taxi_in = 2 + random_below(9), taxi_out = 8 + random_below(20);
    const bool flew = random_below(40) != 0, is_detailed = month >= 48;

    cell_int("Year", 1990 + month / 12);
    cell_int("Month", 1 + month % 12);
    cell_int("DayofMonth", 1 + row % 28);
    cell_int("DayOfWeek", 1 + row % 7);
    cell_gappy("DepTime", clock_time(planned + late), flew);
    cell_int("CRSDepTime", clock_time(planned));
    cell_gappy("ArrTime", clock_time(planned + late + length + lost), flew);
    cell_int("CRSArrTime", clock_time(planned + length));
    cell_text("UniqueCarrier", PICK(carriers));
    cell_int("FlightNum", 1 + random_below(2000));
    if (is_detailed || row % 64 == 0)
        cell_numbered("TailNum", "N", 10000 + random_below(3000), 5);
    else
        cell_missing("TailNum");
    cell_gappy("ActualElapsedTime", length + lost, flew);
    cell_int("CRSElapsedTime", length);
    cell_gappy("AirTime", length + lost - taxi_in - taxi_out,
               flew && (is_detailed || row % 64 == 0));
    cell_gappy("ArrDelay", late + lost, flew);
    cell_gappy("DepDelay", late, flew);
    cell_text("Origin", PICK(origins));
    cell_text("Dest", PICK(ends));
    cell_gappy("Distance", miles, true);
    cell_gappy("TaxiIn", taxi_in, is_detailed || row % 64 == 0);
    cell_gappy("TaxiOut", taxi_out, is_detailed || row % 64 == 0);
    cell_int("Cancelled", !flew);
    cell_int("Diverted", 0);
}

/* Dask's demonstration time series. */
static void timeseries(int64_t row)
{
    static const char *const names[] = {
        "Alice", "Bob",   "Charlie", "Dan",     "Edith",   "Frank",  "George",   "Hannah", "Ingrid",
        "Jerry", "Kevin", "Laura",   "Michael", "Norbert", "Oliver", "Patricia", "Quinn",  "Ray",
        "Sarah", "Tim",   "Ursula",  "Victor",  "Wendy",   "Xavier", "Yvonne",   "Zelda"};
    const int64_t one = 100000000000000000, year_2000 = 946684800;
    cell_time("timestamp", year_2000 + row);
    cell_text("name", PICK(names));
    cell_int("id", 900 + random_below(100) + random_below(100));
    cell_decimal("x", random_below(2 * one) - one, 17);
    cell_decimal("y", random_below(2 * one) - one, 17);
}

static int64_t main_key(int64_t row)
{
    if (given.sorted)
        return row * given.keys / given.rows;
    return given.skewed && random_below(10) != 0 ? 0 : random_below(given.keys);
}

/* The group-by table of db-benchmark, with 100 small groups. */
static void groupby(int64_t row)
{
    static const char *const places[] = {"Zürich ", "São Paulo ", "Москва ", "東京 ", "Αθήνα "};
    const int64_t key = main_key(row);
    const char *prefix = given.foreign ? places[(size_t)key % COUNT_OF(places)] : "id";
    if (given.long_keys)
        prefix = "/archive/observatory/instrument/calibrated/level-2/exposure-";
    cell_numbered("id1", "id", 1 + random_below(100), 3);
    cell_numbered("id2", "id", 1 + random_below(100), 3);
    cell_numbered("id3", prefix, 1 + key, 10);
    cell_int("id4", 1 + random_below(100));
    cell_int("id5", 1 + random_below(100));
    cell_int("id6", 1 + random_below(given.keys));
    cell_int("v1", 1 + random_below(5));
    cell_int("v2", 1 + random_below(15));
    cell_decimal("v3", random_below(100000000), 6);
}

/* 22 characters that look random, and depend on the number alone. */
static void cell_id(const char *column, uint64_t number)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    char text[23] = {};
    for (size_t i = 0; i + 1 < sizeof text; i++) {
        number = (number ^ number >> 29) * 0xd1342543de82ef95U + 1;
        text[i] = alphabet[number >> 58];
    }
    cell_text(column, text);
}

/* Yelp's reviews: long text with commas, quotes and line breaks. */
static void reviews(int64_t row)
{
    static const int64_t stars[] = {1, 1, 2, 3, 4, 4, 4, 5, 5, 5, 5, 5, 5};
    const int64_t year_2010 = 1262304000, decade = 315532800, vocabulary_size = 50000;
    char text[1 << 15], *end = text;
    for (int64_t left = 2 + random_zipf(30); left > 0; left--) {
        end = put_sentence(end, vocabulary_size, 5 + random_below(16));
        if (left > 1 && random_below(5) == 0)
            end = stpcpy(end - 1, "\n\n");
    }
    end[-1] = '\0';
    cell_id("review_id", (uint64_t)row << 2);
    cell_id("user_id", (uint64_t)random_below(given.rows / 4 + 1) << 2 | 1);
    cell_id("business_id", (uint64_t)main_key(row) << 2 | 2);
    cell_decimal("stars", 10 * PICK(stars), 1);
    cell_int("useful", random_zipf(12));
    cell_int("funny", random_zipf(4));
    cell_int("cool", random_zipf(5));
    cell_text("text", text);
    cell_time("date", year_2010 + random_below(decade));
}

/* 500 columns: a key, then readings and counts in turn. */
static void wide(int64_t row)
{
    static char names[500][8];
    cell_numbered("site", "site", main_key(row), 3);
    for (int64_t i = 1; i < (int64_t)COUNT_OF(names); i++) {
        if (row == 0)
            put_digits(stpcpy(names[i], "m"), i, 3);
        if (i % 2 == 0)
            cell_decimal(names[i], random_below(20000) - 10000, 2);
        else
            cell_int(names[i], random_below(1000));
    }
}

/* One side of a join: each id from 1 to the row count once, in an order that the seed picks. */
static void keyed(int64_t row)
{
    static const int64_t primes[] = {2654435761, 2246822519};
    cell_int("id", 1 + row * primes[given.seed % 2] % given.rows);
    cell_numbered("region", "region", random_below(1000), 3);
    cell_decimal("amount", random_below(1000000), 2);
}

const table_kind table_kinds[] = {{"flights", flights},
                                  {"timeseries", timeseries},
                                  {"groupby", groupby},
                                  {"reviews", reviews},
                                  {"wide", wide},
                                  {"keyed", keyed},
                                  {}};
