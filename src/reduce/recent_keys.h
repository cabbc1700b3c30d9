/*
 * A cache in front of a key table that has few keys, each a number or a short text. It goes by a
 * cell as it is, which saves encoding it and searching.
 */
#ifndef REDUCE_RECENT_KEYS_H
#define REDUCE_RECENT_KEYS_H

#include "reduce/key_table.h"

/* Starts as zeros. */
typedef struct {
    struct recent_slots *slots;
    const char *entries; /* of the table, which the slots point into; nullptr if they are stale */
    uint32_t batches_to_sit_out; /* after one that it hardly helped with */
    key_list missed;
} recent_keys;

/*
 * As keys_encode and then key_table_find, for up to BATCH_ROWS keys of one column, all of them
 * short. False if it does not apply: they must then be found in that way.
 */
bool recent_keys_find(recent_keys *recent, key_table *table, const rf_column *column, size_t rows,
                      void **states);

/* For when the table is emptied. */
void recent_keys_free(recent_keys *recent);

#endif
