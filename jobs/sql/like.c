/* LIKE and ILIKE: % is any run of characters, and _ is one character. */
#include "functions.h"

enum { NO_ESCAPE = -1 };

static size_t next_character(rf_text text, size_t at)
{
    do
        at++;
    while (at < text.size && continues_character(text.data[at]));
    return at;
}

/* On a mismatch only the last % need take more, so the time is at most the sizes' product. */
static bool matches(rf_text text, rf_text pattern, int escape)
{
    size_t at = 0;
    size_t step = 0;
    size_t retry_at = 0;
    size_t retry_step = 0; /* 0 until a % is passed */
    while (at < text.size) {
        const bool escaped = step < pattern.size && (unsigned char)pattern.data[step] == escape;
        const bool more = step + escaped < pattern.size;
        if (more && !escaped && pattern.data[step] == '%') {
            retry_step = ++step;
            retry_at = at;
        } else if (more && !escaped && pattern.data[step] == '_') {
            at = next_character(text, at);
            step++;
        } else if (more && pattern.data[step + escaped] == text.data[at]) {
            at++;
            step += escaped ? 2 : 1;
        } else if (retry_step > 0) {
            at = retry_at = next_character(text, retry_at);
            step = retry_step;
        } else {
            return false;
        }
    }
    while (step < pattern.size && pattern.data[step] == '%' && escape != '%')
        step++;
    return step == pattern.size;
}

static int escape_byte(const call *c, size_t row, rf_text escape)
{
    if (escape.size > 1)
        fail_call(c, row, "ESCAPE takes one ASCII character");
    return escape.size == 0 ? NO_ESCAPE : (unsigned char)escape.data[0];
}

KERNEL2(like, int64_t, rf_text, rf_text, matches(a, b, NO_ESCAPE))
KERNEL3(like_escaped, int64_t, rf_text, rf_text, rf_text, matches(a, b, escape_byte(c, row, d)))

/* A constant pattern with % only at its ends is a plain search. */
static expr *build_like(context *sql, const function *self, place at, expr_list arguments)
{
    static const char *const SEARCHES[2][2] = {{"=", "starts_with"}, {"ends_with", "contains"}};
    const expr *const pattern = arguments.items[1];
    if (pattern->kind == EXPR_CONSTANT && !is_null(pattern)) {
        const char *const whole = pattern->constant.text.data;
        const char *const word = whole + strspn(whole, "%");
        const size_t size = strcspn(word, "%_");
        if (word[size + strspn(word + size, "%")] == '\0')
            return CALL(sql, at, SEARCHES[word > whole][word[size] == '%'], arguments.items[0],
                        make_text(sql, rf_format(sql->task, "%.*s", (int)size, word)));
    }
    return apply(sql, self, at, TYPE(TYPE_BOOL), arguments);
}

static expr *build_ilike(context *sql, const function *, place at, expr_list arguments)
{
    for (size_t i = 0; i < arguments.count; i++)
        arguments.items[i] = CALL(sql, at, "lower", arguments.items[i]);
    return call_function(sql, at, "LIKE", arguments);
}

const function LIKE_FUNCTIONS[] = {
    {"LIKE", "tt", .run = like, .build = build_like},
    {"LIKE", "ttt", TYPE_BOOL, .run = like_escaped},
    {"ILIKE", "tt", .build = build_ilike},
    {"ILIKE", "ttt", .build = build_ilike},
    {},
};
