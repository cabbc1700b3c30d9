/* A stable radix sort of a key table's entries. */
#ifndef REDUCE_SORT_H
#define REDUCE_SORT_H

#include "store/run.h"

typedef struct {
    uint64_t prefix;   /* 8 bytes of the key, as a number. Equal keys end with equal prefixes */
    const char *entry; /* a record_header, then the key, filled with zeros to 8 bytes */
} sort_item;

static inline uint64_t sort_prefix(const char *entry, size_t depth)
{
    uint64_t bytes = 0;
    memcpy(&bytes, entry + sizeof(record_header) + depth, sizeof bytes);
    return __builtin_bswap64(bytes);
}

static inline sort_item sort_item_of(const char *entry)
{
    return (sort_item){sort_prefix(entry, 0), entry};
}

/* No key is the start of another. The last `tie_size` bytes of each need not be looked at. */
void sort_entries(sort_item *items, sort_item *spare, size_t count, size_t tie_size);

#endif
