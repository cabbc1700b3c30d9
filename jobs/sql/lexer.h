/* The script as tokens, and a cursor over them for the parser. */
#ifndef SQL_LEXER_H
#define SQL_LEXER_H

#include "context.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL
} token_kind;

typedef struct {
    token_kind kind;
    const char *text; /* without quotes */
    place at;
    place end;
} token;

typedef struct {
    context *sql;
    const token *next;
    size_t depth; /* of the parser's recursion */
} cursor;

/* The tokens end with two of TOKEN_END, so that looking one ahead is always safe. */
cursor tokenize(context *sql);

/* A keyword, in any letter case, or a symbol. */
bool token_is(const token *candidate, const char *spelling);

/* Whether a token can be a name. A reserved word needs quotes. */
bool token_is_name(const token *candidate);

bool accept(cursor *in, const char *spelling);
bool accept_pair(cursor *in, const char *first, const char *second);
void expect(cursor *in, const char *spelling);
const char *expect_name(cursor *in, const char *what);

/* Fails at the next token, by the name of the feature if it begins one that is not supported. */
[[noreturn]] void unexpected(cursor *in, const char *wanted);

/* Around each recursion of the parser, which refuses nesting that could overflow the stack. */
void descend(cursor *in);
void ascend(cursor *in);

#endif
