/*
 * Columns of plainly spelled numbers and times. Numbers are read four at a time, each in a 64-bit
 * lane of the compiler's generic vectors, with no branch on what a cell holds.
 */
#include "input/cells/cells.h"

#include "base/bridge/from_chars.h"
#include "base/memory.h"
#include "base/parse.h"

#pragma GCC diagnostic ignored "-Wpsabi" /* vectors are only passed to inlined functions */
#define INLINE static inline __attribute__((always_inline))

enum { WORD = 8, MOST_WORDS = 3 };

/* As a condition, a lane is all ones or all zeros. */
typedef int64_t lanes __attribute__((vector_size(PLAIN_LANES * WORD)));
typedef uint64_t words __attribute__((vector_size(sizeof(lanes))));
typedef uint32_t halves __attribute__((vector_size(sizeof(lanes))));
typedef uint16_t pairs __attribute__((vector_size(sizeof(lanes))));
typedef int8_t bytes __attribute__((vector_size(sizeof(lanes))));
typedef double reals __attribute__((vector_size(sizeof(lanes))));

typedef struct {
    lanes negative;
    lanes missing; /* empty, or NA as R writes it */
    lanes plain;   /* digits, with at most a minus sign and a decimal mark */
    lanes mark;    /* its place from the end, counted from 1; or 0 */
    lanes digits;  /* their value, without the mark */
    lanes seen;
} numbers;

INLINE int64_t load_word(const char *text)
{
    int64_t word = 0;
    memcpy(&word, text, sizeof word);
    return word;
}

INLINE lanes load_words(const char *const *texts, ptrdiff_t offset)
{
    return (lanes){load_word(texts[0] + offset), load_word(texts[1] + offset),
                   load_word(texts[2] + offset), load_word(texts[3] + offset)};
}

INLINE lanes choose(lanes condition, lanes yes, lanes no)
{
    return (condition & yes) | (~condition & no);
}

INLINE bool any(lanes condition)
{
    return (condition[0] | condition[1] | condition[2] | condition[3]) != 0;
}

INLINE bytes in_each_byte(lanes small)
{
    const halves two = (halves)(small | small << 32);
    const pairs four = (pairs)(two | two << 16);
    return (bytes)(four | four << 8);
}

INLINE lanes or_of_bytes(bytes values)
{
    words word = (words)values;
    word |= word >> 32;
    word |= word >> 16;
    return (lanes)((word | word >> 8) & 0xff);
}

/* For each byte of the nth word from a cell's end, how many bytes follow it. */
INLINE bytes distances(size_t word)
{
    return (bytes)((words){0} + (UINT64_C(0x0001020304050607) + word * UINT64_C(0x0808080808080808)));
}

/* Eight digits, by joining neighbours three times. */
INLINE words digits_value(bytes digits)
{
    const pairs two = (pairs)digits * (10 * 0x100 + 1) >> 8;
    const halves four = (halves)two * (100 * 0x10000 + 1) >> 16;
    return ((words)(four * 10000) & UINT32_MAX) + ((words)four >> 32);
}

/* Moves the digits before the mark one place on, over it. Gives the mark's place. */
INLINE lanes close_up(bytes *digits, size_t word_count, char mark)
{
    bytes places = {0};
    for (size_t i = 0; i < word_count; i++)
        places |= (bytes)(digits[i] == (int8_t)(mark ^ '0')) & (distances(i) + 1);
    const lanes place = or_of_bytes(places);
    const bytes last_moved = (in_each_byte(place) - 1) & 0x7f;
    for (size_t i = 0; i < word_count; i++) {
        const words carried = i + 1 < word_count ? (words)digits[i + 1] >> 56 : (words){0};
        digits[i] = (bytes)choose((lanes)(last_moved > distances(i)), (lanes)digits[i],
                                  (lanes)((words)digits[i] << 8 | carried));
    }
    return place;
}

INLINE lanes seen_in(const numbers *read, lanes size, lanes zero_first, char mark)
{
    const lanes whole = size - read->mark;
    const lanes code = zero_first & (whole > 1) & SEEN_CODE;
    if (mark == 0)
        return code | SEEN_WHOLE;
    const lanes unsure = (read->mark == 4) & (whole > 0) & (whole < 4) & ~zero_first;
    const lanes marked = mark == '.' ? choose(unsure, (lanes){0} + SEEN_UNSURE_POINT, (lanes){0} + (SEEN_REAL | SEEN_DECIMAL_POINT))
                                     : choose(unsure, (lanes){0} + SEEN_UNSURE_COMMA, (lanes){0} + (SEEN_REAL | SEEN_DECIMAL_COMMA));
    return code | choose(read->mark == 0, (lanes){0} + SEEN_WHOLE, marked);
}

/* Reads the last `word_count` words of each cell. `mark` is 0 for whole numbers. */
INLINE numbers read_numbers(const rf_text *cells, size_t word_count, char mark)
{
    static const char nothing[2 * RF_PADDING];
    const char *starts[PLAIN_LANES];
    const char *ends[PLAIN_LANES];
    for (size_t i = 0; i < PLAIN_LANES; i++) {
        const uintptr_t absent = (uintptr_t)(nothing + RF_PADDING) & -(uintptr_t)(cells[i].data == NULL);
        starts[i] = (const char *)((uintptr_t)cells[i].data | absent);
        ends[i] = starts[i] + cells[i].size;
    }
    const lanes front = load_words(starts, 0);
    lanes size = {(int64_t)cells[0].size, (int64_t)cells[1].size, (int64_t)cells[2].size, (int64_t)cells[3].size};
    numbers read = {.negative = (front & 0xff) == '-',
                    .missing = (size == 0) | ((size == 2) & ((front & 0xffff) == ('N' | 'A' << 8)))};
    size += read.negative;
    const lanes zero_first = ((front & 0xff) == '0') | ((front & 0xffff) == ('-' | '0' << 8));

    bytes digits[MOST_WORDS];
    const bytes size_bytes = in_each_byte(size & 0x7f);
    for (size_t i = 0; i < word_count; i++)
        digits[i] = ((bytes)load_words(ends, -(ptrdiff_t)(WORD * (i + 1))) ^ '0') & (bytes)(size_bytes > distances(i));
    if (mark != 0)
        read.mark = close_up(digits, word_count, mark);

    bytes wrong = {0};
    words value = {0};
    read.plain = (size <= (int64_t)(word_count * WORD)) & (size + (read.mark > 0) > 0);
    for (size_t i = word_count; i-- > 0;) {
        wrong |= (bytes)(digits[i] > 9) | (bytes)(digits[i] < 0);
        value = value * 100000000 + digits_value(digits[i]);
        if (i == MOST_WORDS - 1)
            read.plain &= (lanes)value < INT64_MAX / INT64_C(10000000000000000);
    }
    read.plain &= (lanes)wrong == 0;
    read.digits = (lanes)value;
    read.seen = seen_in(&read, size, zero_first, mark) & read.plain;
    return read;
}

INLINE void store_ints(const numbers *read, void *values)
{
    const lanes signed_value = (read->digits ^ read->negative) - read->negative;
    const lanes result = choose(read->missing, (lanes){0} + RF_MISSING_INT, signed_value);
    memcpy(values, &result, sizeof result);
}

/* Returns the lanes that it could not convert. */
INLINE lanes store_reals(const numbers *read, size_t word_count, double *values)
{
    static const double scales[32] = {1, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
                                      1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1, 1, 1, 1, 1, 1, 1, 1};
    const lanes mark = read->mark;
    const reals scale = {scales[mark[0]], scales[mark[1]], scales[mark[2]], scales[mark[3]]};
    /* Digits below 2^52 and powers up to 1e22 are exact doubles, so their quotient rounds rightly. */
    const reals offset = (reals){0} + 0x1p52;
    reals size = ((reals)(read->digits | (lanes)offset) - offset) / scale;
    lanes failures = {0};
    if (word_count > 1 && any(read->plain & ((read->digits >= INT64_C(1) << 52) | (mark > 23)))) {
        const lanes exponents = (mark == 0) + 1 - mark;
        int64_t given[2][PLAIN_LANES];
        memcpy(given[0], &read->digits, sizeof(lanes));
        memcpy(given[1], &exponents, sizeof(lanes));
        if (!reals_from_digits((const uint64_t *)given[0], given[1], PLAIN_LANES, values))
            failures = ~failures;
        size = (reals){values[0], values[1], values[2], values[3]};
    }
    const lanes result = choose(read->missing, (lanes)((reals){0} + RF_MISSING_REAL), (lanes)size | (read->negative & INT64_MIN));
    memcpy(values, &result, sizeof result);
    return failures;
}

INLINE uint32_t read_column(plain_column *column, size_t word_count, char mark)
{
    const rf_text *const cells = column->cells;
    const size_t rows = column->rows;
    double *const values = column->values;
    rf_text tail[PLAIN_LANES] = {{0}};
    memcpy(tail, cells + rows - rows % PLAIN_LANES, rows % PLAIN_LANES * sizeof *cells);
    lanes seen = {0};
    for (size_t row = 0; row < rows; row += PLAIN_LANES) {
        const numbers read = read_numbers(row + PLAIN_LANES <= rows ? cells + row : tail, word_count, mark);
        lanes other = ~read.plain;
        if (mark == 0)
            store_ints(&read, values + row);
        else
            other |= store_reals(&read, word_count, values + row);
        other &= ~read.missing;
        seen |= read.seen;
        if (__builtin_expect(any(other), 0))
            for (size_t i = 0; i < PLAIN_LANES; i++)
                if (other[i])
                    column->others[column->other_count++] = (uint16_t)(row + i);
    }
    return (uint32_t)(seen[0] | seen[1] | seen[2] | seen[3]);
}

INLINE uint32_t read_at_width(plain_column *column, char mark)
{
    size_t widths = 0;
    for (size_t row = 0; row < column->rows; row++)
        widths |= column->cells[row].size - (column->cells[row].size > 0);
    if (widths < WORD)
        return read_column(column, 1, mark);
    return widths < 2 * WORD ? read_column(column, 2, mark) : read_column(column, MOST_WORDS, mark);
}

INLINE uint32_t read_any_numbers(plain_column *column, const reading *how)
{
    if (how->type == RF_INT)
        return read_at_width(column, 0);
    return how->decimal == '.' ? read_at_width(column, '.') : read_at_width(column, ',');
}

#if defined(__x86_64__)
TARGET_AVX2 static uint32_t read_numbers_with_avx2(plain_column *column, const reading *how)
{
    return read_any_numbers(column, how);
}
#endif

static uint32_t read_times(plain_column *column)
{
    int64_t *const values = column->values;
    uint32_t seen = 0;
    for (size_t row = 0; row < column->rows; row++) {
        if (column->cells[row].size == 0)
            values[row] = RF_MISSING_INT;
        else if (parse_iso_time(column->cells[row], &values[row]))
            seen = SEEN_TIME;
        else
            column->others[column->other_count++] = (uint16_t)row;
    }
    return seen;
}

uint32_t read_plain_cells(plain_column *column, const reading *how, cpu_level level)
{
    column->other_count = 0;
    if (how->type == RF_TIME)
        return read_times(column);
#if defined(__x86_64__)
    if (level >= CPU_AVX2)
        return read_numbers_with_avx2(column, how);
#endif
    (void)level;
    return read_any_numbers(column, how);
}
