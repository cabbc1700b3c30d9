/* Key encoding, sorting, and runs that are merged, split, streamed and spilled. */
#include "unit.h"

#include "base/error.h"
#include "reduce/exact.h"
#include "reduce/recent_keys.h"
#include "store/budget.h"
#include "store/run_stream.h"
#include "store/share.h"

#include <float.h>

static const rf_field fields[] = {{"t", RF_TEXT, 0}, {"n", RF_INT, 0}, {"x", RF_REAL, 0}};
static const rf_schema schema = {COUNT_OF(fields), fields};

static void add_random_rows(batch_builder *rows, size_t count, uint64_t *seed)
{
    static const char alphabet[] = {0, 1, 2, 'a', (char)0xFD, (char)0xFE, (char)0xFF};
    static const double reals[] = {NAN, -INFINITY, -1.5, -0.0, 0.0, 5e-324, 2, INFINITY};
    for (size_t row = 0; row < count; row++) {
        char text[40];
        const size_t size =
            random_below(seed, 2) ? random_below(seed, 3) : random_below(seed, sizeof text);
        const bool plain = random_below(seed, 2);
        for (size_t i = 0; i < size; i++)
            text[i] = plain && i + 1 < size ? 'a' : alphabet[random_below(seed, sizeof alphabet)];
        const int64_t number = (int64_t)random_next(seed) >> random_below(seed, 64);
        builder_add_row(rows,
                        (const rf_value[]){rf_text_(random_below(seed, 9) ? (rf_text){text, size}
                                                                          : RF_MISSING_TEXT),
                                           rf_int_(random_below(seed, 9) ? number : RF_MISSING_INT),
                                           rf_real_(reals[random_below(seed, COUNT_OF(reals))])});
    }
}

static int sign(double difference)
{
    return (difference > 0) - (difference < 0);
}

static bool is_missing(rf_value value)
{
    return value.type == RF_TEXT   ? rf_missing(value.text)
           : value.type == RF_REAL ? rf_missing(value.real)
                                   : rf_missing(value.integer);
}

static int compare_values(rf_value a, rf_value b, key_part part)
{
    if (is_missing(a) || is_missing(b))
        return (is_missing(a) - is_missing(b)) * (part.missing_first ? -1 : 1);
    int order = a.type == RF_REAL ? (a.real > b.real) - (a.real < b.real)
                                  : (a.integer > b.integer) - (a.integer < b.integer);
    if (a.type == RF_TEXT) {
        order = sign(memcmp(a.text.data, b.text.data, MIN(a.text.size, b.text.size)));
        order = order != 0 ? order : sign((double)a.text.size - (double)b.text.size);
    }
    return part.descending ? -order : order;
}

static void assert_same_rows(const rf_batch *a, const rf_batch *b)
{
    ck_assert_uint_eq(a->rows, b->rows);
    for (size_t i = 0; i < a->column_count; i++)
        for (size_t row = 0; row < a->rows; row++)
            if (compare_values(column_value(&a->columns[i], row), column_value(&b->columns[i], row),
                               (key_part){}) != 0)
                ck_abort_msg("row %zu differs in column %zu", row, i);
}

START_TEST(keys_compare_as_their_values_do)
{
    uint64_t seed = 1;
    batch_builder rows;
    key_list keys = {};
    builder_init(&rows, schema);
    add_random_rows(&rows, 150, &seed);
    for (int trial = 0; trial < 60; trial++) {
        key_part parts[3];
        const size_t count = 1 + random_below(&seed, COUNT_OF(parts));
        for (size_t i = 0; i < count; i++)
            parts[i] = (key_part){random_below(&seed, 3), random_below(&seed, 3) == 0,
                                  random_below(&seed, 3) == 0};
        keys_encode(&keys, builder_batch(&rows), parts, count, nullptr);
        for (size_t a = 0; a < rows.rows; a++) {
            for (size_t b = 0; b < rows.rows; b++) {
                int order = 0;
                for (const key_part *part = parts; part < parts + count && order == 0; part++)
                    order = compare_values(column_value(&rows.columns[part->column], a),
                                           column_value(&rows.columns[part->column], b), *part);
                if (key_compare(keys.keys[a], keys.keys[b]) != order)
                    ck_abort_msg("trial %d: rows %zu and %zu", trial, a, b);
            }
        }
    }
    keys_free(&keys);
    builder_free(&rows);
}
END_TEST

START_TEST(rows_come_back_from_keys_and_from_packed_batches)
{
    uint64_t seed = 2;
    for (size_t count = 1; count < 2000; count *= 3) {
        batch_builder rows;
        batch_builder decoded;
        key_list keys = {};
        builder_init(&rows, schema);
        builder_init(&decoded, schema);
        add_random_rows(&rows, count, &seed);
        keys_encode(&keys, builder_batch(&rows),
                    (const key_part[]){{.column = 0}, {.column = 1}, {.column = 2}}, 3, nullptr);
        builder_reserve(&decoded, count);
        for (const rf_text *key = keys.keys; key < keys.keys + count; key++) {
            ck_assert_ptr_eq(key_get_row(key->data, &decoded, 0, 3, decoded.rows++),
                             key->data + key->size);
            ck_assert_ptr_eq(key_skip(key->data, fields, 3), key->data + key->size);
        }
        assert_same_rows(builder_batch(&rows), builder_batch(&decoded));

        share kept = {};
        share_cursor cursor;
        share_add(&kept, builder_batch(&rows));
        ck_assert_uint_eq(kept.bytes, batch_bytes(builder_batch(&rows)));
        share_open(&cursor, &kept, schema, nullptr);
        assert_same_rows(builder_batch(&rows), share_next(&cursor));
        share_close(&cursor);
        share_free(&kept);
        keys_free(&keys);
        builder_free(&rows);
        builder_free(&decoded);
    }
}
END_TEST

START_TEST(sorted_rows_carry_their_values_unchanged)
{
    static const int64_t ints[] = {RF_MISSING_INT + 1, INT64_MAX, -128, 127, 0};
    static char text[600] = "\xff\xfe";
    uint64_t seed = 6;
    arena pool = {};
    batch_builder rows, decoded;
    builder_init(&rows, schema);
    builder_init(&decoded, schema);
    add_random_rows(&rows, 500, &seed);
    for (size_t size = 250; size < 260; size++)
        builder_add_row(&rows, (const rf_value[]){rf_text_((rf_text){text, size}),
                                                  rf_int_(ints[size % 5]), rf_real_(-0.0)});
    const row_layout layout = row_layout_of(schema, &pool);
    builder_reserve(&decoded, rows.rows);
    for (size_t row = 0; row < rows.rows; row++) {
        char bytes[sizeof text], *const end = row_put(bytes, &layout, rows.columns, row);
        memset(end, 1, RF_PADDING);
        row_get(bytes, &layout, &decoded, 0, decoded.rows++);
    }
    assert_same_rows(builder_batch(&rows), builder_batch(&decoded));
    ck_assert_mem_eq(rows.columns[2].values, decoded.columns[2].values, rows.rows * sizeof(double));
    builder_free(&rows);
    builder_free(&decoded);
    arena_free(&pool);
}
END_TEST

static void add_counts(const void *, void *into, const void *other)
{
    *(uint64_t *)into += *(const uint64_t *)other;
}

static const merge_rule counting = {.combine = add_counts};

static void count_random_rows(run_set *into, size_t count, bool appending, uint64_t *seed)
{
    key_table table = {.state_size = sizeof(uint64_t), .appending = appending};
    batch_builder rows;
    key_list keys = {};
    void **const states = xcalloc(count, sizeof *states);
    builder_init(&rows, schema);
    add_random_rows(&rows, count, seed);
    keys_encode(&keys, builder_batch(&rows), (const key_part[]){{.column = 0}, {.column = 2}}, 2,
                nullptr);
    key_table_find(&table, &keys, states);
    for (size_t i = 0; i < count; i++)
        ++*(uint64_t *)states[i];
    run sorted = {};
    key_table_drain(&table, counting, 0, &sorted, nullptr);
    run_set_add(into, &sorted);
    key_table_free(&table);
    keys_free(&keys);
    builder_free(&rows);
    free(states);
}

static void stream_in_odd_pieces(run *part, run_set *into, uint64_t *seed)
{
    run_packer packer = {.runs = part, .count = 1, .consume = true};
    run_unpacker stream = {.into = into};
    char piece[5000];
    for (size_t size = 1; size > 0;) {
        size = run_pack(&packer, piece,
                        1 + random_below(seed, random_below(seed, 2) ? 9 : sizeof piece));
        run_unpack(&stream, piece, size);
    }
    run_free(part);
}

START_TEST(runs_keep_every_record_when_split_streamed_spilled_and_merged)
{
    enum { RUNS = 12, ROWS = 20000, PARTS = 3 };
    static const char first[RF_PADDING] = "a";
    static const char second[RF_PADDING] = "aaaaaaaaaaaaaaaaaaaab";
    const rf_text splitters[] = {{first, strlen(first)}, {second, strlen(second)}};
    uint64_t seed = 3;
    budget_set(LEAST_BUDGET);
    run_set made = {};
    run_set arrived[PARTS] = {{}};
    for (size_t i = 0; i < RUNS; i++) {
        run parts[PARTS] = {{}};
        count_random_rows(&made, ROWS, i % 2, &seed);
        run_split(&made.runs[i], splitters, COUNT_OF(splitters), parts);
        for (size_t part = 0; part < PARTS; part++)
            stream_in_odd_pieces(&parts[part], &arrived[part], &seed);
    }
    ck_assert_uint_gt(scratch_bytes_written(), 0);

    uint64_t total = 0;
    buffer last = {};
    for (size_t part = 0; part < PARTS; part++) {
        merger *const merge = merge_create(&arrived[part], counting);
        for (const record *item = nullptr; (item = merge_next(merge)) != nullptr;) {
            const bool placed = (part == 0 || key_compare(item->key, splitters[part - 1]) >= 0) &&
                                (part == PARTS - 1 || key_compare(item->key, splitters[part]) < 0);
            if (!placed || key_compare((rf_text){last.data, last.size}, item->key) >= 0)
                ck_abort_msg("a key of part %zu is out of place", part);
            memcpy(buffer_resize(&last, item->key.size), item->key.data, item->key.size);
            total += *(const uint64_t *)item->value.data;
        }
        merge_destroy(merge);
    }
    ck_assert_uint_eq(total, (uint64_t)RUNS * ROWS);
    ck_assert(!failed());
    buffer_free(&last);
    run_set_free(&made);
    scratch_close();
}
END_TEST

static double sum_of(const double *values, size_t count)
{
    rf_sum halves[2] = {{{}}};
    for (size_t i = 0; i < count; i++)
        rf_sum_add(&halves[i % 2], values[i]);
    rf_sum_merge(&halves[0], &halves[1]);
    return rf_sum_value(&halves[0]);
}

#define SUM(...)                                                                                   \
    sum_of((const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

START_TEST(an_exact_sum_rounds_once)
{
    ck_assert(SUM(1e300, 5e-324, -1e300) == 5e-324);
    ck_assert(SUM(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX);
    ck_assert(SUM(DBL_MAX, DBL_MAX) == INFINITY);
    ck_assert(SUM(1, 0x1p-53) == 1);                      /* a tie goes to even */
    ck_assert(SUM(1, 0x1p-53, 0x1p-1000) == 1 + 0x1p-52); /* and anything breaks it */
    ck_assert(SUM(-1, NAN, -INFINITY) == -INFINITY);
    ck_assert(isnan(SUM(INFINITY, -INFINITY)));

    /* The processor rounds a single sum or quotient correctly too. */
    uint64_t seed = 4;
    for (int trial = 0; trial < 100000; trial++) {
        const double a =
            ldexp((double)(int64_t)random_next(&seed), (int)random_below(&seed, 200) - 150);
        const double b =
            ldexp((double)(int64_t)random_next(&seed), (int)random_below(&seed, 200) - 150);
        const uint64_t above = random_next(&seed) >> (11 + random_below(&seed, 53));
        const uint64_t below = 1 + (random_next(&seed) >> (11 + random_below(&seed, 53)));
        wide number;
        wide_from_limbs(&number, &above, 1, 0);
        if (SUM(a, b) != a + b ||
            scaled_value(wide_ratio(&number, below, 1)) != (double)above / (double)below)
            ck_abort_msg("trial %d", trial);
    }
}
END_TEST

/* Among so many, a few dozen pairs share all 32 bits of a slot's hash. */
START_TEST(keys_with_one_hash_stay_apart)
{
    enum { KEYS = 1 << 19 };
    key_table table = {.state_size = sizeof(uint64_t)};
    key_list keys = {};
    int64_t numbers[BATCH_ROWS];
    void *states[BATCH_ROWS];
    const rf_column column = {.type = RF_INT, .values = numbers};
    for (int64_t pass = 0; pass < 2; pass++) {
        uint64_t seed = 11;
        for (size_t done = 0; done < KEYS; done += BATCH_ROWS) {
            for (size_t row = 0; row < BATCH_ROWS; row++)
                numbers[row] = (int64_t)random_next(&seed);
            keys_encode(&keys, &(rf_batch){BATCH_ROWS, 1, &column}, &(key_part){}, 1, nullptr);
            key_table_find(&table, &keys, states);
            for (size_t row = 0; row < BATCH_ROWS; row++) {
                if (*(int64_t *)states[row] != pass * numbers[row])
                    ck_abort_msg("key %zu has another's state", done + row);
                *(int64_t *)states[row] = numbers[row];
            }
        }
        ck_assert_uint_eq(table.count, KEYS);
    }
    key_table_free(&table);
    keys_free(&keys);
}
END_TEST

START_TEST(recent_keys_are_what_a_search_finds)
{
    uint64_t seed = 5;
    batch_builder few, rows;
    builder_init(&few, schema);
    builder_init(&rows, schema);
    add_random_rows(&few, 60, &seed);
    size_t helped = 0;
    for (size_t i = 0; i < schema.count; i++) {
        key_table table = {.state_size = 200 * sizeof(uint64_t)};
        recent_keys recent = {};
        key_list encoded = {};
        void *cached[BATCH_ROWS], *searched[BATCH_ROWS];
        for (size_t batch = 1; batch < 300; batch++) { /* new keys keep coming */
            builder_clear(&rows);
            while (rows.rows < batch) {
                const size_t row = random_below(&seed, 1 + batch / 5);
                const bool is_long = ((const rf_text *)few.columns[0].values)[row].size > 8;
                if (row == 0 || !is_long || random_below(&seed, 8) == 0)
                    builder_add_row(&rows, (const rf_value[]){column_value(&few.columns[0], row),
                                                              column_value(&few.columns[1], row),
                                                              column_value(&few.columns[2], row)});
            }
            const bool applied = recent_keys_find(&recent, &table, &rows.columns[i], batch, cached);
            keys_encode(&encoded, builder_batch(&rows), &(key_part){.column = i}, 1, nullptr);
            (applied ? key_table_peek : key_table_find)(&table, &encoded, searched);
            for (size_t row = 0; applied && row < batch; row++)
                if (cached[row] != searched[row] ||
                    key_compare(short_key_of(cached[row]), encoded.keys[row]) != 0)
                    ck_abort_msg("column %zu, batch %zu, row %zu", i, batch, row);
            helped += applied;
        }
        recent_keys_free(&recent);
        key_table_free(&table);
        keys_free(&encoded);
    }
    ck_assert_uint_gt(helped, 300);
    builder_free(&few);
    builder_free(&rows);
}
END_TEST

UNIT_MAIN("runs", keys_with_one_hash_stay_apart, recent_keys_are_what_a_search_finds,
          keys_compare_as_their_values_do, rows_come_back_from_keys_and_from_packed_batches,
          sorted_rows_carry_their_values_unchanged,
          runs_keep_every_record_when_split_streamed_spilled_and_merged, an_exact_sum_rounds_once)
