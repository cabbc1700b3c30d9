#include "store/packed.h"

#include "base/cpu.h"

#define SPARSE_ENTRY_SIZE (sizeof(double) + sizeof(uint32_t))

/* Before each column. Its codes come first, if it has any, then its contents. */
typedef struct {
    int64_t least;
    uint64_t code_size; /* 0, 1, 2, 4 or 8; all ones is missing */
    uint64_t contents_size;
} column_header;

static size_t aligned(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

/* What a row's code stands for: the integer itself, or the size of its text or sparse entries. */
ALWAYS_INLINE int64_t coded_number(const void *values, rf_type type, size_t row)
{
    if (type == RF_SPARSE)
        return (int64_t)((const rf_sparse *)values)[row].size;
    if (type != RF_TEXT)
        return ((const int64_t *)values)[row];
    const rf_text text = ((const rf_text *)values)[row];
    return text.data != nullptr ? (int64_t)text.size : RF_MISSING_INT;
}

ALWAYS_INLINE column_header measure_codes(const void *values, rf_type type, size_t rows)
{
    /* Less one, the missing value wraps to the greatest, so that it is never the least. */
    int64_t below_least = INT64_MAX;
    int64_t greatest = RF_MISSING_INT;
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++) {
        const int64_t number = coded_number(values, type, row);
        below_least = MIN(below_least, (int64_t)((uint64_t)number - 1));
        greatest = MAX(greatest, number);
        sum += (uint64_t)number & INT64_MAX;
    }
    const uint64_t least = (uint64_t)below_least + 1;
    const uint64_t range = (uint64_t)greatest - least;
    return (column_header){.least = (int64_t)least,
                           .code_size = range < UINT8_MAX    ? 1
                                        : range < UINT16_MAX ? 2
                                        : range < UINT32_MAX ? 4
                                                             : 8,
                           .contents_size = type == RF_TEXT     ? sum
                                            : type == RF_SPARSE ? sum * SPARSE_ENTRY_SIZE
                                                                : 0};
}

ALSO_FOR_AVX2 static column_header measure(const rf_column *column, size_t rows)
{
    if (column->type == RF_REAL || column->type == RF_VECTOR)
        return (column_header){.contents_size = rows * value_size(column->type, column->width)};
    if (column->type == RF_TEXT)
        return measure_codes(column->values, RF_TEXT, rows);
    if (column->type == RF_SPARSE)
        return measure_codes(column->values, RF_SPARSE, rows);
    return measure_codes(column->values, RF_INT, rows);
}

static size_t column_size(column_header header, size_t rows)
{
    return sizeof header + aligned(rows * header.code_size) + aligned(header.contents_size);
}

static uint64_t unpacked_bytes(column_header header, rf_type type, size_t rows)
{
    return header.contents_size + (header.code_size > 0 ? rows * value_size(type, 0) : 0);
}

ALWAYS_INLINE void put_sized_codes(char *restrict out, const void *values, rf_type type,
                                   size_t rows, int64_t least, size_t size)
{
    for (size_t row = 0; row < rows; row++) {
        const int64_t number = coded_number(values, type, row);
        const uint64_t code =
            ((uint64_t)number - (uint64_t)least) | -(uint64_t)(number == RF_MISSING_INT);
        if (size == 1)
            ((uint8_t *)out)[row] = (uint8_t)code;
        else if (size == 2)
            ((uint16_t *)out)[row] = (uint16_t)code;
        else if (size == 4)
            ((uint32_t *)out)[row] = (uint32_t)code;
        else
            ((uint64_t *)out)[row] = code;
    }
    memset(out + rows * size, 0, sizeof(uint64_t));
}

/* A loop for each size, which the compiler can vectorise. */
ALWAYS_INLINE void put_codes(char *out, const void *values, rf_type type, size_t rows,
                             column_header header)
{
#pragma GCC unroll 4
    for (size_t size = 1; size <= sizeof(uint64_t); size *= 2)
        if (size == header.code_size)
            put_sized_codes(out, values, type, rows, header.least, size);
}

static void put_texts(char *out, const rf_text *texts, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        const rf_text text = texts[row];
        if (text.size - 1 < RF_PADDING / 2)
            memcpy(out, text.data, RF_PADDING / 2);
        else
            copy_padded(out, text.data, text.size);
        out += text.size;
    }
}

static void put_sparse(char *out, const rf_sparse *entries, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (entries[row].size > 0)
            out = mempcpy(out, entries[row].values, entries[row].size * sizeof(double));
    for (size_t row = 0; row < rows; row++)
        if (entries[row].size > 0)
            out = mempcpy(out, entries[row].indexes, entries[row].size * sizeof(uint32_t));
}

ALSO_FOR_AVX2 static void put_column(char *out, const rf_column *column, size_t rows,
                                     column_header header)
{
    char *const codes = mempcpy(out, &header, sizeof header);
    char *const contents = codes + aligned(rows * header.code_size);
    if (column->type == RF_TEXT) {
        put_codes(codes, column->values, RF_TEXT, rows, header);
        put_texts(contents, column->values, rows);
    } else if (column->type == RF_SPARSE) {
        put_codes(codes, column->values, RF_SPARSE, rows, header);
        put_sparse(contents, column->values, rows);
    } else if (header.code_size > 0) {
        put_codes(codes, column->values, RF_INT, rows, header);
    } else {
        memcpy(contents, column->values, header.contents_size);
    }
    memset(contents + header.contents_size, 0, sizeof(uint64_t));
}

rf_text packed_add(run *to, rf_text key, const rf_batch *batch)
{
    column_header *const headers = xmalloc(batch->column_count * sizeof *headers);
    packed_header whole = {.rows = batch->rows};
    size_t size = sizeof whole;
    for (size_t i = 0; i < batch->column_count; i++) {
        const rf_column *const column = &batch->columns[i];
        headers[i] = measure(column, batch->rows);
        size += column_size(headers[i], batch->rows);
        whole.bytes += unpacked_bytes(headers[i], column->type, batch->rows);
    }
    char *out = run_add(to, key.size, size);
    const rf_text packed = {out + key.size, size};
    out = mempcpy(mempcpy(out, key.data, key.size), &whole, sizeof whole);
    for (size_t i = 0; i < batch->column_count; i++) {
        put_column(out, &batch->columns[i], batch->rows, headers[i]);
        out += column_size(headers[i], batch->rows);
    }
    free(headers);
    return packed;
}

rf_text packed_add_columns(run *to, rf_text packed, rf_schema schema, const size_t *columns,
                           size_t count)
{
    packed_header whole = {.rows = packed_size(packed).rows};
    const column_header **const starts =
        xmalloc((schema.count + 1) * sizeof(const column_header *));
    starts[0] = (const column_header *)(packed.data + sizeof whole);
    for (size_t i = 0; i < schema.count; i++)
        starts[i + 1] =
            (const column_header *)((const char *)starts[i] + column_size(*starts[i], whole.rows));

    size_t size = sizeof whole;
    for (size_t i = 0; i < count; i++) {
        size += column_size(*starts[columns[i]], whole.rows);
        whole.bytes +=
            unpacked_bytes(*starts[columns[i]], schema.fields[columns[i]].type, whole.rows);
    }
    char *const start = run_add(to, 0, size);
    char *out = mempcpy(start, &whole, sizeof whole);
    for (size_t i = 0; i < count; i++)
        out = mempcpy(out, starts[columns[i]], column_size(*starts[columns[i]], whole.rows));
    free((void *)starts);
    return (rf_text){start, size};
}

packed_header packed_size(rf_text packed)
{
    packed_header header;
    memcpy(&header, packed.data, sizeof header);
    return header;
}

void unpacker_init(batch_unpacker *reader, rf_schema schema)
{
    *reader = (batch_unpacker){.schema = schema,
                               .columns = xcalloc(schema.count, sizeof(rf_column)),
                               .values = xcalloc(schema.count, sizeof(buffer))};
    for (size_t i = 0; i < schema.count; i++)
        reader->columns[i] =
            (rf_column){schema.fields[i].type, schema.fields[i].width, nullptr, true};
}

void unpacker_free(batch_unpacker *reader)
{
    for (size_t i = 0; i < reader->schema.count; i++)
        buffer_free(&reader->values[i]);
    free(reader->values);
    free(reader->columns);
    *reader = (batch_unpacker){};
}

ALWAYS_INLINE int64_t get_code(const char *codes, size_t row, int64_t least, size_t size)
{
    const uint64_t code = size == 1   ? ((const uint8_t *)codes)[row]
                          : size == 2 ? ((const uint16_t *)codes)[row]
                          : size == 4 ? ((const uint32_t *)codes)[row]
                                      : ((const uint64_t *)codes)[row];
    return code == UINT64_MAX >> (64 - 8 * size) ? RF_MISSING_INT
                                                 : (int64_t)(code + (uint64_t)least);
}

ALSO_FOR_AVX2 static void get_ints(int64_t *restrict values, size_t rows, const char *codes,
                                   column_header header)
{
#pragma GCC unroll 4
    for (size_t size = 1; size <= sizeof(uint64_t); size *= 2)
        if (size == header.code_size)
            for (size_t row = 0; row < rows; row++)
                values[row] = get_code(codes, row, header.least, size);
}

static void get_texts(rf_text *texts, size_t rows, const char *codes, const char *contents,
                      column_header header)
{
    for (size_t row = 0; row < rows; row++) {
        const int64_t size = get_code(codes, row, header.least, header.code_size);
        texts[row] = (rf_text){size < 0 ? nullptr : contents, (size_t)size & INT64_MAX};
        contents += texts[row].size;
    }
}

static void get_sparse(rf_sparse *entries, size_t rows, const char *codes, const char *contents,
                       column_header header)
{
    const double *const values = (const double *)contents;
    const uint32_t *const indexes =
        (const uint32_t *)(values + header.contents_size / SPARSE_ENTRY_SIZE);
    for (size_t row = 0, at = 0; row < rows; at += entries[row++].size)
        entries[row] = (rf_sparse){indexes + at, values + at,
                                   (size_t)get_code(codes, row, header.least, header.code_size)};
}

static const void *get_column(rf_type type, size_t rows, const char *codes, column_header header,
                              buffer *space)
{
    const char *const contents = codes + aligned(rows * header.code_size);
    if (header.code_size == 0)
        return contents;
    void *const values = buffer_resize(space, rows * value_size(type, 0));
    if (type == RF_TEXT)
        get_texts(values, rows, codes, contents, header);
    else if (type == RF_SPARSE)
        get_sparse(values, rows, codes, contents, header);
    else
        get_ints(values, rows, codes, header);
    return values;
}

const rf_batch *packed_read(batch_unpacker *reader, rf_text packed, const bool *wanted)
{
    const size_t rows = packed_size(packed).rows;
    const char *next = packed.data + sizeof(packed_header);
    for (size_t i = 0; i < reader->schema.count; i++) {
        column_header header;
        memcpy(&header, next, sizeof header);
        rf_column *const column = &reader->columns[i];
        column->values =
            wanted == nullptr || wanted[i]
                ? get_column(column->type, rows, next + sizeof header, header, &reader->values[i])
                : nullptr;
        next += column_size(header, rows);
    }
    reader->batch = (rf_batch){rows, reader->schema.count, reader->columns};
    return &reader->batch;
}
