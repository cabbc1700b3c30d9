#include "input/jsonl/text.h"

#include <utf8proc.h>

enum {
    UNIT_SIZE = 6, /* \uXXXX */
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_COUNT = 0x400,
    REPLACEMENT = 0xfffd
};

/* The UTF-16 unit that an escape at `at` spells, or -1. */
static int32_t read_unit(const char *at, const char *end)
{
    if (end - at < UNIT_SIZE || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < UNIT_SIZE; i++) {
        const int letter = at[i] | 0x20;
        if (at[i] >= '0' && at[i] <= '9')
            unit = unit * 16 + (at[i] - '0');
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + (letter - 'a' + 10);
        else
            return -1;
    }
    return unit;
}

static bool is_surrogate(int32_t unit, int32_t kind)
{
    return unit >= kind && unit < kind + SURROGATE_COUNT;
}

/* Moves past the escape at `*at`, and gives its character, or -1. */
static int32_t read_escape(const char **at, const char *end)
{
    static const char simple[128] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                     ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const uint8_t letter = end - *at > 1 ? (uint8_t)(*at)[1] : 0;
    if (letter < sizeof simple && simple[letter] != 0) {
        *at += 2;
        return simple[letter];
    }
    const int32_t unit = read_unit(*at, end);
    if (unit < 0)
        return -1;
    *at += UNIT_SIZE;
    if (!is_surrogate(unit, HIGH_SURROGATE))
        return is_surrogate(unit, LOW_SURROGATE) ? REPLACEMENT : unit;
    const int32_t low = read_unit(*at, end);
    if (!is_surrogate(low, LOW_SURROGATE))
        return REPLACEMENT;
    *at += UNIT_SIZE;
    return 0x10000 + (unit - HIGH_SURROGATE) * SURROGATE_COUNT + (low - LOW_SURROGATE);
}

bool json_unescape(rf_text text, char *out, size_t *size)
{
    const char *const end = text.data + text.size;
    *size = 0;
    for (const char *at = text.data; at < end;) {
        if (*at == '\\') {
            const int32_t code = read_escape(&at, end);
            if (code < 0)
                return false;
            *size += (size_t)utf8proc_encode_char(code, (uint8_t *)out + *size);
        } else {
            const char *const escape = memchr(at, '\\', (size_t)(end - at));
            const size_t plain = (size_t)((escape != nullptr ? escape : end) - at);
            memcpy(out + *size, at, plain);
            *size += plain;
            at += plain;
        }
    }
    return true;
}
