/* The script as it was written: what the parser makes, before any name is looked up. */
#ifndef SQL_SYNTAX_H
#define SQL_SYNTAX_H

#include "lexer.h"

enum { MAX_EXPRESSION_DEPTH = 1000 };

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_NUMBER,
    NODE_STRING,
    NODE_COLUMN,  /* `path` */
    NODE_STAR,    /* `path` is empty, or names a table */
    NODE_CALL,    /* a function or an operator, named by `text` */
    NODE_CAST,    /* to the type `text`; `path` holds its precision and scale */
    NODE_INTERVAL /* an amount of the unit `text` */
} node_kind;

typedef struct node node;
typedef LIST(node *) node_list;

struct node {
    node_kind kind;
    place at;
    const char *text;
    name_list path;
    node_list arguments;
    size_t depth;
    bool lenient;  /* TRY_CAST */
    bool distinct; /* of an aggregate, */
    node *filter;  /* as is this */
};

typedef struct query query;

typedef struct {
    node *value;
    const char *alias;
    const char *spelling;
} select_item;

typedef enum { FROM_PATH, FROM_NAME, FROM_QUERY } from_kind;

typedef struct {
    from_kind kind;
    place at;
    const char *name; /* or path */
    bool quoted;
    query *subquery;
    const char *alias;
    name_list column_aliases;
    bool after_comma;
    bool left_join;
    node *on;
    name_list using;
} from_item;

typedef struct {
    node *value;
    bool descending;
    bool nulls_first;
} order_item;

/* A query of WITH, or a statement. */
typedef struct {
    const char *name;
    place at;
    name_list column_aliases;
    query *body;
} named_query;

typedef LIST(named_query) named_query_list;

typedef struct {
    bool distinct;
    LIST(select_item) items;
    LIST(from_item) from;
    node *where;
    bool group_by_all;
    node_list group_by;
    node *having;
} select_clause;

typedef struct {
    query *body;
    bool distinct; /* follows UNION rather than UNION ALL */
} union_part;

struct query {
    place at;
    named_query_list with;
    select_clause *select;
    LIST(union_part) parts; /* if there is no `select`: a union, or one query in parentheses */
    LIST(order_item) order; /* an item with no value is ORDER BY ALL */
    node *limit;
    node *offset;
};

typedef struct {
    bool explain;
    named_query_list statements;
} script;

script parse_script(context *sql);
node *parse_expression(cursor *in);

/* Whether the next token begins a query. */
bool starts_query(const cursor *in);

#endif
