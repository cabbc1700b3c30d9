/*
 * What every part of the sql job shares: the script, memory, lists and errors. All memory is the
 * framework's, and an error ends the job, so nothing here is freed or returns a status.
 */
#ifndef SQL_CONTEXT_H
#define SQL_CONTEXT_H

#include <rankfold.h>

typedef struct {
    rf_task *task;
    const char *script;
    const char *origin; /* of the script, in messages: "query" or a file's name */
    struct expr_pool *pool;
    struct evaluator *evaluator;
    struct source *sources;
} context;

/* A place in the script: bytes from its start. */
typedef size_t place;

#define NEW(sql, type) ((type *)rf_alloc((sql)->task, sizeof(type)))
#define NEW_ARRAY(sql, type, count) ((type *)rf_alloc((sql)->task, sizeof(type) * ((count) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A list starts as zeros. Of two copies of one list, only one may be appended to. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* The value must not itself append to the list. */
#define APPEND(sql, list, ...)                                                                     \
    do {                                                                                           \
        (list).items = list_grow(sql, (list).items, (list).count, sizeof((list).items[0]));        \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

void *list_grow(context *sql, void *items, size_t count, size_t item_size);

typedef LIST(const char *) name_list;

/* Names are equal in any letter case. nullptr equals nothing. */
bool same_name(const char *left, const char *right);
bool has_name(name_list names, const char *name);

/* `name`, or else the first of name_1, name_2, ... that is not yet in `taken`; which it joins. */
const char *claim_name(context *sql, name_list *taken, const char *name);

const char *join_names(context *sql, name_list names, const char *separator);

/* "; did you mean X?" if one of `known` is near, else "". */
const char *suggestion(context *sql, const char *name, name_list known);

/* Ends the job with a message that shows the place. */
[[noreturn]] void fail_at(context *sql, place at, const char *format, ...) RF_PRINTF(3);
[[noreturn]] void refuse(context *sql, place at, const char *feature);

static inline bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

#endif
