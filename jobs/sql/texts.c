/* Functions of text. Positions and lengths count characters, from 1. */
// rankfold: -lutf8proc
#include "functions.h"

#include <utf8proc.h>

enum { MAX_PADDED_LENGTH = 1 << 20 };

static char *new_text(const call *c, size_t size)
{
    return scratch(c->frame->sql, size);
}

static rf_text between(const char *begin, const char *end)
{
    return (rf_text){begin, (size_t)(end - begin)};
}

static const char *end_of(rf_text text)
{
    return text.data + text.size;
}

static int64_t length_of(rf_text text)
{
    int64_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += !continues_character(text.data[i]);
    return length;
}

/* The first `count` characters, or as many as there are. */
static rf_text head(rf_text text, int64_t count)
{
    size_t size = 0;
    for (; count > 0 && size < text.size; count--)
        do
            size++;
        while (size < text.size && continues_character(text.data[size]));
    return (rf_text){text.data, size};
}

static rf_text after(rf_text text, int64_t count)
{
    return between(end_of(head(text, count)), end_of(text));
}

static const char *find(rf_text text, rf_text wanted)
{
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

static bool has_at(rf_text text, size_t offset, rf_text wanted)
{
    return wanted.size <= text.size && memcmp(text.data + offset, wanted.data, wanted.size) == 0;
}

static int64_t position_of(rf_text text, rf_text wanted)
{
    const char *const found = find(text, wanted);
    return found == nullptr ? 0 : 1 + length_of(between(text.data, found));
}

static int64_t clamp(int64_t count)
{
    const int64_t limit = INT64_C(1) << 40; /* beyond any text, and safe to add to */
    return count > limit ? limit : count < -limit ? -limit : count;
}

/* A negative start counts from the end, and a negative length runs backwards. */
static rf_text substring(rf_text text, int64_t start, int64_t length)
{
    const int64_t anchor = start < 0 ? length_of(text) + clamp(start) : clamp(start) - 1;
    const int64_t first = length < 0 ? anchor + clamp(length) : anchor;
    const int64_t last = length < 0 ? anchor : anchor + clamp(length);
    return after(head(text, last), first);
}

static rf_text concatenate(const call *c, rf_text a, rf_text b)
{
    char *const joined = new_text(c, a.size + b.size);
    return between(joined, mempcpy(mempcpy(joined, a.data, a.size), b.data, b.size));
}

static rf_text replace(const call *c, rf_text text, rf_text old, rf_text new)
{
    size_t count = 0;
    const char *const end = end_of(text);
    for (const char *at = find(text, old); old.size > 0 && at != nullptr;
         at = find(between(at + old.size, end), old))
        count++;
    if (count == 0)
        return text;
    char *const result = new_text(c, text.size - count * old.size + count * new.size);
    char *out = result;
    for (; count > 0; count--) {
        const char *const at = find(text, old);
        out = mempcpy(mempcpy(out, text.data, (size_t)(at - text.data)), new.data, new.size);
        text = between(at + old.size, end);
    }
    return between(result, mempcpy(out, text.data, text.size));
}

/* Parts are counted from 1, or from -1 at the end. */
static rf_text split_part(rf_text text, rf_text separator, int64_t index)
{
    const char *const end = end_of(text);
    if (separator.size == 0)
        return substring(text, index, 1);
    if (index < 0) {
        index += 2;
        for (const char *at = find(text, separator); at != nullptr;
             at = find(between(at + separator.size, end), separator))
            index++;
    }
    for (; index > 0; index--) {
        const char *const at = find(text, separator);
        if (index == 1)
            return between(text.data, at != nullptr ? at : end);
        if (at == nullptr)
            break;
        text = between(at + separator.size, end);
    }
    return between(end, end);
}

/* Which ends a function works on: its `detail`. */
enum { AT_START = 1, AT_END = 2 };

static rf_text pad(const call *c, size_t row, rf_text text, int64_t length, rf_text filler)
{
    const int64_t have = length_of(text);
    if (length <= have)
        return head(text, length);
    if (length_of(filler) == 0 || length > MAX_PADDED_LENGTH)
        fail_call(c, row, "it needs some text to pad with, and a length up to %d",
                  MAX_PADDED_LENGTH);
    const size_t repeats = (size_t)((length - have) / length_of(filler)) + 1;
    char *const repeated = new_text(c, repeats * filler.size);
    for (size_t i = 0; i < repeats; i++)
        memcpy(repeated + i * filler.size, filler.data, filler.size);
    const rf_text padding = head((rf_text){repeated, repeats * filler.size}, length - have);
    return c->expr->detail == AT_START ? concatenate(c, padding, text)
                                       : concatenate(c, text, padding);
}

static utf8proc_ssize_t decode(rf_text text, utf8proc_int32_t *code)
{
    return utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, code);
}

/* With `unwanted` missing, spaces are. */
static bool is_unwanted(rf_text character, rf_text unwanted)
{
    if (!rf_missing(unwanted))
        return find(unwanted, character) != nullptr;
    utf8proc_int32_t code;
    return decode(character, &code) > 0 && utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

static rf_text trim(const call *c, rf_text text, rf_text unwanted)
{
    while ((c->expr->detail & AT_START) && text.size > 0 && is_unwanted(head(text, 1), unwanted))
        text = after(text, 1);
    while ((c->expr->detail & AT_END) && text.size > 0) {
        size_t last = text.size - 1;
        while (last > 0 && continues_character(text.data[last]))
            last--;
        if (!is_unwanted(between(text.data + last, end_of(text)), unwanted))
            break;
        text.size = last;
    }
    return text;
}

static inline rf_text change_case(const call *c, rf_text text, bool upper)
{
    char *const result = new_text(c, 2 * text.size); /* no letter grows by more than half */
    char *out = result;
    for (const char *next = text.data; next < end_of(text);) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t size =
            (unsigned char)*next < 0x80 ? 0 : decode(between(next, end_of(text)), &code);
        if (size > 0) {
            out += utf8proc_encode_char(upper ? utf8proc_toupper(code) : utf8proc_tolower(code),
                                        (utf8proc_uint8_t *)out);
            next += size;
        } else {
            const bool changes = (unsigned char)(*next - (upper ? 'a' : 'A')) <= 'z' - 'a';
            *out++ = (char)(*next++ ^ (changes ? 'a' - 'A' : 0));
        }
    }
    return between(result, out);
}

KERNEL1(text_length, int64_t, rf_text, length_of(a))
KERNEL1(text_size, int64_t, rf_text, (int64_t)a.size)
KERNEL1(text_lower, rf_text, rf_text, change_case(c, a, false))
KERNEL1(text_upper, rf_text, rf_text, change_case(c, a, true))
KERNEL1(trim_spaces, rf_text, rf_text, trim(c, a, RF_MISSING_TEXT))
KERNEL2(trim_characters, rf_text, rf_text, rf_text, trim(c, a, b))
KERNEL2(text_concat, rf_text, rf_text, rf_text, concatenate(c, a, b))
KERNEL2(text_contains, int64_t, rf_text, rf_text, find(a, b) != nullptr)
KERNEL2(text_starts, int64_t, rf_text, rf_text, has_at(a, 0, b))
KERNEL2(text_ends, int64_t, rf_text, rf_text, has_at(a, a.size - b.size, b))
KERNEL2(text_position, int64_t, rf_text, rf_text, position_of(a, b))
KERNEL2(text_left, rf_text, rf_text, int64_t, head(a, b < 0 ? length_of(a) + b : b))
KERNEL2(text_right, rf_text, rf_text, int64_t, after(a, b < 0 ? -b : length_of(a) - b))
KERNEL2(text_from, rf_text, rf_text, int64_t, substring(a, b, INT64_MAX))
KERNEL3(text_substring, rf_text, rf_text, int64_t, int64_t, substring(a, b, d))
KERNEL3(text_replace, rf_text, rf_text, rf_text, rf_text, replace(c, a, b, d))
KERNEL3(text_split_part, rf_text, rf_text, rf_text, int64_t, split_part(a, b, d))
KERNEL3(text_pad, rf_text, rf_text, int64_t, rf_text, pad(c, row, a, b, d))

/* Unlike ||, concat skips NULL. */
static expr *build_concat(context *sql, const function *, place at, expr_list arguments)
{
    expr *joined = nullptr;
    for (size_t i = 0; i < arguments.count; i++) {
        expr *const part = CALL(sql, at, "coalesce", arguments.items[i], make_text(sql, ""));
        joined = joined == nullptr ? part : CALL(sql, at, "||", joined, part);
    }
    return joined;
}

const function TEXT_FUNCTIONS[] = {
    {"||", "ss", TYPE_TEXT, .run = text_concat},
    {"concat", "s+", .build = build_concat},
    {"length", "t", TYPE_INT, .run = text_length},
    {"strlen", "t", TYPE_INT, .run = text_size},
    {"lower", "t", TYPE_TEXT, .run = text_lower},
    {"upper", "t", TYPE_TEXT, .run = text_upper},
    {"trim", "t", TYPE_TEXT, .run = trim_spaces, .detail = AT_START | AT_END},
    {"trim", "tt", TYPE_TEXT, .run = trim_characters, .detail = AT_START | AT_END},
    {"ltrim", "t", TYPE_TEXT, .run = trim_spaces, .detail = AT_START},
    {"ltrim", "tt", TYPE_TEXT, .run = trim_characters, .detail = AT_START},
    {"rtrim", "t", TYPE_TEXT, .run = trim_spaces, .detail = AT_END},
    {"rtrim", "tt", TYPE_TEXT, .run = trim_characters, .detail = AT_END},
    {"lpad", "tit", TYPE_TEXT, .run = text_pad, .detail = AT_START},
    {"rpad", "tit", TYPE_TEXT, .run = text_pad, .detail = AT_END},
    {"contains", "tt", TYPE_BOOL, .run = text_contains},
    {"starts_with", "tt", TYPE_BOOL, .run = text_starts},
    {"ends_with", "tt", TYPE_BOOL, .run = text_ends},
    {"strpos", "tt", TYPE_INT, .run = text_position},
    {"left", "ti", TYPE_TEXT, .run = text_left},
    {"right", "ti", TYPE_TEXT, .run = text_right},
    {"substring", "ti", TYPE_TEXT, .run = text_from},
    {"substring", "tii", TYPE_TEXT, .run = text_substring},
    {"replace", "ttt", TYPE_TEXT, .run = text_replace},
    {"split_part", "tti", TYPE_TEXT, .run = text_split_part},
    {},
};
