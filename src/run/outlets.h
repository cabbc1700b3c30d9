/* Where emitted rows go while a stage maps: a collector for each table, within the budget. */
#ifndef RUN_OUTLETS_H
#define RUN_OUTLETS_H

#include "reduce/collector.h"
#include "run/counters.h"
#include "run/ledger.h"

typedef struct {
    collector rows;
    batch_builder pending; /* single rows and small batches, until they fill one */
    size_t held;           /* by the collector, with what it has emptied but not freed */
} outlet;

/* All that some map tasks have produced. */
typedef struct {
    outlet *tables;
    size_t count;
    counters counted;
    ledger done;

    position next; /* of the next row emitted */
    size_t held;
    rf_column *slice;
} outlets;

void outlets_init(outlets *out, const table_plan *plans, size_t count);
void outlets_free(outlets *out);

/* The batch has the table's types. */
void outlets_add(outlets *out, size_t table, const rf_batch *batch);

/* Hands one table's pending rows, or every table's, to its collector. */
void outlets_settle_table(outlets *out, size_t table);
void outlets_settle(outlets *out);

/* Puts everything into the collectors' runs, and frees their tables. */
void outlets_flush(outlets *out);

#endif
