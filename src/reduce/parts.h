/* Parts on their way into their key table. They wait here so that they too are found in batches. */
#ifndef REDUCE_PARTS_H
#define REDUCE_PARTS_H

#include "reduce/aggregates.h"
#include "reduce/key_table.h"

#define PARTS_AT_ONCE ((size_t)512)

/* Starts as zeros, with `table` set. */
typedef struct {
    key_table *table;
    key_list keys;
    char *next;
    size_t room;
    int128 weights[PARTS_AT_ONCE];
    void *states[PARTS_AT_ONCE];
} part_writer;

void parts_flush(part_writer *parts);
void parts_make_room(part_writer *parts, size_t room);

/* Starts a part of a key, and returns where at most `size` more bytes of it go. One that is not
 * ended is dropped. */
static inline char *part_start(part_writer *parts, rf_text key, uint32_t tally_number, size_t size)
{
    const size_t room = key_room(key.size + TALLY_NUMBER_SIZE + size);
    if (room > parts->room || parts->keys.count == PARTS_AT_ONCE)
        parts_make_room(parts, room);
    const uint32_t number = __builtin_bswap32(tally_number);
    copy_padded(parts->next, key.data, key.size);
    memcpy(parts->next + key.size, &number, sizeof number);
    return parts->next + key.size + sizeof number;
}

static inline void part_end(part_writer *parts, char *end, int128 weight)
{
    parts->weights[parts->keys.count] = weight;
    char *const next = keys_add(&parts->keys, parts->next, end);
    parts->room -= (size_t)(next - parts->next);
    parts->next = next;
}

/* A term that a sum's limbs cannot take, or an infinity. */
void parts_add_term(part_writer *parts, rf_text key, uint32_t tally_number, size_t element,
                    term outlier);

#endif
