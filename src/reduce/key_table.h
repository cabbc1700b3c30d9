/* The buffer in front of a run: records in arrival order, found again by a hash of their keys. */
#ifndef REDUCE_KEY_TABLE_H
#define REDUCE_KEY_TABLE_H

#include "store/key.h"
#include "store/merge.h"
#include "store/row_values.h"

/* Starts as zeros, with `state_size` and `initial` set if keys are to be found. */
typedef struct {
    size_t state_size;   /* a multiple of 8. One that is 8 past a multiple of 16 is aligned to 16 */
    const void *initial; /* nullptr for zeros */

    /* Each is a record_header, its key filled to key_room, and its value filled to 8 bytes. */
    buffer entries;
    size_t count;
    buffer slots;
    size_t slot_count;
    uint64_t keys_seen;
    bool appending; /* keys hardly repeat, so they are left for the sort to combine */
    buffer work;
} key_table;

/* Points to each key's state, adding those that are new, until the table next changes. */
void key_table_find(key_table *table, const key_list *keys, void **states);

/* The same, but nullptr for a key that is not there. */
void key_table_peek(key_table *table, const key_list *keys, void **states);

/* Makes room for so many keys at once, rather than growing as they come. */
void key_table_expect(key_table *table, size_t keys);

/* From now until it is drained, skips the search if it has been finding next to nothing. */
void key_table_stop_if_unique(key_table *table);

typedef struct {
    const row_layout *layout;
    const rf_column *columns;
    size_t most_bytes; /* of all the rows' values */
    rf_text last_key;  /* if not empty, rows past it are left out */
} appended_rows;

/* Adds a record for each of one or more keys, with no search. Returns the size of the longest. */
size_t key_table_append(key_table *table, const key_list *keys, const appended_rows *rows);

/* With what draining it will take. */
size_t key_table_bytes(const key_table *table);

/*
 * Sorts the records into a run, and empties the table but keeps its memory. Records that differ
 * only in the last `tie_size` bytes of their keys must have arrived in order. If the rule's limit
 * was reached, `last_key` gets the last key that was kept.
 */
void key_table_drain(key_table *table, merge_rule rule, size_t tie_size, run *into,
                     buffer *last_key);

/* Leaves it empty and ready for use. */
void key_table_free(key_table *table);

/* The key of a state, if key_room of its size is KEY_STEP. */
static inline rf_text short_key_of(const void *state)
{
    const char *const key = (const char *)state - KEY_STEP;
    return (rf_text){key, ((const record_header *)key)[-1].key_size};
}

/* The entries that a batch's rows belong to. */
typedef struct {
    void *const *states;
    const rf_text *keys; /* may be nullptr if all are short */
} row_entries;

static inline rf_text key_of_row(row_entries entries, size_t row)
{
    return entries.keys != nullptr ? entries.keys[row] : short_key_of(entries.states[row]);
}

/* Folds the two halves of a 128-bit product, so that every bit of the input reaches every bit. */
static inline uint64_t mix_step(const char *bytes, uint64_t hash)
{
    const uint64_t *const words = (const uint64_t *)bytes;
    const uint64_t a = words[0] ^ hash;
    const uint64_t b = words[1] ^ 0x9e3779b97f4a7c15U;
    return a * b ^ (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

/* Of a key in a key_list. The same on every rank. */
static inline uint64_t key_hash(rf_text key)
{
    uint64_t hash = mix_step(key.data, 0x243f6a8885a308d3U);
    for (size_t at = KEY_STEP; __builtin_expect(at < key.size, 0); at += KEY_STEP)
        hash = mix_step(key.data + at, hash);
    return hash ^ hash >> 29;
}

#endif
