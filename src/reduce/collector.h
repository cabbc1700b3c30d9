/* The rows that one rank emits to one table, on their way into runs. */
#ifndef REDUCE_COLLECTOR_H
#define REDUCE_COLLECTOR_H

#include "reduce/accumulate.h"
#include "reduce/recent_keys.h"
#include "reduce/table_plan.h"

typedef struct {
    const table_plan *plan;
    run_set runs[RUN_KINDS];

    key_table tables[RUN_KINDS];
    accumulator *adder;
    recent_keys recent;
    key_list keys;
    buffer states;
    buffer bound; /* under a limit, the key past which no row can make it */
    run in_order;
    uint64_t rows_in_order;
    position last;
} collector;

void collector_init(collector *rows, const table_plan *plan);
void collector_free(collector *rows);

size_t collector_most_rows(const collector *rows);

/* At most that many rows, with padded text, the first at position `first`. */
void collector_add(collector *rows, const rf_batch *batch, position first);

/* Memory that flushing and then collector_shrink would give back. */
size_t collector_bytes(const collector *rows);

/* Puts all that was added into `runs`. */
void collector_flush(collector *rows);
void collector_shrink(collector *rows);

#endif
