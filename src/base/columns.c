#include "base/columns.h"

const char *type_name(rf_type type)
{
    static const char *const names[] = {"any", "int", "real", "text", "time", "vector", "sparse"};
    return (size_t)type < COUNT_OF(names) ? names[type] : "unknown";
}

size_t value_size(rf_type type, uint32_t width)
{
    switch (type) {
    case RF_TEXT:
        return sizeof(rf_text);
    case RF_VECTOR:
        return width * sizeof(double);
    case RF_SPARSE:
        return sizeof(rf_sparse);
    default:
        return sizeof(int64_t);
    }
}

rf_batch batch_slice(const rf_batch *batch, size_t first, size_t rows, rf_column *columns)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        columns[i] = batch->columns[i];
        if (first > 0)
            columns[i].values = (const char *)columns[i].values +
                                first * value_size(columns[i].type, columns[i].width);
    }
    return (rf_batch){rows, batch->column_count, columns};
}

size_t batch_row_size(const rf_batch *batch)
{
    size_t size = 0;
    for (size_t i = 0; i < batch->column_count; i++)
        size += value_size(batch->columns[i].type, batch->columns[i].width);
    return size;
}

static inline void pick_values(char *to, const char *from, size_t size, const uint32_t *rows,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + rows[i] * size, size);
}

void batch_pick(const rf_batch *batch, const uint32_t *rows, size_t count, rf_column *columns,
                char *space)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        const rf_column *const from = &batch->columns[i];
        const size_t size = value_size(from->type, from->width);
        if (size == sizeof(int64_t)) /* a constant size needs no call */
            pick_values(space, from->values, sizeof(int64_t), rows, count);
        else if (size == sizeof(rf_text))
            pick_values(space, from->values, sizeof(rf_text), rows, count);
        else
            pick_values(space, from->values, size, rows, count);
        columns[i] = (rf_column){from->type, from->width, space, from->padded};
        space += count * size;
    }
}

size_t batch_bytes(const rf_batch *batch)
{
    size_t bytes = batch->rows * batch_row_size(batch);
    for (size_t i = 0; i < batch->column_count; i++) {
        const rf_column *const column = &batch->columns[i];
        if (column->type == RF_TEXT)
            for (size_t row = 0; row < batch->rows; row++)
                bytes += ((const rf_text *)column->values)[row].size;
        else if (column->type == RF_SPARSE)
            for (size_t row = 0; row < batch->rows; row++)
                bytes += ((const rf_sparse *)column->values)[row].size *
                         (sizeof(double) + sizeof(uint32_t));
    }
    return bytes;
}

rf_value column_value(const rf_column *column, size_t row)
{
    rf_value value = {.type = column->type};
    const size_t size = value_size(column->type, column->width);
    const char *const stored = (const char *)column->values + row * size;
    if (column->type == RF_VECTOR)
        value.vector = (rf_vector){(const double *)stored, column->width};
    else
        memcpy(&value.sparse, stored, size);
    return value;
}

rf_value missing_value(rf_type type)
{
    rf_value value = {.type = type, .sparse = {}};
    if (type == RF_INT || type == RF_TIME)
        value.integer = RF_MISSING_INT;
    else if (type == RF_REAL)
        value.real = RF_MISSING_REAL;
    return value;
}

void builder_init(batch_builder *builder, rf_schema schema)
{
    *builder = (batch_builder){.column_count = schema.count,
                               .columns = xcalloc(schema.count, sizeof(rf_column))};
    for (size_t i = 0; i < schema.count; i++) {
        const rf_field *const field = &schema.fields[i];
        builder->columns[i] = (rf_column){field->type, field->width, xmalloc(0), true};
        builder->row_size += value_size(field->type, field->width);
    }
}

void builder_free(batch_builder *builder)
{
    for (size_t i = 0; i < builder->column_count; i++)
        free(builder_values(builder, i));
    free(builder->columns);
    arena_free(&builder->contents);
    *builder = (batch_builder){};
}

void builder_clear(batch_builder *builder)
{
    builder->rows = 0;
    arena_reset(&builder->contents);
}

void builder_reserve(batch_builder *builder, size_t more)
{
    if (builder->capacity - builder->rows >= more)
        return;
    builder->capacity = MAX(builder->rows + more, 2 * builder->capacity);
    for (size_t i = 0; i < builder->column_count; i++) {
        rf_column *const column = &builder->columns[i];
        const size_t size = builder->capacity * value_size(column->type, column->width);
        column->values = xrealloc(builder_values(builder, i), size);
    }
}

static rf_sparse copy_sparse(arena *pool, rf_sparse row)
{
    if (row.size == 0)
        return (rf_sparse){};
    double *const values = arena_alloc(pool, row.size * (sizeof(double) + sizeof(uint32_t)));
    memcpy(values, row.values, row.size * sizeof(double));
    return (rf_sparse){memcpy(values + row.size, row.indexes, row.size * sizeof(uint32_t)), values,
                       row.size};
}

void builder_set(batch_builder *builder, size_t column, size_t row, const rf_value *value)
{
    void *const values = builder_values(builder, column);
    const size_t width = builder->columns[column].width;
    switch (builder->columns[column].type) {
    case RF_TEXT:
        ((rf_text *)values)[row] = arena_text(&builder->contents, value->text);
        break;
    case RF_VECTOR:
        for (size_t i = 0; i < width; i++)
            ((double *)values)[row * width + i] =
                value->vector.size ? value->vector.values[i] : RF_MISSING_REAL;
        break;
    case RF_SPARSE:
        ((rf_sparse *)values)[row] = copy_sparse(&builder->contents, value->sparse);
        break;
    default:
        memcpy((int64_t *)values + row, &value->integer, sizeof(int64_t));
    }
}

void builder_add_row(batch_builder *builder, const rf_value *values)
{
    builder_reserve(builder, 1);
    for (size_t i = 0; i < builder->column_count; i++)
        builder_set(builder, i, builder->rows, &values[i]);
    builder->rows++;
}

static void copy_texts(arena *pool, rf_text *texts, size_t rows, bool padded)
{
    size_t total = 0;
    for (size_t row = 0; row < rows; row++)
        total += texts[row].size;
    char *next = arena_bytes(pool, total);
    for (size_t row = 0; row < rows; row++) {
        const rf_text text = texts[row];
        if (text.data == nullptr)
            continue;
        if (padded && text.size <= RF_PADDING)
            memcpy(next, text.data, RF_PADDING); /* a fixed size needs no call */
        else
            memcpy(next, text.data, text.size);
        texts[row].data = next;
        next += text.size;
    }
}

void builder_add_batch(batch_builder *builder, const rf_batch *batch)
{
    if (batch->rows == 0)
        return;
    builder_reserve(builder, batch->rows);
    for (size_t i = 0; i < builder->column_count; i++) {
        const rf_column *const from = &batch->columns[i];
        const size_t size = value_size(from->type, from->width);
        void *const to = (char *)builder_values(builder, i) + builder->rows * size;
        memcpy(to, from->values, batch->rows * size);
        if (from->type == RF_TEXT)
            copy_texts(&builder->contents, to, batch->rows, from->padded);
        else if (from->type == RF_SPARSE)
            for (rf_sparse *row = to; row < (rf_sparse *)to + batch->rows; row++)
                *row = copy_sparse(&builder->contents, *row);
    }
    builder->rows += batch->rows;
}

const rf_batch *builder_padded(batch_builder *builder, const rf_batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i].type == RF_TEXT && !batch->columns[i].padded) {
            builder_clear(builder);
            builder_add_batch(builder, batch);
            return builder_batch(builder);
        }
    }
    return batch;
}

const rf_batch *builder_batch(batch_builder *builder)
{
    builder->view = (rf_batch){builder->rows, builder->column_count, builder->columns};
    return &builder->view;
}
