/* How a rank's memory budget is shared out. */
#ifndef STORE_BUDGET_H
#define STORE_BUDGET_H

#include "base/memory.h"

#define LEAST_BUDGET (1 * MIB)

/* Fails, naming the least that would do, if the budget is too small for anything. */
bool budget_set(uint64_t bytes);
uint64_t budget_total(void);

uint64_t budget_for_tables(void);  /* key tables and their sorting, while mapping */
uint64_t budget_for_runs(void);    /* blocks of runs that stay in memory */
uint64_t budget_for_buffers(void); /* merging or exchanging */

/* Fails, naming the least budget that would do, if `what` does not fit the tables' share. */
bool budget_require(uint64_t bytes, const char *what);

/* The same for one record of a key table. Up to FREE_RECORD_SIZE, any budget will do. */
#define FREE_RECORD_SIZE (2 * MIB)
bool budget_require_record(size_t size);

#endif
