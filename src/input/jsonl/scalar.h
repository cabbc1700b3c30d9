/* The grammar of JSON's numbers and words. The text is in a window, so it is padded. */
#ifndef INPUT_JSONL_SCALAR_H
#define INPUT_JSONL_SCALAR_H

#include "base/parse.h"
#include "input/jsonl/text.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* Past one digit or more, or else nullptr. */
static inline const char *past_digits(const char *at)
{
    if (!is_digit(*at))
        return nullptr;
    while (is_digit(*++at))
        continue;
    return at;
}

static inline const char *past_word(const char *at, const char *word)
{
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : nullptr;
}

static inline const char *past_number(const char *at)
{
    at += *at == '-';
    if (*at == 'I')
        return past_word(at, "Infinity");
    if (at[0] == '0' && is_digit(at[1]))
        return nullptr;
    at = past_digits(at);
    if (at != nullptr && *at == '.')
        at = past_digits(at + 1);
    if (at != nullptr && (*at | 0x20) == 'e')
        at = past_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* The top bit of each byte that is above `limit`. */
static inline uint64_t bytes_above(uint64_t bytes, uint8_t limit)
{
    return (bytes | (bytes + EACH_BYTE(0x7f - limit))) & EACH_BYTE(0x80);
}

/* Most numbers are up to eight digits and a point, which are checked at once, with no branch. */
static inline bool is_short_number(const char *start, const char *end)
{
    start += *start == '-';
    const size_t size = (size_t)(end - start);
    if (size - 1 >= sizeof(uint64_t))
        return false;
    uint64_t word = 0;
    memcpy(&word, start, sizeof word);
    const uint64_t inside = UINT64_MAX >> (64 - 8 * size);
    const uint64_t others = bytes_above(word ^ EACH_BYTE('0'), 9) & inside;
    const uint64_t point = others & -others & (inside >> 8 & ~UINT64_C(0xff));
    const bool zero_first = (start[0] == '0') & is_digit(start[1]);
    return (others == point) & (((word ^ EACH_BYTE('.')) & (point >> 7) * 0xff) == 0) & !zero_first;
}

/* Or nullptr if there is none. `NaN` and `Infinity` are not JSON, but Python writes them. */
static inline const char *past_scalar(const char *at)
{
    switch (*at) {
    case 'n':
        return past_word(at, "null");
    case 't':
        return past_word(at, "true");
    case 'f':
        return past_word(at, "false");
    case 'N':
        return past_word(at, "NaN");
    default:
        return past_number(at);
    }
}

#endif
