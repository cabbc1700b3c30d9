/* A rank's runs of one table, merged and turned into its share of the result. */
#ifndef REDUCE_FINISH_H
#define REDUCE_FINISH_H

#include "reduce/table_plan.h"
#include "store/share.h"

typedef struct finisher finisher;

/* A user's callbacks may leave finish_table for good, so the caller holds the finisher. */
finisher *finisher_create(const table_plan *plan, share *result);
void finisher_destroy(finisher *work);

/* Consumes the runs. `task` is for the user's reducer. */
bool finish_table(finisher *work, run_set runs[RUN_KINDS], rf_task *task, bool make_empty_row);

/* For the user's reducer: see rf_next_values, and a row of the `yields` columns. */
const rf_batch *finisher_next_values(finisher *work);
void finisher_yield(finisher *work, const rf_value *values);

#endif
