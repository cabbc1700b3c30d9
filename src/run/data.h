/* The tables that a driver holds between stages. */
#ifndef RUN_DATA_H
#define RUN_DATA_H

#include "run/task.h"
#include "store/share.h"

#define NO_STAGE UINT32_MAX

struct rf_data {
    rf_schema schema;
    share rows;
    uint64_t first_row; /* of this rank's share */
    uint64_t total_rows;
    uint64_t total_bytes;
    uint64_t lineage; /* a digest of all that its rows depend on */
    uint32_t stage;   /* that made it, in the log */
    bool keyed;       /* the rows of a key must stay on one rank */

    bool released;
    bool published;
    bool absent; /* resumed from a checkpoint that had no need of its rows */
    bool gathered;
    batch_builder everything;
    buffer packed; /* what was gathered, on rank 0, until the journal has saved it */
    bool awaits_journal;
};

typedef struct published {
    const char *name;
    rf_data *data;
} published;

/* An empty table, which the driver's state owns. */
rf_data *data_create(rf_task *task, rf_schema schema, uint64_t lineage);
void data_destroy(rf_data *data);

/* Sets the totals and `first_row`, once every rank has its share. Collective. */
void data_count_rows(rf_data *data);

/* Leaves the driver unless the table's rows are there to be read. */
void data_require_rows(rf_task *task, const rf_data *data);

/* Fills `into` with the rows of `tables`, one after another, spread evenly. Collective. */
void data_spread(rf_task *task, rf_data *const *tables, size_t count, share *into);

#endif
