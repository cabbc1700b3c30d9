/*
 * Plainly spelled numbers, several at a time, each in a 64-bit lane of the compiler's generic
 * vectors, with no branch on what a cell holds. The including file defines LANES, and TARGET, the
 * attributes of the functions, and then calls read_any_numbers.
 */
#include "input/cells/cells.h"

#include "base/memory.h"

#pragma GCC diagnostic ignored "-Wpsabi" /* vectors are only passed to inlined functions */
#define INLINE TARGET static inline __attribute__((always_inline))

enum { WORD = 8, MOST_WORDS = 3, MOST_DECIMALS = 21, TILE_ROWS = 128, GROUPS = TILE_ROWS / LANES };

/* As a condition, a lane is all ones or all zeros. */
typedef int64_t lanes __attribute__((vector_size(LANES * WORD)));
typedef uint64_t words __attribute__((vector_size(sizeof(lanes))));
typedef uint32_t halves __attribute__((vector_size(sizeof(lanes))));
typedef uint16_t pairs __attribute__((vector_size(sizeof(lanes))));
typedef int8_t bytes __attribute__((vector_size(sizeof(lanes))));
typedef uint8_t unsigned_bytes __attribute__((vector_size(sizeof(lanes))));
typedef double reals __attribute__((vector_size(sizeof(lanes))));

/* Some rows on their way. Each step is a short loop over them all, which keeps many in flight. */
typedef struct {
    size_t groups;
    lanes front[GROUPS];            /* a cell's first bytes */
    lanes size[GROUPS];             /* then, without its minus sign */
    lanes back[MOST_WORDS][GROUPS]; /* its last words, the very last first; then, their digits */
    lanes mark[GROUPS];             /* the decimal mark's place from the end, from 1; or 0 */
    lanes digits[GROUPS];           /* their value, without the mark */
    lanes plain[GROUPS];            /* it is digits, with at most a minus sign and a mark */
} tile;

INLINE lanes choose(lanes condition, lanes yes, lanes no)
{
    return (condition & yes) | (~condition & no);
}

INLINE bool any(lanes condition)
{
    int64_t all = 0;
    for (size_t i = 0; i < LANES; i++)
        all |= condition[i];
    return all != 0;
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
    return (bytes)((words){} +
                   (UINT64_C(0x0001020304050607) + word * UINT64_C(0x0808080808080808)));
}

/* Eight digits, by joining neighbours three times. */
INLINE words digits_value(bytes digits)
{
    const pairs two = (pairs)digits * (10 * 0x100 + 1) >> 8;
    const halves four = (halves)two * (100 * 0x10000 + 1) >> 16;
    return ((words)(four * 10000) & UINT32_MAX) + ((words)four >> 32);
}

INLINE lanes is_negative(lanes front)
{
    return (front & 0xff) == '-';
}

/* Empty, or NA as R writes it. */
INLINE lanes is_missing(const tile *rows, size_t group)
{
    const lanes size = rows->size[group];
    return ((size == 0) & ~is_negative(rows->front[group])) |
           ((size == 2) & ((rows->front[group] & 0xffff) == ('N' | 'A' << 8)));
}

INLINE void load_cell(tile *rows, size_t row, rf_text cell, size_t word_count)
{
    static const char nothing[2 * RF_PADDING];
    const uintptr_t empty = -(uintptr_t)(cell.size == 0);
    const char *text = (const char *)(((uintptr_t)cell.data & ~empty) |
                                      ((uintptr_t)(nothing + RF_PADDING) & empty));
    __asm__("" : "+r"(text)); /* or GCC vectorises the loop, which makes it slower */
    memcpy((char *)rows->front + WORD * row, text, WORD);
    memcpy((char *)rows->size + WORD * row, &(int64_t){(int64_t)cell.size}, WORD);
    for (size_t i = 0; i < word_count; i++)
        memcpy((char *)rows->back[i] + WORD * row, text + cell.size - WORD * (i + 1), WORD);
}

INLINE void load_cells(tile *rows, const rf_text *cells, size_t count, size_t word_count)
{
    rows->groups = (count + LANES - 1) / LANES;
    for (size_t row = 0; row < count; row++)
        load_cell(rows, row, cells[row], word_count);
    for (size_t row = count; row % LANES != 0; row++)
        load_cell(rows, row, RF_MISSING_TEXT, word_count);
}

/* Clears what comes before each number, and finds its mark, which is 0 for whole numbers. */
INLINE void find_digits(tile *rows, size_t word_count, char mark)
{
    for (size_t group = 0; group < rows->groups; group++) {
        rows->size[group] += is_negative(rows->front[group]);
        const bytes size = in_each_byte(rows->size[group] & 0x7f);
        bytes places = {};
        for (size_t i = 0; i < word_count; i++) {
            const bytes digits = ((bytes)rows->back[i][group] ^ '0') & (bytes)(size > distances(i));
            places |= (bytes)(digits == (int8_t)(mark ^ '0')) & (distances(i) + 1);
            rows->back[i][group] = (lanes)digits;
        }
        rows->mark[group] = mark != 0 ? or_of_bytes(places) : (lanes){};
    }
}

/* Moves the digits before the mark one place on, over it. A second mark stays, as a wrong digit. */
INLINE void close_up(tile *rows, size_t word_count)
{
    for (size_t group = 0; group < rows->groups; group++) {
        const bytes kept = (bytes)((unsigned_bytes)in_each_byte(rows->mark[group]) - 1) & 0x7f;
        for (size_t i = 0; i < word_count; i++) {
            const words digits = (words)rows->back[i][group];
            const words carried =
                i + 1 < word_count ? (words)rows->back[i + 1][group] >> 56 : (words){};
            rows->back[i][group] =
                choose((lanes)(kept > distances(i)), (lanes)digits, (lanes)(digits << 8 | carried));
        }
    }
}

INLINE void add_up(tile *rows, size_t word_count)
{
    for (size_t group = 0; group < rows->groups; group++) {
        const lanes size = rows->size[group];
        lanes plain =
            (size < (int64_t)(word_count * WORD) + 1) & (size + (rows->mark[group] > 0) > 0);
        words wrong = {};
        words value = {};
        for (size_t i = word_count; i-- > 0;) {
            const words digits = (words)rows->back[i][group];
            wrong |= digits | (digits + UINT64_C(0x7676767676767676));
            value = value * 100000000 + digits_value((bytes)digits);
            if (i == MOST_WORDS - 1)
                plain &= ((lanes)value < INT64_MAX / INT64_C(10000000000000000)) &
                         (rows->mark[group] < MOST_DECIMALS + 2);
        }
        rows->plain[group] = plain & ((wrong & UINT64_C(0x8080808080808080)) == 0);
        rows->digits[group] = (lanes)value & rows->plain[group];
    }
}

INLINE uint32_t seen_in(const tile *rows, char mark)
{
    lanes whole = {};
    lanes code = {};
    lanes sure = {};
    lanes unsure = {};
    for (size_t group = 0; group < rows->groups; group++) {
        const lanes front = rows->front[group];
        const lanes plain = rows->plain[group];
        const lanes zero_first = ((front & 0xff) == '0') | ((front & 0xffff) == ('-' | '0' << 8));
        const lanes place = mark != 0 ? rows->mark[group] : (lanes){};
        const lanes before = rows->size[group] - place;
        const lanes could_be_thousands = (place == 4) & (before > 0) & (before < 4) & ~zero_first;
        code |= plain & zero_first & (before > 1);
        whole |= plain & (place == 0);
        unsure |= plain & could_be_thousands;
        sure |= plain & (place > 0) & ~could_be_thousands;
    }
    const bool point = mark == '.';
    return (any(whole) ? SEEN_WHOLE : 0U) | (any(code) ? SEEN_CODE : 0U) |
           (any(sure) ? SEEN_REAL | (point ? SEEN_DECIMAL_POINT : SEEN_DECIMAL_COMMA) : 0U) |
           (any(unsure) ? (point ? SEEN_UNSURE_POINT : SEEN_UNSURE_COMMA) : 0U);
}

/* For lanes below 2^52. */
INLINE reals to_reals(words small)
{
    const reals offset = (reals){} + 0x1p52;
    return (reals)(small | (words)offset) - offset;
}

/*
 * digits / scale, rounded rightly although the digits may not fit a double. The first quotient is
 * corrected by its exact remainder. That leaves an error near 2^-51 of the last place, while a
 * quotient by 10^k is either a tie, which is computed exactly, or 1 / (2 * 5^k) of a place from
 * one.
 */
INLINE reals divide_long(words digits, reals scale)
{
    const reals high = to_reals(digits >> 32) * 0x1p32;
    const reals low = to_reals(digits & UINT32_MAX);
    const reals rounded = high + low;
    const reals quotient = rounded / scale;
    reals remainder = {};
    for (size_t i = 0; i < LANES; i++)
        remainder[i] = __builtin_fma(-quotient[i], scale[i], rounded[i]);
    return quotient + (remainder + ((high - rounded) + low)) / scale;
}

/* Ten to the number of decimals, as a product, which is exact up to MOST_DECIMALS. */
INLINE reals scale_of(lanes mark, size_t word_count)
{
    static const double squares[] = {1e1, 1e2, 1e4, 1e8, 1e16};
    const lanes decimals = mark + (mark > 0);
    const reals one = (reals){} + 1;
    reals scale = one;
    for (size_t bit = 0; bit < 2 + word_count; bit++)
        scale *= (reals)choose((decimals & 1 << bit) == 0, (lanes)one, (lanes)(one * squares[bit]));
    return scale;
}

/* Replaces the digits by the bits of their reals. Digits that fit a double need one division. */
INLINE void scale_digits(tile *rows, size_t word_count)
{
    words all = {};
    for (size_t group = 0; word_count > 1 && group < rows->groups; group++)
        all |= (words)rows->digits[group];
    const bool is_long = any((lanes)(all >> 52));
    for (size_t group = 0; group < rows->groups; group++) {
        const reals scale = scale_of(rows->mark[group], word_count);
        const words digits = (words)rows->digits[group];
        rows->digits[group] =
            (lanes)(is_long ? divide_long(digits, scale) : to_reals(digits) / scale);
    }
}

INLINE void store_values(tile *rows, plain_column *column, size_t first, bool real)
{
    char *const values = (char *)column->values + WORD * first;
    const lanes missing_value =
        real ? (lanes)((reals){} + RF_MISSING_REAL) : (lanes){} + RF_MISSING_INT;
    lanes all_done = ~(lanes){};
    for (size_t group = 0; group < rows->groups; group++) {
        const lanes negative = is_negative(rows->front[group]);
        const lanes size = rows->digits[group];
        const lanes missing = is_missing(rows, group);
        const lanes value =
            choose(missing, missing_value,
                   real ? size | (negative & INT64_MIN) : (size ^ negative) - negative);
        memcpy(values + group * sizeof value, &value, sizeof value);
        all_done &= rows->plain[group] |= missing;
    }
    const size_t looked_at = any(~all_done) ? rows->groups * LANES : 0;
    for (size_t row = 0; row < looked_at; row++)
        if (!rows->plain[row / LANES][row % LANES])
            column->others[column->other_count++] = (uint16_t)(first + row);
}

INLINE uint32_t read_column(plain_column *column, size_t word_count, char mark)
{
    uint32_t seen = 0;
    tile rows;
    for (size_t first = 0; first < column->rows; first += TILE_ROWS) {
        load_cells(&rows, column->cells + first, MIN(column->rows - first, TILE_ROWS), word_count);
        find_digits(&rows, word_count, mark);
        if (mark != 0)
            close_up(&rows, word_count);
        add_up(&rows, word_count);
        seen |= seen_in(&rows, mark);
        if (mark != 0)
            scale_digits(&rows, word_count);
        store_values(&rows, column, first, mark != 0);
    }
    return seen;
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
