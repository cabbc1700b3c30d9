/*
 * The values that a sorted row carries. They are never compared, so they are stored as is quickest,
 * kind by kind, and within a kind in column order:
 *
 *   real, time       8 bytes
 *   int              a byte for the length, then that many of its lowest bytes
 *   text             a byte for the size, or a mark and then the size as an int; then its bytes
 *   vector, sparse   as in a key
 */
#ifndef STORE_ROW_VALUES_H
#define STORE_ROW_VALUES_H

#include "base/columns.h"

typedef enum { VALUES_WHOLE, VALUES_INT, VALUES_TEXT, VALUES_OTHER, VALUE_KINDS } value_kind;

typedef struct {
    const uint32_t *columns; /* the indexes of each kind, one kind after another */
    const uint32_t *ends[VALUE_KINDS];
} row_layout;

row_layout row_layout_of(rf_schema values, arena *pool);

/* Text must be padded. It takes no more than key_column_bound allows, and writes up to RF_PADDING
 * bytes past what it returns. */
char *row_put(char *out, const row_layout *layout, const rf_column *columns, size_t row);

/* Into a reserved row of a builder, whose column `first` is the first of the values. */
void row_get(const char *in, const row_layout *layout, batch_builder *into, size_t first,
             size_t row);

#endif
