/*
 * A run: records in key order, in pointer-free blocks that are the same bytes in memory, in a
 * message and on disk. Blocks past the budget spill. A failure to spill or to read back is recorded
 * with fail(), and the run then reads as shorter, so callers check failed() once their work is
 * done.
 */
#ifndef STORE_RUN_H
#define STORE_RUN_H

#include "base/buffer.h"
#include "store/scratch.h"

#define RUN_BLOCK_SIZE SCRATCH_SLOT_SIZE
#define LARGEST_RECORD GIB

/* In a block, each record is this, its key and its value. */
typedef struct {
    uint32_t key_size;
    uint32_t value_size;
} record_header;

/* RF_PADDING bytes can be read past either part. */
typedef struct {
    rf_text key;
    rf_text value;
} record;

/* memcmp order, the shorter first, of keys that are padded. */
static inline int key_compare(rf_text a, rf_text b)
{
    const size_t shared = MIN(a.size, b.size);
    for (size_t at = 0; at < shared; at += sizeof(uint64_t)) {
        uint64_t x = 0;
        uint64_t y = 0;
        memcpy(&x, a.data + at, sizeof x);
        memcpy(&y, b.data + at, sizeof y);
        if (x == y)
            continue;
        if (at + (size_t)__builtin_ctzll(x ^ y) / 8 >= shared)
            break;
        return __builtin_bswap64(x) < __builtin_bswap64(y) ? -1 : 1;
    }
    return (a.size > b.size) - (a.size < b.size);
}

static inline bool key_starts_with(rf_text key, rf_text prefix)
{
    return key.size >= prefix.size && key_compare((rf_text){key.data, prefix.size}, prefix) == 0;
}

typedef struct {
    char *data; /* nullptr if spilled */
    uint64_t place;
    size_t size;
} run_block;

/* Starts as zeros. */
typedef struct {
    run_block *blocks;
    size_t block_count;
    uint64_t bytes;
    buffer open; /* the block being written */
} run;

void run_make_room(run *to, size_t size);

/* Adds a record, and returns where its key and then its value go. RF_PADDING more may
 * be written. */
static inline char *run_add(run *to, size_t key_size, size_t value_size)
{
    const record_header header = {(uint32_t)key_size, (uint32_t)value_size};
    const size_t size = sizeof header + key_size + value_size;
    if (to->open.data == nullptr || to->open.capacity - to->open.size < size)
        run_make_room(to, size);
    char *const start = to->open.data + to->open.size;
    to->open.size += size;
    memcpy(start, &header, sizeof header);
    return start + sizeof header;
}

/* memcpy between padded places, with no call for the usual short sizes. */
static inline void copy_padded(char *to, const char *from, size_t size)
{
    if (size > (size_t)4 * RF_PADDING) {
        memcpy(to, from, size);
        return;
    }
    for (size_t at = 0; at < size; at += RF_PADDING)
        memcpy(to + at, from + at, RF_PADDING);
}

static inline void run_put(run *to, record item)
{
    char *const place = run_add(to, item.key.size, item.value.size);
    copy_padded(place, item.key.data, item.key.size);
    copy_padded(place + item.key.size, item.value.data, item.value.size);
}

/* Ends the block being written. A run is sealed before it is read. */
void run_seal(run *to);
void run_free(run *records);

/* A block's bytes: its own memory, or `space` filled from disk. nullptr on failure. */
const char *run_block_bytes(const run_block *block, buffer *space);
void run_block_free(run_block *block);

/* Moves the records into `count + 1` empty runs. A key equal to a splitter goes to the right. */
void run_split(run *whole, const rf_text *splitters, size_t count, run *parts);

typedef struct {
    run *records;
    bool consume; /* free each block once it has been read */
    size_t next_block;
    const char *next;
    const char *end;
    buffer space;
} run_cursor;

bool run_cursor_load(run_cursor *cursor);
void run_cursor_free(run_cursor *cursor);

static inline record record_at(const char *start)
{
    record_header header;
    memcpy(&header, start, sizeof header);
    const char *const key = start + sizeof header;
    return (record){{key, header.key_size}, {key + header.key_size, header.value_size}};
}

static inline const char *record_end(record item)
{
    return item.value.data + item.value.size;
}

/* The record lasts until the next call. */
static inline bool run_next(run_cursor *cursor, record *item)
{
    if (cursor->next == cursor->end && !run_cursor_load(cursor))
        return false;
    *item = record_at(cursor->next);
    cursor->next = record_end(*item);
    return true;
}

/* Runs of one kind of record, whose keys may overlap. Starts as zeros. */
typedef struct {
    run *runs;
    size_t count;
} run_set;

/* Seals the run and takes it over, unless it is empty. */
void run_set_add(run_set *set, run *records);
uint64_t run_set_bytes(const run_set *set);
void run_set_free(run_set *set);

#endif
