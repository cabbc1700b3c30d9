/* Numbers with either decimal mark, and with or without marks between the thousands. */
#include "input/cells/cells.h"

#include "base/memory.h"
#include "base/parse.h"

enum { LONGEST_NUMBER = 1100, SHORTEST_PHONE_NUMBER = 10 };

/* A number's spelling under one decimal mark, rewritten plainly. */
typedef struct {
    char plain[LONGEST_NUMBER];
    size_t size;
    size_t whole_digits;
    bool marked; /* it has a point or a comma */
} spelling;

static size_t copy_digits(rf_text *rest, spelling *to)
{
    size_t count = 0;
    for (; count < rest->size && is_digit(rest->data[count]); count++)
        to->plain[to->size + count] = rest->data[count];
    to->size += count;
    *rest = text_after(*rest, count);
    return count;
}

/* The size of the mark between thousands that `rest` starts with, or 0. */
static size_t group_mark_size(rf_text rest, char decimal)
{
    static const char *const wide_marks[] = {"\u00a0", "\u202f", "\u2009", "\u2019"};
    if (rest.size < 4)
        return 0;
    if (rest.data[0] == (decimal == '.' ? ',' : '.') || rest.data[0] == ' ' || rest.data[0] == '\'')
        return 1;
    for (size_t i = 0; rest.data[0] & 0x80 && i < COUNT_OF(wide_marks); i++)
        if (memcmp(rest.data, wide_marks[i], strlen(wide_marks[i])) == 0)
            return strlen(wide_marks[i]);
    return 0;
}

/* Groups have three digits, though in India all but the last have two: 12,34,567. */
static bool copy_groups(rf_text *rest, char decimal, spelling *to)
{
    const rf_text mark = {rest->data, group_mark_size(*rest, decimal)};
    if (mark.size == 0)
        return true;
    if (to->size == 0 || to->size > 3 || to->plain[0] == '0')
        return false;
    to->marked = mark.data[0] == '.' || mark.data[0] == ',';
    bool pairs_allowed = mark.data[0] == ',' && to->size < 3;
    size_t digits = 0;
    while (rest->size > mark.size && memcmp(rest->data, mark.data, mark.size) == 0) {
        *rest = text_after(*rest, mark.size);
        digits = copy_digits(rest, to);
        if (digits != 3 && !(digits == 2 && pairs_allowed))
            return false;
        pairs_allowed &= digits == 2;
    }
    return digits == 3;
}

static bool copy_exponent(rf_text *rest, spelling *to)
{
    /* Fortran's 1.5D+03 always has the mark and the sign, which a code such as 1D3 lacks. */
    const bool fortran = to->marked && rest->size > 2 && (rest->data[0] | 0x20) == 'd' &&
                         (rest->data[1] == '+' || rest->data[1] == '-');
    if (fortran)
        *rest = text_after(*rest, 1);
    else if (!take_byte(rest, 'e') && !take_byte(rest, 'E'))
        return true;
    to->plain[to->size++] = 'e';
    if (take_byte(rest, '-'))
        to->plain[to->size++] = '-';
    else
        take_byte(rest, '+');
    return copy_digits(rest, to) > 0;
}

static bool respell(rf_text text, char decimal, spelling *to)
{
    to->size = 0;
    to->marked = false;
    const size_t leading = copy_digits(&text, to);
    if (!copy_groups(&text, decimal, to))
        return false;
    size_t digits = to->whole_digits = to->size;
    if (take_byte(&text, decimal)) {
        to->marked = true;
        to->plain[to->size++] = '.';
        digits += copy_digits(&text, to);
    }
    if (to->whole_digits == leading && !copy_exponent(&text, to))
        return false;
    return digits > 0 && text.size == 0;
}

static bool is_ip_address(rf_text text)
{
    for (size_t part = 0; part < 4; part++) {
        uint32_t value = 0;
        if ((part > 0 && !take_byte(&text, '.')) || !take_digits(&text, 3, &value) || value > 255)
            return false;
    }
    return text.size == 0;
}

static uint32_t convert(const spelling *number, bool negative, cell_number *value)
{
    const rf_text plain = {number->plain, number->size};
    const bool whole = number->size == number->whole_digits;
    uint32_t seen = number->whole_digits > 1 && plain.data[0] == '0' ? SEEN_CODE : 0;
    if (whole && parse_int(plain, &value->integer)) {
        value->real = negative ? -(double)value->integer : (double)value->integer;
        value->integer = negative ? -value->integer : value->integer;
        return seen | SEEN_WHOLE;
    }
    if (!parse_real(plain, &value->real) || isinf(value->real))
        return 0; /* 12e3456 is a hash */
    value->real = negative ? -value->real : value->real;
    /* 12.0 can be a declared int, while a double still holds every digit. */
    const bool exact = fabs(value->real) < 0x1p53 && value->real == trunc(value->real);
    value->integer = exact ? (int64_t)value->real : RF_MISSING_INT;
    return seen | SEEN_REAL | (whole ? SEEN_CODE : 0);
}

static uint32_t read_infinity(rf_text text, bool negative, cell_number *value)
{
    if (!(take_word(&text, "infinity") || take_word(&text, "inf")) || text.size > 0)
        return 0;
    *value = (cell_number){negative ? -INFINITY : INFINITY, RF_MISSING_INT};
    return SEEN_REAL;
}

uint32_t read_number(rf_text cell, const reading *how, const read_options *options,
                     cell_number *value)
{
    if (cell.size == 0 || cell.size >= LONGEST_NUMBER)
        return 0;
    const bool negative =
        take_byte(&cell, '-') || (cell.data[0] & 0x80 && take_word(&cell, "\u2212"));
    const bool plus = !negative && take_byte(&cell, '+');
    if (cell.size > 0 && (cell.data[0] | 0x20) == 'i')
        return read_infinity(cell, negative, value);

    spelling point;
    spelling comma;
    const bool as_point = options->decimal != ',' && respell(cell, '.', &point);
    const bool as_comma = options->decimal != '.' && (!as_point || point.marked) &&
                          respell(cell, ',', &comma) && !is_ip_address(cell);
    if (!as_point && !as_comma)
        return 0;
    const spelling *const number = as_point && (!as_comma || how->decimal == '.') ? &point : &comma;
    uint32_t seen = convert(number, negative, value);
    if (as_point && as_comma)
        return point.size > point.whole_digits ? SEEN_UNSURE_POINT : SEEN_UNSURE_COMMA;
    if (seen != 0 && number->marked)
        seen |= as_point ? SEEN_DECIMAL_POINT : SEEN_DECIMAL_COMMA;
    if (plus && seen == SEEN_WHOLE && number->size >= SHORTEST_PHONE_NUMBER)
        seen |= SEEN_CODE;
    return seen;
}
