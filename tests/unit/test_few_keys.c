/* Grouping a batch by key, and surveying a group's reals, in each instruction set. */
#include "unit.h"

#include "base/cpu.h"
#include "reduce/cell_groups.h"
#include "reduce/folds.h"

static cpu_level level_for(size_t round)
{
    return (cpu_level)(round % (cpu_widest() + 1));
}

START_TEST(groups_hold_each_row_once_and_in_order)
{
    static grouping work;
    static uint64_t entries[GROUPED_STATES];
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        const size_t rows = LEAST_ROWS_A_GROUP + random_below(&seed, BATCH_ROWS - 7);
        const size_t keys = 1 + random_below(&seed, MIN(rows / LEAST_ROWS_A_GROUP, 20));
        const key_table table = {.entries = {(char *)entries, sizeof entries}, .count = keys};
        void *states[BATCH_ROWS];
        for (size_t row = 0; row < rows; row++) /* some keys first come late */
            states[row] = entries + random_below(&seed, 1 + row * keys / rows) * 409;
        work.level = level_for(round);
        ck_assert(group_rows(&work, &table, states, rows));

        size_t total = 0;
        for (const row_group *group = work.groups; group < work.groups + work.count; group++) {
            size_t found = 0;
            for (size_t row = 0; row < rows; row++)
                if (states[row] == states[group->rows[0]] && group->rows[found++] != row)
                    ck_abort_msg("round %zu, row %zu", round, row);
            ck_assert_uint_eq(group->count, found);
            total += found;
        }
        ck_assert_uint_eq(total, rows);
    }
}
END_TEST

/* Counts each row of the group, which must be in order, and of one key if `is_one_key`. */
static void mark_rows(row_group group, void *const *states, bool is_one_key, uint8_t *marks)
{
    for (size_t i = 0; i < group.count; i++) {
        if ((i > 0 && group.rows[i] <= group.rows[i - 1]) ||
            (is_one_key && states[group.rows[i]] != states[group.rows[0]]))
            ck_abort_msg("row %u is out of place", group.rows[i]);
        marks[group.rows[i]]++;
    }
}

START_TEST(sorted_or_skewed_rows_are_each_in_a_group_or_the_rest)
{
    static grouping work;
    static uint64_t entries[BATCH_ROWS];
    const key_table many_keys = {.count = 100000};
    size_t grouped[2] = {};
    uint64_t seed = 3;
    for (size_t round = 0; round < 2000; round++) {
        const bool is_sorted = round % 2 == 0;
        const size_t rows = 1 + random_below(&seed, BATCH_ROWS);
        const size_t rarity = 2 + random_below(&seed, 40); /* of a change of key */
        void *states[BATCH_ROWS];
        for (size_t row = 0, key = 0; row < rows; row++) {
            key = random_below(&seed, rarity) == 0 ? row : is_sorted ? key : 0;
            states[row] = entries + key;
        }
        if (!group_rows(&work, &many_keys, states, rows))
            continue;
        grouped[is_sorted]++;
        uint8_t marks[BATCH_ROWS] = {};
        for (size_t i = 0; i < work.count; i++)
            mark_rows(work.groups[i], states, true, marks);
        mark_rows(work.rest, states, false, marks);
        for (size_t row = 0; row < rows; row++)
            if (marks[row] != 1)
                ck_abort_msg("round %zu, row %zu", round, row);
    }
    ck_assert(grouped[false] > 500 && grouped[true] > 500);
}
END_TEST

#ifdef TARGET_AVX512
/* Texts of `size` side by side or, if that is 0, of any short size or missing. */
static void make_cells(uint64_t *seed, size_t size, size_t rows, rf_text *cells, int64_t *keys)
{
    static char bytes[BATCH_ROWS * sizeof(uint64_t) + RF_PADDING];
    const size_t key_count = 1 + random_below(seed, MOST_CELL_GROUPS);
    const size_t place = size > 0 ? random_below(seed, size) : 0; /* where the keys differ */
    for (size_t row = 0, at = 0; row < rows; at += cells[row++].size) {
        const size_t key = random_below(seed, 1 + row * key_count / rows);
        cells[row] = size > 0   ? (rf_text){bytes + at, size}
                     : key == 1 ? RF_MISSING_TEXT
                                : (rf_text){bytes + at, key};
        memset(bytes + at, 0, cells[row].size);
        bytes[at + cells[row].size] = (char)row;
        if (size > 0)
            bytes[at + place] = (char)(key * 36);
        keys[row] = (int64_t)key;
    }
}

static void check_masks(const grouping *work, const int64_t *keys, size_t rows)
{
    int64_t numbers[BATCH_ROWS], gathered[BATCH_ROWS + FOLD_LANES];
    void *states[BATCH_ROWS] = {};
    for (size_t row = 0; row < rows; row++)
        numbers[row] = (int64_t)row;
    for (const row_group *group = work->groups; group < work->groups + work->count; group++) {
        gather_group(*group, &(rf_column){.type = RF_INT, .values = numbers}, gathered);
        set_masked(*group, (void *)group, states);
        size_t found = 0;
        for (size_t row = 0; row < rows; row++)
            if (keys[row] == keys[first_row_of(*group)] &&
                (gathered[found++] != numbers[row] || states[row] != group))
                ck_abort_msg("row %zu of %zu", row, rows);
        ck_assert_uint_eq(group->count, found);
    }
    for (size_t row = 0; row < BATCH_ROWS; row++)
        if ((states[row] != nullptr) != (row < rows))
            ck_abort_msg("the state of row %zu of %zu", row, rows);
}
#endif

START_TEST(cells_are_grouped_with_their_equals_or_not_at_all)
{
#ifdef TARGET_AVX512
    static grouping work;
    work.level = cpu_widest();
    uint64_t seed = 4;
    for (size_t round = 0; round < 2000; round++) {
        const size_t rows = MASK_BITS + random_below(&seed, BATCH_ROWS - MASK_BITS + 1);
        const size_t size = round % 9;
        rf_text cells[BATCH_ROWS];
        int64_t keys[BATCH_ROWS];
        make_cells(&seed, size, rows, cells, keys);
        if (round % 5 == 0) { /* one that is out of line */
            const size_t row = random_below(&seed, rows);
            cells[row] = cells[0];
            keys[row] = keys[0];
        }
        const bool can = work.level == CPU_AVX512;
        const bool grouped = group_cells(&work, &(rf_column){RF_TEXT, 0, cells, true}, rows);
        ck_assert(grouped == (can && size < 8));
        if (grouped)
            check_masks(&work, keys, rows);
        const rf_column ints = {.type = RF_INT, .values = keys};
        ck_assert(group_cells(&work, &ints, rows) == can);
        if (can)
            check_masks(&work, keys, rows);
        for (size_t i = 0; i <= MOST_CELL_GROUPS; i++)
            keys[rows - 1 - i] = (int64_t)i;
        ck_assert(!group_cells(&work, &ints, rows));
    }
#endif
}
END_TEST

static void check_survey(const surveyed_reals *found, const double *values, size_t count)
{
    surveyed_reals expected = {.least = INFINITY, .greatest = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        expected.present += !isnan(values[i]);
        expected.least = fmin(expected.least, values[i]);
        expected.greatest = fmax(expected.greatest, values[i]);
        expected.has_tiny |= values[i] != 0 && fabs(values[i]) < 1e-200;
        expected.may_have_negative_zero |= values[i] == 0 && signbit(values[i]);
        if (found->values[i] != (isnan(values[i]) ? 0 : values[i]))
            ck_abort_msg("value %zu", i);
    }
    ck_assert_uint_eq(found->present, expected.present);
    ck_assert(found->least == expected.least && found->greatest == expected.greatest);
    ck_assert(found->has_tiny == expected.has_tiny);
    ck_assert(found->may_have_negative_zero || !expected.may_have_negative_zero);
}

START_TEST(a_survey_finds_what_a_plain_loop_does)
{
    static const double kinds[] = {NAN,  -NAN,   0.0,     2.5,       -7,
                                   -0.0, 5e-324, -1e-300, -INFINITY, 1e300};
    static folds work;
    static surveyed_reals found;
    uint64_t seed = 2;
    for (size_t round = 0; round < 2000; round++) {
        const size_t count = FOLD_LANES * (1 + random_below(&seed, 4));
        const size_t choices = 1 + random_below(&seed, COUNT_OF(kinds));
        double values[BATCH_ROWS];
        for (size_t i = 0; i < count; i++)
            values[i] = kinds[random_below(&seed, choices)];
        work.level = level_for(round);
        survey_reals(&work, &found, values, count);
        check_survey(&found, values, count);
    }
}
END_TEST

UNIT_MAIN("few keys", groups_hold_each_row_once_and_in_order,
          sorted_or_skewed_rows_are_each_in_a_group_or_the_rest,
          cells_are_grouped_with_their_equals_or_not_at_all, a_survey_finds_what_a_plain_loop_does)
