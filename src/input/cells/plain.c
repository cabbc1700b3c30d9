/*
 * Columns of plainly spelled numbers and times. Digits are read eight at a time in a 64-bit word,
 * with no branch on a cell's sign, its length within a word, or its being empty.
 */
#include "input/cells/cells.h"

#include "base/bridge/from_chars.h"
#include "base/memory.h"
#include "base/parse.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

enum { WORD = 8, MOST_DIGITS = 19 };

static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

static inline uint64_t load_word(const char *text)
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return word;
}

/* The first `count` bytes as digit values, moved to the top of a word: its last digit is last. */
static inline uint64_t load_digits(const char *text, size_t count)
{
    const size_t half_shift = 4 * (WORD - count); /* two halves, since 64 is no valid shift */
    return (load_word(text) ^ EACH_BYTE('0')) << half_shift << half_shift;
}

/* The top bit of each byte that is not a digit's value. */
static inline uint64_t non_digits(uint64_t digits)
{
    return (digits | (digits + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

static inline uint64_t digits_value(uint64_t digits)
{
    digits = (digits * (10 * 0x100 + 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 * 0x10000 + 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (10000 * UINT64_C(0x100000000) + 1) >> 32;
}

/* Appends up to 24 digits to `*value`. */
static inline bool append_digits(const char *text, size_t count, uint64_t *value)
{
    uint64_t wrong = 0;
    for (size_t word = 0; word < 3; word++) {
        const size_t step = MIN(count, WORD);
        const uint64_t digits = load_digits(text, step);
        wrong |= non_digits(digits);
        *value = *value * tens[step] + digits_value(digits);
        text += step;
        count -= step;
    }
    return wrong == 0;
}

/* A cell without its minus sign. An empty one stands as "0", to take the same path as the rest. */
typedef struct {
    const char *data;
    size_t size;
    bool negative;
    bool empty;
} magnitude;

static inline magnitude magnitude_of(const rf_text *cell)
{
    static const char zero[RF_PADDING] = "0";
    const bool empty = cell->size == 0;
    const char *const choices[] = {cell->data, zero};
    const char *const data = choices[empty];
    const bool negative = data[0] == '-';
    return (magnitude){data + negative, cell->size + empty - negative, negative, empty};
}

/* R writes NA wherever a number is missing, so it must not be slow. */
static inline bool is_na(const rf_text *cell)
{
    return cell->size == 2 && memcmp(cell->data, "NA", 2) == 0;
}

static uint32_t read_ints(const rf_text *cells, size_t *first, size_t rows, int64_t *values)
{
    uint32_t seen = 0;
    size_t row = *first;
    for (; row < rows; row++) {
        const magnitude text = magnitude_of(&cells[row]);
        uint64_t value = 0;
        bool plain = false;
        if (text.size - 1 < WORD) {
            const uint64_t digits = load_digits(text.data, text.size);
            value = digits_value(digits);
            plain = non_digits(digits) == 0;
        } else if (text.size - 1 < MOST_DIGITS) {
            plain = append_digits(text.data, text.size, &value) && value <= INT64_MAX;
        }
        if (!plain) {
            if (!is_na(&cells[row]))
                break;
            values[row] = RF_MISSING_INT;
            seen |= SEEN_NULL_WORD;
            continue;
        }
        seen |= (uint32_t)!text.empty * SEEN_WHOLE;
        seen |= (uint32_t)((text.data[0] == '0') & (text.size > 1)) * SEEN_CODE;
        value = (value ^ -(uint64_t)text.negative) + text.negative;
        values[row] = (int64_t)(value | (uint64_t)text.empty << 63);
    }
    *first = row;
    return seen;
}

/* A number's digits, and how many come before and after its decimal mark. */
typedef struct {
    double value;
    size_t whole;
    size_t decimals;
} decimal;

static inline bool read_short_real(magnitude text, char mark, decimal *number)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    const uint64_t digits = load_digits(text.data, text.size);
    const uint64_t mark_bit = non_digits(digits) >> 7;
    const bool marked = mark_bit != 0;
    const uint64_t before = mark_bit - marked;
    const uint64_t cleared = digits ^ mark_bit * (uint8_t)(mark ^ '0');
    number->decimals = (size_t)(63 - __builtin_ctzll(mark_bit | UINT64_C(1) << 63)) / 8;
    number->whole = text.size - number->decimals - marked;
    /* Both numbers are exact doubles, so their quotient is rounded rightly. */
    const uint64_t joined = (cleared & before) << 8 | (cleared & ~before);
    number->value = (double)(int64_t)digits_value(joined) / scales[number->decimals];
    return (((cleared & mark_bit * 0xff) | (mark_bit & before)) == 0) & (text.size > marked);
}

static inline bool read_long_real(magnitude text, char mark, decimal *number)
{
    uint64_t ends = non_digits(load_word(text.data) ^ EACH_BYTE('0'));
    uint64_t digits = 0;
    if (ends != 0) {
        number->whole = (size_t)__builtin_ctzll(ends) / 8;
        digits = digits_value(load_digits(text.data, number->whole));
    } else {
        ends = non_digits(load_word(text.data + WORD) ^ EACH_BYTE('0'));
        number->whole =
            MIN(text.size, WORD + (size_t)__builtin_ctzll(ends | UINT64_C(1) << 63) / 8);
        append_digits(text.data, number->whole, &digits);
    }
    const bool marked = number->whole < text.size;
    number->decimals = text.size - number->whole - marked;
    if ((marked && text.data[number->whole] != mark) ||
        number->decimals + (digits != 0 ? number->whole : 0) > MOST_DIGITS)
        return false;
    return append_digits(text.data + number->whole + 1, number->decimals, &digits) &&
           real_from_digits(digits, -(int64_t)number->decimals, &number->value);
}

/* What the shapes of a column's numbers show: one bit for each shape. */
enum { SHAPE_WHOLE, SHAPE_MARKED, SHAPE_EMPTY, SHAPE_UNSURE, SHAPE_CODE };

static uint32_t seen_in_shapes(uint32_t shapes, char mark)
{
    const bool point = mark == '.';
    return (shapes & 1 << SHAPE_WHOLE ? SEEN_WHOLE : 0U) |
           (shapes & 1 << SHAPE_MARKED
                ? SEEN_REAL | (point ? SEEN_DECIMAL_POINT : SEEN_DECIMAL_COMMA)
                : 0U) |
           (shapes & 1 << SHAPE_UNSURE ? (point ? SEEN_UNSURE_POINT : SEEN_UNSURE_COMMA) : 0U) |
           (shapes & 1 << SHAPE_CODE ? SEEN_CODE : 0U);
}

static uint32_t read_reals(const rf_text *cells, size_t *first, size_t rows, char mark,
                           double *values)
{
    static const double factors[] = {1, -1, RF_MISSING_REAL};
    uint32_t seen = 0;
    uint32_t shapes = 0;
    size_t row = *first;
    for (; row < rows; row++) {
        const magnitude text = magnitude_of(&cells[row]);
        decimal number = {0};
        if (!(text.size <= WORD ? read_short_real(text, mark, &number)
                                : read_long_real(text, mark, &number))) {
            if (!is_na(&cells[row]))
                break;
            values[row] = RF_MISSING_REAL;
            seen |= SEEN_NULL_WORD;
            continue;
        }
        const bool zero_first = text.data[0] == '0';
        const bool unsure = (number.decimals == 3) & (number.whole - 1 < 3) & !zero_first;
        shapes |= 1U << ((number.whole < text.size) + 2 * (text.empty | unsure));
        shapes |= (uint32_t)(zero_first & (number.whole > 1)) << SHAPE_CODE;
        values[row] = number.value * factors[text.negative + 2 * text.empty];
    }
    *first = row;
    return seen | seen_in_shapes(shapes, mark);
}

static uint32_t read_times(const rf_text *cells, size_t *first, size_t rows, int64_t *values)
{
    uint32_t seen = 0;
    size_t row = *first;
    for (; row < rows; row++) {
        if (cells[row].size == 0)
            values[row] = RF_MISSING_INT;
        else if (parse_iso_time(cells[row], &values[row]))
            seen = SEEN_TIME;
        else
            break;
    }
    *first = row;
    return seen;
}

uint32_t read_plain_cells(const rf_text *cells, size_t *row, size_t rows, const reading *how,
                          void *values)
{
    if (how->type == RF_INT)
        return read_ints(cells, row, rows, values);
    if (how->type == RF_REAL)
        return read_reals(cells, row, rows, how->decimal, values);
    return read_times(cells, row, rows, values);
}
