/* The map phase of a stage that reads kept data, or a join of two tables. */
#ifndef RUN_MAP_DATA_H
#define RUN_MAP_DATA_H

#include "run/verdict.h"

/* Maps what the sorted ledger lacks. Collective. */
map_outcome map_data(mapper *work, const char *name, const ledger *done);

#endif
