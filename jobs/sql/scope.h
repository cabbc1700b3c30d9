/* What names mean inside one SELECT, and turning its expressions' syntax into typed ones. */
#ifndef SQL_SCOPE_H
#define SQL_SCOPE_H

#include "relation.h"

typedef struct {
    const char *name;
    expr *value;
    bool merged; /* by USING: it is only found under its table's name */
} scope_column;

typedef struct {
    const char *alias;
    LIST(scope_column) columns;
    leaf *files; /* if it is read straight from them */
} scope_table;

typedef struct {
    context *sql;
    LIST(scope_table) tables;
    LIST(scope_column) aliases; /* of the select list so far */
    leaf *group;                /* collects the aggregates */
    const expr_list *having;    /* in HAVING, the keys: any other column yields to an alias */
} scope;

/* ---- scope.c ---- */

/* Among the tables from index `first` to before `end`. nullptr if there is none. */
scope_column *find_column(scope *names, size_t first, size_t end, const char *name, place at);

expr *resolve_column(scope *names, const node *reference);

/* Adds the columns of * or table.* to the outputs. */
void expand_star(scope *names, const node *star, block *selected);

/* ---- bind_expression.c ---- */

expr *bind_expression(scope *names, const node *syntax);

/* The same, where aggregates cannot be. */
expr *bind_plain(scope *names, const node *syntax, const char *clause);

/* ---- aggregates.c ---- */

bool is_aggregate(const char *name);
bool holds_aggregate(const scope *names, const expr *value); /* of this SELECT */
void add_aggregate_names(context *sql, name_list *names);
expr *bind_aggregate(scope *names, const node *syntax);

#endif
