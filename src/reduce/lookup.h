/* An index of rows by key: see rf_lookup_create. */
#ifndef REDUCE_LOOKUP_H
#define REDUCE_LOOKUP_H

#include "reduce/key_table.h"

/* Fewer than RF_NO_ROW rows. Their text need not be padded. */
rf_lookup *lookup_create(const rf_batch *rows, size_t key_count);
void lookup_destroy(rf_lookup *lookup);

/* Fails if the first columns of `keys` are not of the indexed types. */
bool lookup_find(rf_lookup *lookup, const rf_batch *keys, uint32_t *rows);

#endif
