/* One rank's rows of a finished table, in order, as a run of packed batches. */
#ifndef STORE_SHARE_H
#define STORE_SHARE_H

#include "store/packed.h"

/* Batches are cut to about this many rows and bytes, so that one stays in the processor's cache. */
#define BATCH_ROWS ((size_t)1024)
#define BATCH_BYTES (512 * KIB)

static inline bool builder_is_full(const batch_builder *builder)
{
    return builder->rows >= BATCH_ROWS || builder_bytes(builder) >= BATCH_BYTES;
}

/* Starts as zeros. */
typedef struct {
    run batches;
    uint64_t rows;
    uint64_t bytes; /* by batch_bytes */
} share;

void share_add(share *to, const rf_batch *batch);
void share_add_packed(share *to, rf_text packed);
void share_add_builder(share *to, batch_builder *builder); /* and empties it */
void share_add_columns(share *to, share *from, rf_schema schema, const size_t *columns,
                       size_t count);
void share_truncate(share *rows, rf_schema schema, uint64_t most);
void share_free(share *rows);

/* A small share as plain bytes. Those of several may be put one after another. */
void share_to_bytes(share *rows, buffer *bytes);
void share_add_bytes(share *to, rf_text bytes);
void share_bytes_to_builder(const buffer *bytes, rf_schema schema, batch_builder *into);

typedef struct {
    run_cursor records;
    batch_unpacker batches;
    const bool *wanted;
} share_cursor;

/* Seals the share. `wanted` is as for packed_read. */
void share_open(share_cursor *cursor, share *rows, rf_schema schema, const bool *wanted);
const rf_batch *share_next(share_cursor *cursor);
void share_close(share_cursor *cursor);

#endif
