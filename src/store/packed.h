/*
 * A batch as one record, column by column. Integers and the sizes of texts are stored as the
 * narrowest offsets from their least; reals are raw, and are read in place.
 */
#ifndef STORE_PACKED_H
#define STORE_PACKED_H

#include "base/columns.h"
#include "store/run.h"

/* Adds a batch of padded text to a run, and returns the record's value. The key's size is a
 * multiple of 8, which keeps reals aligned. */
rf_text packed_add(run *to, rf_text key, const rf_batch *batch);

/* The same for some columns of a packed batch, which are copied as they are. */
rf_text packed_add_columns(run *to, rf_text packed, rf_schema schema, const size_t *columns,
                           size_t count);

typedef struct {
    uint64_t rows;
    uint64_t bytes; /* by batch_bytes */
} packed_header;

packed_header packed_size(rf_text packed);

typedef struct {
    rf_schema schema;
    rf_column *columns;
    buffer *values;
    rf_batch batch;
} batch_unpacker;

void unpacker_init(batch_unpacker *reader, rf_schema schema);
void unpacker_free(batch_unpacker *reader);

/* The `wanted` columns, or all for nullptr. They point into the record, and last until the next
 * call.
 */
const rf_batch *packed_read(batch_unpacker *reader, rf_text packed, const bool *wanted);

#endif
