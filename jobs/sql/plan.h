/*
 * A script as tables to compute. Each is one flow of rows, from files or earlier tables through
 * filters and joins, that ends in a reduce. Tables whose flows read the same files share a stage.
 */
#ifndef SQL_PLAN_H
#define SQL_PLAN_H

#include "relation.h"

typedef struct table table;
typedef LIST(table *) table_list;

/* A filter, or else a join to the table `right`, whose first columns are its keys. */
typedef struct {
    expr *condition; /* of a left join: what a match must meet besides, or nullptr */
    table *right;
    expr_list keys;
    bool outer;
    double growth; /* of a join: the rows expected out for each row in */

    /* While its stage runs. */
    const rf_batch *gathered;
    rf_lookup *lookup;
} step;

/* Whether a flow's rows arrive in the order that the query gives them. */
typedef enum { ORDER_KEPT, ORDER_KEPT_IF_KEYS_UNIQUE, ORDER_LOST } arrival;

typedef struct {
    /* The source: files, or a table, which with `shuffled.right` is joined to another. */
    leaf *files;
    table *data;
    step shuffled;
    expr *position; /* of a row in the source */

    LIST(step) steps;

    expr_list order; /* the positions that order its rows; none if their order cannot show */
    arrival arrives;
} flow;

typedef enum { TABLE_ROWS, TABLE_GROUPS, TABLE_CONCATENATION, TABLE_ONE_ROW } table_kind;

struct table {
    table_kind kind;
    size_t number; /* in EXPLAIN */
    flow rows;
    table_list parts;

    /* The variables that later flows know its columns by: the values, then any aggregates. */
    expr_list columns;
    expr_list values;
    aggregate_list aggregates;
    sort_key_list order;
    uint64_t limit; /* or 0 */

    /* Of a statement's result: its name, and which columns it has under which names. */
    const char *name;
    expr_list shown;
    name_list names;

    bool settled;           /* the joins that it has left are broadcast, */
    double broadcast_bytes; /* and take this much */
    bool finished;
    rf_data *data;
    double expected_rows; /* 0 until estimated */
};

typedef struct {
    context *sql;
    table_list tables;
    double broadcast_rows; /* the most that a join's side can have, to be copied to each rank */
} plan;

/* ---- plan.c ---- */

void plan_statement(plan *all, const char *name, const block *rows);

/* A leaf's rows that meet `filters`, with at least the variables `needed`. */
flow plan_leaf(plan *all, leaf *from, expr_list needed, expr_list filters, bool ordered);

void add_filters(context *sql, flow *rows, expr_list conditions);

/* A table for one side of a join: its keys, then the variables `carried`. */
table *join_side(plan *all, flow rows, expr_list keys, expr_list carried);

/* The variables that a table mentions, from one of its steps on. */
expr_list variables_from(context *sql, const table *target, size_t first_step);

/* ---- plan_joins.c ---- */

/* A block's rows that also meet `filters`, with the variables that `wanted` mentions. */
flow plan_block(plan *all, const block *rows, expr_list wanted, expr_list filters, bool ordered);

/* Ends the table's flow before a join, and has both sides shuffled. */
void shuffle_join(plan *all, table *target, size_t join_step);

/* ---- estimate.c: these sample the input, and so are only for joins and EXPLAIN ---- */

double source_rows(plan *all, const flow *rows);
double step_growth(plan *all, const step *taken);
double flow_rows(plan *all, const flow *rows);
double table_rows(plan *all, table *target);

/* How many values it takes before any filter, or else `fallback`. */
double distinct_values(plan *all, expr *value, double fallback);

/* The bytes that one stage's copies may take. Asking ties a checkpoint to the memory budget. */
double broadcast_budget(plan *all);

/* What a copy of a table takes on each rank, with its index. Measured, once the table exists. */
double broadcast_size(plan *all, table *side);
bool can_broadcast(plan *all, table *side, double bytes_taken);

/* ---- schedule.c ---- */

/* Hands over the tables in stages. A table that needs no pass over rows comes alone. */
typedef void stage_handler(plan *all, table_list stage, void *state);
void schedule(plan *all, stage_handler *handle, void *state);

/* ---- stage.c and explain.c ---- */

void run_plan(plan *all);
void explain_plan(plan *all);

#endif
