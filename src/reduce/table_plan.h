/* A plugin's rf_table, parsed and checked. */
#ifndef REDUCE_TABLE_PLAN_H
#define REDUCE_TABLE_PLAN_H

#include "reduce/aggregates.h"
#include "store/merge.h"
#include "store/row_values.h"

/* What a record of the table's runs is. */
typedef enum {
    TABLE_AGGREGATED, /* a key and its tallies */
    TABLE_COMBINED,   /* a key and a user's state */
    TABLE_SORTED,     /* a row's key, order and position, and its values */
    TABLE_IN_ORDER    /* a position and a packed batch */
} table_kind;

/* A table has two kinds of run: its records, and the parts of its aggregates. */
enum { RECORD_RUNS, PART_RUNS, RUN_KINDS };

typedef struct {
    rf_table declared;
    table_kind kind;
    rf_schema emitted; /* the key's columns, then the values' */
    size_t key_count;
    rf_schema result;
    key_part *parts; /* of a record's key */
    size_t part_count;
    row_layout values; /* of a sorted row */
    aggregate_plan aggregates;
    size_t state_size;
    merge_rule rules[RUN_KINDS]; /* for a user's combiner, the caller sets them */
} table_plan;

/* The plan lives in the arena, and must not move. */
bool table_plan_parse(table_plan *plan, const rf_table *declared, arena *pool);

/* Rather than the zeros that end a list of them. */
static inline bool is_table(const rf_table *table)
{
    return table->name != nullptr || table->key != nullptr || table->values != nullptr ||
           table->reduce != nullptr || table->combiner != nullptr || table->walk != nullptr ||
           table->yields != nullptr || table->order != nullptr || table->limit > 0;
}

static inline bool table_has_positions(const table_plan *plan)
{
    return plan->kind == TABLE_SORTED || plan->kind == TABLE_IN_ORDER;
}

#endif
