/* Reading the lists in which a plugin declares columns, aggregates and orders. */
#ifndef BASE_DECLARATION_H
#define BASE_DECLARATION_H

#include "base/memory.h"

typedef struct {
    const char *member; /* of the plugin's struct, for messages */
    const char *whole;
    const char *next;
    arena *pool;
} declaration;

/* nullptr stands for an empty list. */
declaration declaration_start(const char *member, const char *text, arena *pool);

/* The most items that the list can hold. */
size_t declaration_capacity(const declaration *list);

/* Before each item: takes the comma between two. False at the end, and on failure. */
bool declaration_has_item(declaration *list);

/* Each takes the next token if it is the one asked for. A word in quotes is only ever a name. */
bool take_symbol(declaration *list, char symbol);
bool take_keyword(declaration *list, const char *word);
bool take_number(declaration *list, double *number);
bool take_type(declaration *list, rf_field *field);
const char *take_name(declaration *list);

/* Fails, pointing at the place. */
bool declaration_expected(const declaration *list, const char *what);

/* "name type, name type". */
bool parse_columns(const char *member, const char *text, arena *pool, rf_schema *schema);

const char *quote_name(arena *pool, const char *name);
const char *declare_columns(arena *pool, rf_schema schema);

#endif
