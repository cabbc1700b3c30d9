/* What the binding of queries and the binding of FROM share. */
#ifndef SQL_BIND_H
#define SQL_BIND_H

#include "scope.h"

/* The queries that have names, innermost first: those of WITH, then the earlier statements. */
typedef struct definition {
    const named_query *query;
    const struct definition *outer;
} definition;

typedef struct {
    context *sql;
    size_t depth;
    size_t queries;
} binder;

/* Each use of a named query binds it afresh, so that no two uses share a variable. */
block *bind_query(binder *state, const query *syntax, const definition *defined);

/* The block's leaves and join conditions. Their columns go into `names`. */
block *bind_from(binder *state, const select_clause *select, const definition *defined,
                 scope *names);

/* Gives `over` an input and a variable for each of its outputs. Returns a block of just those. */
block *select_from_leaf(context *sql, leaf *over, block *input);

leaf *new_leaf(context *sql, leaf_kind kind);

/* A block's outputs, as a table that can be named. */
scope_table table_of(context *sql, const block *rows);

#endif
