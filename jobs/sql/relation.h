/*
 * A query once its names are resolved. A block joins leaves, filters the rows and computes outputs.
 * Whatever needs a reduce is a leaf, with blocks of its own as inputs; any other subquery is merged
 * into the block that uses it.
 */
#ifndef SQL_RELATION_H
#define SQL_RELATION_H

#include "expr.h"
#include "syntax.h"

enum { MAX_LEAVES = 16 }; /* the join order takes time in 2 to this power */

#define NO_LIMIT INT64_MAX

typedef struct leaf leaf;

typedef struct {
    LIST(leaf *) leaves; /* in the order written, which orders the rows */
    expr_list conditions;
    expr_list outputs;
    name_list names;
} block;

typedef struct {
    const char *function; /* as rf_table names it */
    expr_list arguments;
    const expr *fraction; /* of a quantile */
    expr *result;
} aggregate;

typedef LIST(aggregate) aggregate_list;

typedef struct {
    expr *value;
    bool descending;
    bool nulls_first;
} sort_key;

typedef LIST(sort_key) sort_key_list;

typedef enum { LEAF_FILES, LEAF_ONE_ROW, LEAF_GROUP, LEAF_SORT, LEAF_UNION } leaf_kind;

struct leaf {
    leaf_kind kind;
    bool outer;   /* the right side of a left join, */
    expr_list on; /* on these conditions */

    /* Variables. Each stands for the output of the same index in the inputs: a group's keys. */
    expr_list columns;
    LIST(block *) inputs;

    struct source *source;
    expr *filename;
    bool every_column; /* the query asks for *, which the sample may not have shown in full */

    aggregate_list aggregates;

    sort_key_list order;
    int64_t limit;
    int64_t offset;
};

/* A block for each statement. */
block **bind_script(context *sql, const script *parsed);

#endif
