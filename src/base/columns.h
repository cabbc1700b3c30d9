/* Types and batches: their sizes, slices of them, and batches built up in memory. */
#ifndef BASE_COLUMNS_H
#define BASE_COLUMNS_H

#include "base/buffer.h"
#include "base/memory.h"

const char *type_name(rf_type type);

/* Bytes that one row takes in a column's `values`. */
size_t value_size(rf_type type, uint32_t width);

/* Rows [first, first + rows) of a batch. `columns` has room for its columns. */
rf_batch batch_slice(const rf_batch *batch, size_t first, size_t rows, rf_column *columns);

/* Bytes that one row takes in all of a batch's `values`. */
size_t batch_row_size(const rf_batch *batch);

/* The given rows of a batch, as `columns` whose values are in `space`. Text is not copied. */
void batch_pick(const rf_batch *batch, const uint32_t *rows, size_t count, rf_column *columns,
                char *space);

/* Bytes that a batch's values take, with the text and sparse entries that they point to. */
size_t batch_bytes(const rf_batch *batch);

/* For a vector, `index` counts elements. Not for sparse columns. */
ALWAYS_INLINE bool is_present(const void *values, rf_type type, size_t index)
{
    if (type == RF_TEXT)
        return !rf_missing(((const rf_text *)values)[index]);
    if (type == RF_REAL || type == RF_VECTOR)
        return !rf_missing(((const double *)values)[index]);
    return !rf_missing(((const int64_t *)values)[index]);
}

rf_value column_value(const rf_column *column, size_t row);
rf_value missing_value(rf_type type); /* an empty vector stands for one of missing elements */

/* Owns copies of the rows that it is given. */
typedef struct {
    size_t rows;
    size_t capacity;
    size_t row_size; /* over all columns' `values` */
    size_t column_count;
    rf_column *columns;
    arena contents; /* of text and sparse values */
    rf_batch view;
} batch_builder;

void builder_init(batch_builder *builder, rf_schema schema);
void builder_free(batch_builder *builder);
void builder_clear(batch_builder *builder);

/* Makes room for `more` rows, to be filled through builder_values and then added to `rows`. */
void builder_reserve(batch_builder *builder, size_t more);

static inline void *builder_values(const batch_builder *builder, size_t column)
{
    return (void *)builder->columns[column].values;
}

/* Sets one value, of the column's own type, in a reserved row. */
void builder_set(batch_builder *builder, size_t column, size_t row, const rf_value *value);

void builder_add_row(batch_builder *builder, const rf_value *values);
void builder_add_batch(batch_builder *builder, const rf_batch *batch);

static inline size_t builder_bytes(const batch_builder *builder)
{
    return builder->rows * builder->row_size + builder->contents.used;
}

/* The batch itself if its text is padded, or else a copy that replaces the builder's rows. */
const rf_batch *builder_padded(batch_builder *builder, const rf_batch *batch);

/* The rows so far, until the builder next changes. */
const rf_batch *builder_batch(batch_builder *builder);

#endif
