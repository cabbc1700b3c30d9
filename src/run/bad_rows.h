/* The table of the rows that --bad-rows skip dropped. */
#ifndef RUN_BAD_ROWS_H
#define RUN_BAD_ROWS_H

#include "run/data.h"
#include "run/inputs.h"
#include "run/ledger.h"

rf_schema bad_rows_schema(void);

/* Turns rows of BAD_ROW_COLUMNS into `numbered`, by rank 0's sorted ledger. Collective. */
void bad_rows_number(const rf_input *source, const ledger *all, rf_data *found, rf_data *numbered);

#endif
