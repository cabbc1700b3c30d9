#include "lexer.h"

#include <ctype.h>

enum { MAX_NESTING = 200 };

static const char DIGITS[] = "0123456789";

static const char *const RESERVED[] = {
    "all",   "and",     "as",       "asc",    "between", "by",    "case",  "cast",  "create",
    "cross", "desc",    "distinct", "else",   "end",     "false", "from",  "group", "having",
    "ilike", "in",      "inner",    "is",     "isnull",  "join",  "left",  "like",  "limit",
    "not",   "notnull", "null",     "offset", "on",      "or",    "order", "outer", "select",
    "table", "then",    "true",     "union",  "using",   "when",  "where", "with"};

/* Words and symbols that begin SQL outside the subset. The reserved ones cannot be names. */
static const struct {
    const char *spelling;
    const char *feature;
    bool reserved;
} UNSUPPORTED[] = {
    {"right", "RIGHT JOIN", true},
    {"full", "FULL JOIN", true},
    {"natural", "NATURAL JOIN", true},
    {"semi", "SEMI JOIN", true},
    {"anti", "ANTI JOIN", true},
    {"asof", "ASOF JOIN", true},
    {"positional", "POSITIONAL JOIN", true},
    {"lateral", "LATERAL", true},
    {"intersect", "INTERSECT", true},
    {"except", "EXCEPT", true},
    {"window", "WINDOW", true},
    {"qualify", "QUALIFY", true},
    {"pivot", "PIVOT", true},
    {"unpivot", "UNPIVOT", true},
    {"tablesample", "TABLESAMPLE", true},
    {"fetch", "FETCH", true},
    {"into", "SELECT INTO", true},
    {"collate", "COLLATE", true},
    {"similar", "SIMILAR TO", true},
    {"glob", "GLOB", true},
    {"any", "ANY", true},
    {"some", "SOME", true},
    {"array", "ARRAY", true},
    {"at", "AT TIME ZONE", true},
    {"using", "USING SAMPLE", true},
    {"percent", "LIMIT in percent", false},
    {"exclude", "EXCLUDE", false},
    {"replace", "REPLACE", false},
    {"rename", "RENAME", false},
    {"values", "VALUES", false},
    {"view", "CREATE VIEW", false},
    {"insert", "INSERT", false},
    {"update", "UPDATE", false},
    {"delete", "DELETE", false},
    {"drop", "DROP", false},
    {"alter", "ALTER", false},
    {"copy", "COPY", false},
    {"describe", "DESCRIBE", false},
    {"summarize", "SUMMARIZE", false},
    {"analyze", "ANALYZE", false},
    {"set", "SET", false},
    {"pragma", "PRAGMA", false},
    {"[", "a list or a subscript", false},
    {"{", "a struct", false},
    {"->", "the operator ->", false},
    {"~", "the operator ~", false},
    {"&", "the operator &", false},
    {"|", "the operator |", false},
    {"<<", "the operator <<", false},
    {">>", "the operator >>", false},
    {"?", "a parameter", false},
    {"$", "a parameter", false},
};

static const char *const TWO_BYTE_SYMBOLS[] = {"<=", ">=", "<>", "!=", "==", "||",
                                               "::", "//", "**", "->", "<<", ">>"};

static bool starts_word(char byte)
{
    return isalpha((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static place skip_block_comment(context *sql, place start)
{
    place at = start;
    size_t open = 0;
    do {
        const char *const next = sql->script + at;
        if (*next == '\0')
            fail_at(sql, start, "this comment is never closed");
        const bool opens = next[0] == '/' && next[1] == '*';
        const bool closes = next[0] == '*' && next[1] == '/';
        open = open + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (open > 0);
    return at;
}

static place skip_space(context *sql, place at)
{
    for (;;) {
        const char *const next = sql->script + at;
        if (isspace((unsigned char)*next))
            at++;
        else if (next[0] == '-' && next[1] == '-')
            at += strcspn(next, "\r\n");
        else if (next[0] == '/' && next[1] == '*')
            at = skip_block_comment(sql, at);
        else
            return at;
    }
}

static token quoted_token(context *sql, place at)
{
    const char *const script = sql->script;
    const char quote = script[at];
    place end = at + 1;
    for (; script[end] != quote || script[end + 1] == quote; end += script[end] == quote ? 2 : 1)
        if (script[end] == '\0')
            fail_at(sql, at, "this quote is never closed");
    if (quote == '"' && end == at + 1)
        fail_at(sql, at, "a name cannot be empty; text goes in single quotes");

    char *const text = rf_alloc(sql->task, end - at);
    size_t size = 0;
    for (place next = at + 1; next < end; next += script[next] == quote ? 2 : 1)
        text[size++] = script[next];
    return (token){quote == '"' ? TOKEN_QUOTED_NAME : TOKEN_STRING, text, at, end + 1};
}

static size_t number_size(const char *text)
{
    const char *end = text + strspn(text, DIGITS);
    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    if (*end == 'e' || *end == 'E') {
        const char *const exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (isdigit((unsigned char)*exponent))
            end = exponent + strspn(exponent, DIGITS);
    }
    return (size_t)(end - text);
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (starts_word(text[size]) || isdigit((unsigned char)text[size]) || text[size] == '$')
        size++;
    return size;
}

static size_t symbol_size(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(TWO_BYTE_SYMBOLS); i++)
        if (strncmp(text, TWO_BYTE_SYMBOLS[i], 2) == 0)
            return 2;
    return 1;
}

static token read_token(context *sql, place at)
{
    const char *const text = sql->script + at;
    if (*text == '\'' || *text == '"')
        return quoted_token(sql, at);

    token_kind kind = TOKEN_SYMBOL;
    size_t size = symbol_size(text);
    if (starts_word(*text)) {
        kind = TOKEN_WORD;
        size = word_size(text);
    } else if (isdigit((unsigned char)text[*text == '.'])) {
        kind = TOKEN_NUMBER;
        size = number_size(text);
        if (starts_word(text[size]))
            fail_at(sql, at, "a number runs into a word; a name like this needs double quotes");
    }
    return (token){kind, memcpy(rf_alloc(sql->task, size + 1), text, size), at, at + size};
}

cursor tokenize(context *sql)
{
    LIST(token) tokens = {};
    place end = 0;
    for (place at = skip_space(sql, 0); sql->script[at] != '\0'; at = skip_space(sql, end)) {
        APPEND(sql, tokens, read_token(sql, at));
        end = tokens.items[tokens.count - 1].end;
    }
    for (int copy = 0; copy < 2; copy++)
        APPEND(sql, tokens, (token){TOKEN_END, "", end, end});
    return (cursor){.sql = sql, .next = tokens.items};
}

bool token_is(const token *candidate, const char *spelling)
{
    return (candidate->kind == TOKEN_WORD || candidate->kind == TOKEN_SYMBOL) &&
           same_name(candidate->text, spelling);
}

bool token_is_name(const token *candidate)
{
    if (candidate->kind != TOKEN_WORD)
        return candidate->kind == TOKEN_QUOTED_NAME;
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
        if (token_is(candidate, RESERVED[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++)
        if (UNSUPPORTED[i].reserved && token_is(candidate, UNSUPPORTED[i].spelling))
            return false;
    return true;
}

bool accept(cursor *in, const char *spelling)
{
    const bool found = token_is(in->next, spelling);
    in->next += found;
    return found;
}

bool accept_pair(cursor *in, const char *first, const char *second)
{
    if (!token_is(in->next, first) || !token_is(in->next + 1, second))
        return false;
    in->next += 2;
    return true;
}

void expect(cursor *in, const char *spelling)
{
    if (!accept(in, spelling))
        unexpected(in, spelling);
}

const char *expect_name(cursor *in, const char *what)
{
    if (!token_is_name(in->next))
        unexpected(in, what);
    return (in->next++)->text;
}

void unexpected(cursor *in, const char *wanted)
{
    const token *const found = in->next;
    if (found->kind == TOKEN_END)
        fail_at(in->sql, found->at, "expected %s, but the query ends", wanted);
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++)
        if (token_is(found, UNSUPPORTED[i].spelling))
            fail_at(in->sql, found->at, "%s is not supported%s", UNSUPPORTED[i].feature,
                    UNSUPPORTED[i].reserved ? "; as a name, this word needs double quotes" : "");
    const bool is_keyword = found->kind == TOKEN_WORD && !token_is_name(found);
    fail_at(in->sql, found->at, "expected %s, but found %s%.*s", wanted,
            is_keyword ? "the keyword " : "", (int)(found->end - found->at),
            in->sql->script + found->at);
}

void descend(cursor *in)
{
    if (++in->depth > MAX_NESTING)
        fail_at(in->sql, in->next->at, "the query is nested more than %d deep", MAX_NESTING);
}

void ascend(cursor *in)
{
    in->depth--;
}
