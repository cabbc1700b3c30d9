/* JSON's strings and white space. */
#ifndef INPUT_JSONL_TEXT_H
#define INPUT_JSONL_TEXT_H

#include <rankfold.h>

static inline bool is_json_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* A token, given where the one after it begins. */
static inline rf_text json_token(const char *start, const char *next)
{
    while (is_json_space(next[-1]))
        next--;
    return (rf_text){start, (size_t)(next - start)};
}

static inline rf_text json_unquoted(rf_text string)
{
    return (rf_text){string.data + 1, string.size - 2};
}

/* Of a byte in a string, after its opening quote. */
static inline bool is_escaped(const char *byte)
{
    bool escaped = false;
    while (*--byte == '\\')
        escaped = !escaped;
    return escaped;
}

/* Writes no more than `text.size` bytes. Half of a surrogate pair, which is what is left of an
 * emoji cut in two, becomes U+FFFD. False for an escape that JSON lacks. */
bool json_unescape(rf_text text, char *out, size_t *size);

#endif
