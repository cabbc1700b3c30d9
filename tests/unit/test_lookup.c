/* Lookups by an int, which has an index of its own, and by the same key as a real. */
#include "unit.h"

#include "reduce/lookup.h"

enum { MOST_ROWS = 2500 };

typedef struct {
    size_t rows;
    int64_t ints[MOST_ROWS];
    double reals[MOST_ROWS];
} keys;

static void make_keys(keys *made, uint64_t *seed, uint64_t range, int64_t stride)
{
    made->rows = random_below(seed, 1 + random_below(seed, MOST_ROWS));
    for (size_t row = 0; row < made->rows; row++) {
        const bool missing = random_below(seed, 20) == 0;
        const int64_t key = ((int64_t)random_below(seed, range) - 3) * stride;
        made->ints[row] = missing ? RF_MISSING_INT : key;
        made->reals[row] = missing ? RF_MISSING_REAL : (double)key;
    }
}

static rf_column column_of(const keys *held, rf_type type)
{
    return (rf_column){.type = type,
                       .values = type == RF_INT ? (void *)held->ints : (void *)held->reals};
}

static void check_lookup(const keys *indexed, const keys *sought, rf_type type)
{
    const rf_column columns[] = {column_of(indexed, type), column_of(sought, type)};
    rf_lookup *const lookup = lookup_create(&(rf_batch){indexed->rows, 1, &columns[0]}, 1);
    const uint32_t *const chain = rf_lookup_chain(lookup);
    uint32_t firsts[MOST_ROWS];
    ck_assert(lookup_find(lookup, &(rf_batch){sought->rows, 1, &columns[1]}, firsts));
    for (size_t i = 0; i < sought->rows; i++) {
        uint32_t match = firsts[i];
        for (size_t row = 0; row < indexed->rows && !rf_missing(sought->ints[i]); row++) {
            if (indexed->ints[row] != sought->ints[i])
                continue;
            if (match != row)
                ck_abort_msg("key %zu does not find row %zu", i, row);
            match = chain != nullptr ? chain[row] : RF_NO_ROW;
        }
        if (match != RF_NO_ROW)
            ck_abort_msg("key %zu finds row %u", i, match);
    }
    lookup_destroy(lookup);
}

START_TEST(a_key_finds_each_of_its_rows_in_order)
{
    static keys indexed, sought;
    uint64_t seed = 1;
    for (size_t round = 0; round < 200; round++) {
        const uint64_t range = UINT64_C(1) << round % 20;
        const int64_t stride = round % 3 == 0 ? 1 : INT64_C(1) << random_below(&seed, 40);
        make_keys(&indexed, &seed, range, stride);
        make_keys(&sought, &seed, range, stride);
        check_lookup(&indexed, &sought, RF_INT);
        check_lookup(&indexed, &sought, RF_REAL);
    }
}
END_TEST

START_TEST(keys_at_the_ends_of_the_range_do_not_wrap)
{
    static const keys sought = {
        5, {INT64_MAX, RF_MISSING_INT, INT64_MIN + 1, INT64_MAX - 1, 0}, {}};
    static const keys cases[] = {{3, {INT64_MAX - 1, RF_MISSING_INT, INT64_MAX}, {}},
                                 {2, {INT64_MIN + 1, RF_MISSING_INT}, {}},
                                 {2, {INT64_MIN + 1, INT64_MAX}, {}},
                                 {1, {RF_MISSING_INT}, {}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_lookup(&cases[i], &sought, RF_INT);
}
END_TEST

UNIT_MAIN("lookups", a_key_finds_each_of_its_rows_in_order,
          keys_at_the_ends_of_the_range_do_not_wrap)
