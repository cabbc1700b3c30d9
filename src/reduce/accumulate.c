#include "reduce/accumulate.h"

#define PARTS_AT_ONCE ((size_t)512)
#define PART_BYTES_AT_ONCE (32 * KIB)

struct accumulator {
    const aggregate_plan *plan;
    rf_column *operands;
    buffer *paired_values;

    /* Parts wait here, so that they too are found a batch at a time. */
    key_table *parts;
    key_list part_keys;
    char *next_part;
    size_t part_room;
    int128 weights[PARTS_AT_ONCE];
    void *part_states[PARTS_AT_ONCE];
};

/* One tally's view of a batch. */
typedef struct {
    accumulator *adder;
    uint32_t number;
    size_t word;
    size_t rows;
    const rf_text *keys;
    void *const *states;
} tally_rows;

accumulator *accumulator_create(const aggregate_plan *plan, key_table *parts)
{
    accumulator *const adder = xcalloc(1, sizeof *adder);
    adder->plan = plan;
    adder->operands = xcalloc(plan->column_count + plan->paired_count, sizeof(rf_column));
    adder->paired_values = xcalloc(plan->paired_count, sizeof(buffer));
    adder->parts = parts;
    parts->state_size = sizeof(int128);
    return adder;
}

void accumulator_destroy(accumulator *adder)
{
    if (adder == NULL)
        return;
    for (size_t i = 0; i < adder->plan->paired_count; i++)
        buffer_free(&adder->paired_values[i]);
    free(adder->paired_values);
    free(adder->operands);
    keys_free(&adder->part_keys);
    free(adder);
}

static void flush_parts(accumulator *adder)
{
    key_table_find(adder->parts, &adder->part_keys, adder->part_states);
    for (size_t i = 0; i < adder->part_keys.count; i++)
        limbs_add(
            adder->part_states[i],
            (const uint64_t[]){(uint64_t)adder->weights[i], (uint64_t)(adder->weights[i] >> 64)},
            2);
    adder->part_keys.count = 0;
    adder->part_room = 0;
}

/* Starts a part of a row's key, and returns where at most `size` more bytes of it go. */
ALWAYS_INLINE char *start_part(const tally_rows *in, size_t row, size_t size)
{
    accumulator *const adder = in->adder;
    const rf_text key = in->keys[row];
    const size_t room = key_room(key.size + TALLY_NUMBER_SIZE + size);
    if (room > adder->part_room || adder->part_keys.count == PARTS_AT_ONCE) {
        flush_parts(adder);
        adder->part_room = MAX(room, PART_BYTES_AT_ONCE);
        adder->next_part = keys_start(&adder->part_keys, PARTS_AT_ONCE, adder->part_room);
    }
    const uint32_t number = __builtin_bswap32(in->number);
    copy_padded(adder->next_part, key.data, key.size);
    memcpy(adder->next_part + key.size, &number, sizeof number);
    return adder->next_part + key.size + sizeof number;
}

ALWAYS_INLINE void end_part(accumulator *adder, char *end, int128 weight)
{
    adder->weights[adder->part_keys.count] = weight;
    char *const next = keys_add(&adder->part_keys, adder->next_part, end);
    adder->part_room -= (size_t)(next - adder->next_part);
    adder->next_part = next;
}

static void add_weight(const tally_rows *in, size_t row, size_t element, int32_t exponent,
                       int128 weight)
{
    const int64_t place[] = {(int64_t)element, exponent};
    const rf_column column = {.type = RF_INT, .values = place};
    char *out = start_part(in, row, key_column_bound(&column, COUNT_OF(place)));
    for (size_t i = 0; i < COUNT_OF(place); i++)
        out = key_put_part(out, &column, i, (key_part){0});
    end_part(in->adder, out, weight);
}

static void add_outlying_term(const tally_rows *in, size_t row, size_t element, term part)
{
    const int32_t shift = part.exponent & (PART_EXPONENT_STEP - 1);
    add_weight(in, row, element, part.exponent - shift, (int128)part.mantissa * (1 << shift));
}

ALWAYS_INLINE uint64_t *words_of(const tally_rows *in, size_t row)
{
    return (uint64_t *)in->states[row] + in->word;
}

ALWAYS_INLINE bool is_present(const void *values, rf_type type, size_t index)
{
    if (type == RF_TEXT)
        return !rf_missing(((const rf_text *)values)[index]);
    if (type == RF_REAL || type == RF_VECTOR)
        return !rf_missing(((const double *)values)[index]);
    return !rf_missing(((const int64_t *)values)[index]);
}

ALWAYS_INLINE void count_present(tally_rows in, const void *values, rf_type type, size_t elements)
{
    for (size_t row = 0; row < in.rows; row++)
        for (size_t i = 0; i < elements; i++)
            words_of(&in, row)[i] += is_present(values, type, row * elements + i);
}

static void sum_ints(tally_rows in, const int64_t *values)
{
    for (size_t row = 0; row < in.rows; row++)
        limbs_add_term(words_of(&in, row), INT_SUM_LIMBS, rf_missing(values[row]) ? 0 : values[row],
                       0);
}

ALWAYS_INLINE bool fits_limbs(term part)
{
    return part.exponent >= 64 * REAL_SUM_LOW && part.exponent <= GREATEST_TERM_EXPONENT;
}

ALWAYS_INLINE void sum_reals(const tally_rows *shared, const double *values, size_t elements)
{
    const tally_rows in = *shared; /* which the stores to the limbs cannot alias */
    for (size_t row = 0; row < in.rows; row++) {
        for (size_t i = 0; i < elements; i++) {
            const term part = real_term(values[row * elements + i]);
            if (__builtin_expect(fits_limbs(part), 1))
                limbs_add_term(words_of(&in, row) + i * REAL_SUM_LIMBS, REAL_SUM_LIMBS,
                               part.mantissa, (uint32_t)(part.exponent - 64 * REAL_SUM_LOW));
            else if (part.exponent == INFINITE_EXPONENT)
                add_weight(shared, row, i, part.mantissa > 0 ? PLUS_INFINITY : MINUS_INFINITY, 1);
            else
                add_outlying_term(shared, row, i, part);
        }
    }
}

ALWAYS_INLINE term term_of(const void *values, rf_type type, size_t row)
{
    if (type == RF_REAL)
        return real_term(((const double *)values)[row]);
    return (term){is_present(values, type, row) ? ((const int64_t *)values)[row] : 0, 0};
}

/* An infinity is left to the sums of the factors, which note it. */
ALWAYS_INLINE void sum_products(const tally_rows *shared, const void *a, const void *b,
                                rf_type type)
{
    const tally_rows in = *shared;
    for (size_t row = 0; row < in.rows; row++) {
        const term x = term_of(a, type, row);
        const term y = term_of(b, type, row);
        const int128 product = (int128)x.mantissa * y.mantissa;
        const term low = {(int64_t)(product & INT64_MAX), x.exponent + y.exponent};
        const term high = {(int64_t)(product >> 63), low.exponent + 63};
        if (__builtin_expect(fits_limbs(x) && fits_limbs(y), 1)) {
            uint64_t *const limbs = words_of(&in, row);
            limbs_add_term(limbs, PRODUCT_LIMBS, low.mantissa,
                           (uint32_t)(low.exponent - 64 * PRODUCT_LOW));
            limbs_add_term(limbs, PRODUCT_LIMBS, high.mantissa,
                           (uint32_t)(high.exponent - 64 * PRODUCT_LOW));
        } else {
            add_outlying_term(shared, row, 0, low);
            add_outlying_term(shared, row, 0, high);
        }
    }
}

/* Numbers are kept as unsigned words of the same order, in which the missing value is 0. */
ALWAYS_INLINE void keep_greatest(tally_rows in, const void *values, rf_type type, bool negated)
{
    for (size_t row = 0; row < in.rows; row++) {
        uint64_t ordered = 0;
        if (type == RF_REAL) {
            const double value = ((const double *)values)[row];
            ordered = real_to_ordered(negated ? -value : value) & -(uint64_t)!isnan(value);
        } else {
            const uint64_t value = ((const uint64_t *)values)[row];
            ordered = (negated ? -value : value) ^ (uint64_t)1 << 63;
        }
        uint64_t *const greatest = words_of(&in, row);
        *greatest = MAX(*greatest, ordered);
    }
}

ALWAYS_INLINE size_t cell_bound(const rf_column *column, size_t row)
{
    return KEY_STEP +
           (column->type == RF_TEXT ? 2 * ((const rf_text *)column->values)[row].size : 0);
}

static void count_values(const tally_rows *in, const rf_column *column)
{
    for (size_t row = 0; row < in->rows; row++) {
        if (!is_present(column->values, column->type, row))
            continue;
        char *const out = start_part(in, row, cell_bound(column, row));
        end_part(in->adder, key_put_part(out, column, row, (key_part){0}), 1);
    }
}

/* Only a row that may beat the best so far becomes a part. */
static void keep_candidates(const tally_rows *in, const rf_column *a, const rf_column *by,
                            key_part order)
{
    enum { START_SIZE = BEST_WORDS * sizeof(uint64_t) };
    for (size_t row = 0; row < in->rows; row++) {
        if (!is_present(a->values, a->type, row) || !is_present(by->values, by->type, row))
            continue;
        char *const out =
            start_part(in, row, cell_bound(by, row) + cell_bound(a, row) + START_SIZE);
        char *const end = key_put_part(key_put_part(out, by, row, order), a, row, (key_part){0});
        memset(end, 0, START_SIZE);
        uint8_t inverted[START_SIZE];
        for (size_t i = 0; i < START_SIZE; i++)
            inverted[i] = (uint8_t)~out[i];
        if (memcmp(inverted, words_of(in, row), START_SIZE) < 0)
            continue;
        memcpy(words_of(in, row), inverted, START_SIZE);
        end_part(in->adder, end, 1);
    }
}

static void count_rows(tally_rows in)
{
    for (size_t row = 0; row < in.rows; row++)
        ++*words_of(&in, row);
}

/* The calls with constant arguments each become a loop of their own. */
static void update_tally(const tally_rows *in, const tally *kept, const rf_column *a,
                         const rf_column *b)
{
    const bool real = kept->type == RF_REAL;
    switch (kept->kind) {
    case TALLY_ROWS:
        count_rows(*in);
        break;
    case TALLY_COUNT:
        if (real)
            count_present(*in, a->values, RF_REAL, 1);
        else if (kept->type == RF_INT)
            count_present(*in, a->values, RF_INT, 1);
        else
            count_present(*in, a->values, kept->type, kept->elements);
        break;
    case TALLY_SUM:
        if (real)
            sum_reals(in, a->values, 1);
        else if (kept->type == RF_INT)
            sum_ints(*in, a->values);
        else
            sum_reals(in, a->values, kept->elements);
        break;
    case TALLY_PRODUCT:
        if (!real)
            sum_products(in, a->values, a->values, RF_INT);
        else if (a == b)
            sum_products(in, a->values, a->values, RF_REAL);
        else
            sum_products(in, a->values, b->values, RF_REAL);
        break;
    case TALLY_MIN:
    case TALLY_MAX:
        keep_greatest(*in, a->values, kept->type, kept->kind == TALLY_MIN);
        break;
    case TALLY_VALUES:
        count_values(in, a);
        break;
    case TALLY_FIRST:
    case TALLY_LAST:
        keep_candidates(in, a, b, best_order(kept));
        break;
    }
}

static rf_column pair_up(const rf_column *column, const rf_column *partner, size_t rows,
                         buffer *space)
{
    double *const values = buffer_resize(space, rows * sizeof *values);
    for (size_t row = 0; row < rows; row++) {
        if (!is_present(column->values, column->type, row) ||
            !is_present(partner->values, partner->type, row))
            values[row] = RF_MISSING_REAL;
        else if (column->type == RF_REAL)
            values[row] = ((const double *)column->values)[row];
        else
            values[row] = (double)((const int64_t *)column->values)[row];
    }
    return (rf_column){.type = RF_REAL, .values = values};
}

void accumulate(accumulator *adder, const rf_batch *batch, const rf_text *keys, void *const *states)
{
    const aggregate_plan *const plan = adder->plan;
    rf_column *const operands = adder->operands;
    for (size_t i = 0; i < plan->column_count; i++)
        operands[i] = batch->columns[i];
    for (size_t i = 0; i < plan->paired_count; i++)
        operands[plan->column_count + i] =
            pair_up(&operands[plan->paired[i].column], &operands[plan->paired[i].partner],
                    batch->rows, &adder->paired_values[i]);
    for (uint32_t i = 0; i < plan->tally_count; i++) {
        const tally *const kept = &plan->tallies[i];
        const tally_rows in = {adder, i, kept->word, batch->rows, keys, states};
        update_tally(&in, kept, &operands[kept->a], &operands[kept->b]);
    }
    flush_parts(adder);
}
