/* The second half of a stage: from every rank's runs to each rank's share of the results. */
#ifndef RUN_REDUCING_H
#define RUN_REDUCING_H

#include "reduce/finish.h"
#include "run/data.h"
#include "run/mapper.h"

/* The table that a user's reducer is being called for. */
typedef struct reducing {
    const table_plan *plan;
    finisher *work;
    run_set *runs;
    rf_task *task;
    rf_value *row; /* room for one of its yields */
    bool makes_empty_row;
} reducing;

/* A user's `merge` may fail or crash in the middle of a save or an exchange, which this rank must
 * still see through. */
void guard_user_merges(table_plan *plan);

/* Fills `results`, one for each of the mapper's tables, and names how the ranks combined them.
 * Collective. */
bool reduce_tables(mapper *work, rf_data *const *results, const char **strategy);

#endif
