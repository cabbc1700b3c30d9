#include "reduce/tallies.h"

#include "base/cpu.h"

#include <float.h>

enum { FETCH_AHEAD = 12 };

/*
 * The loops here take `grouped` as a constant. When it is true all rows have one key, so a total
 * can stay in a register until the end.
 */

ALWAYS_INLINE uint64_t *words_of(void *const *states, size_t word, size_t row)
{
    return (uint64_t *)states[row] + word;
}

ALWAYS_INLINE void count_present(tally_rows in, const void *values, rf_type type, size_t elements,
                                 bool grouped)
{
    const size_t word = in.kept->word;
    uint64_t total = 0;
    for (size_t row = 0; row < in.rows; row++)
        for (size_t i = 0; i < elements; i++)
            *(grouped ? &total : words_of(in.entries.states, word, row) + i) +=
                is_present(values, type, row * elements + i);
    *words_of(in.entries.states, word, 0) += total;
}

ALWAYS_INLINE void sum_ints(tally_rows in, const int64_t *values, bool grouped)
{
    const size_t word = in.kept->word;
    uint64_t total[INT_SUM_LIMBS] = {};
    for (size_t row = 0; row < in.rows; row++)
        limbs_add_term(grouped ? total : words_of(in.entries.states, word, row), INT_SUM_LIMBS,
                       rf_missing(values[row]) ? 0 : values[row], 0);
    limbs_add(words_of(in.entries.states, word, 0), total, INT_SUM_LIMBS);
}

/* Limbs that count in 2^(64 * low) take terms below the square root of their range. */
ALWAYS_INLINE bool fits_limbs(term part, int32_t low)
{
    return part.exponent >= 64 * low && part.exponent <= -32 * low - DBL_MANT_DIG;
}

ALWAYS_INLINE void add_term(uint64_t *limbs, int32_t low, term part)
{
    limbs_add_term(limbs, 2 * (size_t)-low, part.mantissa, (uint32_t)(part.exponent - 64 * low));
}

static void add_outlier(const tally_rows *in, size_t row, size_t element, term part)
{
    parts_add_term(in->parts, key_of_row(in->entries, row), in->number, element, part);
}

ALWAYS_INLINE void sum_reals(const tally_rows *in, const double *values, size_t rows,
                             size_t elements, int32_t low, bool grouped)
{
    void *const *const states = in->entries.states;
    const size_t word = in->kept->word;
    for (size_t row = 0; row < rows; row++) {
        const size_t key = grouped ? 0 : row;
        if (!grouped && row + FETCH_AHEAD < rows)
            __builtin_prefetch(words_of(states, word, row + FETCH_AHEAD) + 1);
        for (size_t i = 0; i < elements; i++) {
            const term part = real_term(values[row * elements + i]);
            if (__builtin_expect(fits_limbs(part, low), 1))
                add_term(words_of(states, word, key) + i * REAL_SUM_LIMBS, low, part);
            else if (part.exponent == INFINITE_EXPONENT)
                add_outlier(in, key, i,
                            (term){1, part.mantissa > 0 ? PLUS_INFINITY : MINUS_INFINITY});
            else
                add_outlier(in, key, i, part);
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
ALWAYS_INLINE void sum_products(const tally_rows *in, const void *a, const void *b, rf_type type,
                                bool grouped)
{
    void *const *const states = in->entries.states;
    const size_t word = in->kept->word;
    for (size_t row = 0, rows = in->rows; row < rows; row++) {
        const size_t key = grouped ? 0 : row;
        const term x = term_of(a, type, row);
        const term y = term_of(b, type, row);
        const int128 product = (int128)x.mantissa * y.mantissa;
        const term low = {(int64_t)(product & INT64_MAX), x.exponent + y.exponent};
        const term high = {(int64_t)(product >> 63), low.exponent + 63};
        if (__builtin_expect(fits_limbs(x, REAL_SUM_LOW) && fits_limbs(y, REAL_SUM_LOW), 1)) {
            add_term(words_of(states, word, key), PRODUCT_LOW, low);
            if (type == RF_REAL || high.mantissa != 0)
                add_term(words_of(states, word, key), PRODUCT_LOW, high);
        } else {
            add_outlier(in, key, 0, low);
            add_outlier(in, key, 0, high);
        }
    }
}

/* Numbers are kept as unsigned words of the same order, in which the missing value is 0. */
ALWAYS_INLINE uint64_t ordered_word(const void *values, rf_type type, size_t row, uint64_t negated)
{
    if (type != RF_REAL)
        return ((((const uint64_t *)values)[row] ^ negated) - negated) ^ (uint64_t)1 << 63;
    const double value = ((const double *)values)[row];
    return (real_to_ordered(value) ^ negated) & -(uint64_t)!isnan(value);
}

ALWAYS_INLINE void keep_greatest(tally_rows in, const void *values, rf_type type, bool grouped)
{
    const size_t word = in.kept->word;
    const uint64_t negated = in.kept->kind == TALLY_MIN ? UINT64_MAX : 0;
    uint64_t *const first = words_of(in.entries.states, word, 0);
    uint64_t total = 0;
    for (size_t row = 0; row < in.rows; row++) {
        const uint64_t ordered = ordered_word(values, type, row, negated);
        uint64_t *const greatest = grouped ? &total : words_of(in.entries.states, word, row);
        *greatest = MAX(*greatest, ordered);
    }
    *first = MAX(*first, total);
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
        char *const out = part_start(in->parts, key_of_row(in->entries, row), in->number,
                                     cell_bound(column, row));
        part_end(in->parts, key_put_part(out, column, row, (key_part){}), 1);
    }
}

/* Starts a row's part, and returns its end if it may be its key's best so far, or else nullptr. */
ALWAYS_INLINE char *try_candidate(const tally_rows *in, const rf_column *a, const rf_column *by,
                                  size_t row)
{
    enum { START_SIZE = BEST_WORDS * sizeof(uint64_t) };
    char *const out = part_start(in->parts, key_of_row(in->entries, row), in->number,
                                 cell_bound(by, row) + cell_bound(a, row) + START_SIZE);
    char *const end =
        key_put_part(key_put_part(out, by, row, best_order(in->kept)), a, row, (key_part){});
    memset(end, 0, START_SIZE);
    uint8_t inverted[START_SIZE];
    for (size_t i = 0; i < START_SIZE; i++)
        inverted[i] = (uint8_t)~out[i];
    if (memcmp(inverted, words_of(in->entries.states, in->kept->word, row), START_SIZE) < 0)
        return nullptr;
    memcpy(words_of(in->entries.states, in->kept->word, row), inverted, START_SIZE);
    return end;
}

/* In sorted input each row beats the last, so only those that lead after the batch become parts. */
static void keep_candidates(const tally_rows *in, const rf_column *a, const rf_column *by)
{
    uint16_t leaders[BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < in->rows; row++) {
        if (!is_present(a->values, a->type, row) || !is_present(by->values, by->type, row))
            continue;
        /* Where keys are many, a key's first row is often its only one, and need not wait. */
        const bool is_first = *words_of(in->entries.states, in->kept->word, row) == 0;
        char *const end = try_candidate(in, a, by, row);
        if (end != nullptr && is_first)
            part_end(in->parts, end, 1);
        else if (end != nullptr)
            leaders[count++] = (uint16_t)row;
    }
    for (size_t i = 0; i < count; i++) {
        char *const end = try_candidate(in, a, by, leaders[i]);
        if (end != nullptr)
            part_end(in->parts, end, 1);
    }
}

static void count_rows(tally_rows in)
{
    const size_t word = in.kept->word;
    for (size_t row = 0; row < in.rows; row++)
        ++*words_of(in.entries.states, word, row);
}

/* Each call with constant arguments becomes a loop of its own. */
ALWAYS_INLINE void tally_numbers(const tally_rows *in, const void *a, const void *b, rf_type type,
                                 bool grouped)
{
    const tally_kind kind = in->kept->kind;
    if (kind == TALLY_COUNT)
        count_present(*in, a, type, 1, grouped);
    else if (kind == TALLY_MIN || kind == TALLY_MAX)
        keep_greatest(*in, a, type, grouped);
    else if (kind == TALLY_SUM && type == RF_INT)
        sum_ints(*in, a, grouped);
    else if (kind == TALLY_SUM)
        sum_reals(in, a, in->rows, 1, REAL_SUM_LOW, grouped);
    else if (a == b)
        sum_products(in, a, a, type, grouped);
    else
        sum_products(in, a, b, type, grouped);
}

bool tally_can_group(const tally *kept)
{
    return kept->kind >= TALLY_COUNT && kept->kind <= TALLY_MAX && kept->type != RF_TEXT &&
           kept->type != RF_VECTOR;
}

void tally_scattered(const tally_rows *in, const rf_column *a, const rf_column *b)
{
    const tally *const kept = in->kept;
    if (tally_can_group(kept) && kept->type == RF_REAL)
        tally_numbers(in, a->values, b->values, RF_REAL, false);
    else if (tally_can_group(kept))
        tally_numbers(in, a->values, b->values, RF_INT, false);
    else if (kept->kind == TALLY_ROWS)
        count_rows(*in);
    else if (kept->kind == TALLY_COUNT)
        count_present(*in, a->values, kept->type, kept->elements, false);
    else if (kept->kind == TALLY_SUM)
        sum_reals(in, a->values, in->rows, kept->elements, REAL_SUM_LOW, false);
    else if (kept->kind == TALLY_VALUES)
        count_values(in, a);
    else
        keep_candidates(in, a, b);
}

/* False if the values must be gone through one by one. */
ALWAYS_INLINE bool tally_surveyed(const tally_rows *in, const surveyed_reals *a,
                                  const surveyed_reals *b, folds *work)
{
    const tally_kind kind = in->kept->kind;
    const tally_rows one_row = {.kept = in->kept, .rows = a->present > 0, .entries = in->entries};
    if (kind == TALLY_COUNT)
        *words_of(in->entries.states, in->kept->word, 0) += a->present;
    else if (kind == TALLY_SUM && fold_reals(work, a, nullptr))
        sum_reals(in, work->sums, work->count, 1, REAL_SUM_LOW, true);
    else if (kind == TALLY_PRODUCT && fold_reals(work, a, b))
        sum_reals(in, work->sums, work->count, 1, PRODUCT_LOW, true);
    else if ((kind == TALLY_MIN || kind == TALLY_MAX) && !a->may_have_negative_zero)
        keep_greatest(one_row, kind == TALLY_MIN ? &a->least : &a->greatest, RF_REAL, true);
    else
        return false;
    return true;
}

ALWAYS_INLINE void tally_group(const tally_rows *in, const group_operand *a, const group_operand *b,
                               folds *work)
{
    if (in->kept->type != RF_REAL)
        tally_numbers(in, a->values, b->values, RF_INT, true);
    else if (!tally_surveyed(in, &a->reals, &b->reals, work))
        tally_numbers(in, a->values, b->values, RF_REAL, true);
}

#ifdef TARGET_AVX2
TARGET_AVX2 static void tally_group_with_avx2(const tally_rows *in, const group_operand *a,
                                              const group_operand *b, folds *work)
{
    tally_group(in, a, b, work);
}
#endif

void tally_grouped(const tally_rows *in, const group_operand *a, const group_operand *b,
                   folds *work)
{
#ifdef TARGET_AVX2
    if (work->level >= CPU_AVX2) {
        tally_group_with_avx2(in, a, b, work);
        return;
    }
#endif
    tally_group(in, a, b, work);
}
