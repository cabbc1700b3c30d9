#include "output/hdf5/slabs.h"

#include "base/error.h"
#include "output/cells.h"

#include <isa-l/igzip_lib.h>

#define TEXT_SLAB_SIZE (512 * KIB) /* HDF5 goes over variable-length text several times */

void slabs_begin(slab_source *slabs, const table_layout *layout, size_t pass)
{
    const output_table *const table = layout->table;
    *slabs = (slab_source){.layout = layout,
                           .pass = &layout->passes[pass],
                           .wanted = xcalloc(table->schema.count, sizeof(bool)),
                           .next_row = layout->first_row};
    for (size_t i = 0; i < table->schema.count; i++)
        if (layout->columns[i].pass == pass) {
            slabs->wanted[i] = true;
            *ARRAY_PUSH(slabs->columns, slabs->count) = i;
        }
    slabs->cells = xcalloc(slabs->count, sizeof(buffer));
    if (table->rows > 0)
        table->rewind(table->source, slabs->wanted);
}

void slabs_end(slab_source *slabs)
{
    for (size_t i = 0; i < slabs->count; i++)
        buffer_free(&slabs->cells[i]);
    buffer_free(&slabs->spare);
    free(slabs->cells);
    free(slabs->columns);
    free(slabs->wanted);
}

/* Each value is stored whole, and the next overwrites all but its low bytes. */
static void store_narrowed(char *to, const int64_t *values, size_t rows, size_t size, int64_t fill)
{
    for (size_t row = 0; row < rows; row++) {
        const int64_t value = rf_missing(values[row]) ? fill : values[row];
        memcpy(to + row * size, &value, sizeof value);
    }
}

static void store_padded(char *to, const rf_text *texts, size_t rows, size_t width, rf_text fill)
{
    for (size_t row = 0; row < rows; row++, to += width) {
        const rf_text text = rf_missing(texts[row]) ? fill : texts[row];
        if (width <= 2 * sizeof(lanes)) {
            for (size_t at = 0; at < width; at += sizeof(lanes)) {
                lanes keep;
                lanes bytes = load_lanes(text.data + at, text.size - MIN(at, text.size), &keep);
                bytes &= keep;
                memcpy(to + at, &bytes, sizeof bytes);
            }
        } else {
            memcpy(to, text.data, text.size);
            memset(to + text.size, 0, width - text.size);
        }
    }
}

static void store_fixed(buffer *cells, const column_layout *column, const void *values,
                        size_t first, size_t rows)
{
    char *const to = buffer_extend(cells, rows * column->size);
    if (column->stored == STORED_FIXED_TEXT)
        store_padded(to, (const rf_text *)values + first, rows, column->size, column->fill_text);
    else if (column->size < sizeof(int64_t))
        store_narrowed(to, (const int64_t *)values + first, rows, column->size, column->fill);
    else
        memcpy(to, (const char *)values + first * column->size, rows * column->size);
}

/* Returns the bytes that it adds. */
static size_t store_variable(buffer *cells, const column_layout *column, const void *values,
                             size_t row)
{
    const size_t before = cells->size;
    if (column->field->type == RF_SPARSE) {
        put_sparse(cells, ((const rf_sparse *)values)[row]);
    } else {
        const rf_text held = ((const rf_text *)values)[row];
        const rf_text text = rf_missing(held) ? column->fill_text : held;
        if (column->escaped)
            put_percent_escaped(cells, text, "");
        else
            buffer_put(cells, text.data, text.size);
    }
    buffer_put(cells, "", 1);
    return cells->size - before;
}

/* Adds up to `most` rows of the batch. Returns the bytes of variable-length text among them. */
static size_t take_rows(slab_source *slabs, uint64_t most)
{
    const bool variable = slabs->pass->variable;
    const size_t rows = variable ? 1 : MIN(most, slabs->batch->rows - slabs->batch_row);
    size_t text_bytes = 0;
    for (size_t i = 0; i < slabs->count; i++) {
        const column_layout *const column = &slabs->layout->columns[slabs->columns[i]];
        const void *const values = slabs->batch->columns[slabs->columns[i]].values;
        if (variable)
            text_bytes += store_variable(&slabs->cells[i], column, values, slabs->batch_row);
        else
            store_fixed(&slabs->cells[i], column, values, slabs->batch_row, rows);
    }
    slabs->batch_row += rows;
    slabs->next_row += rows;
    return text_bytes;
}

static bool have_rows(slab_source *slabs)
{
    const output_table *const table = slabs->layout->table;
    while (slabs->batch == nullptr || slabs->batch_row == slabs->batch->rows) {
        slabs->batch = table->next(table->source);
        slabs->batch_row = 0;
        if (slabs->batch == nullptr)
            return fail("table '%s' ended early: this is a bug in rankfold", table->name);
    }
    return true;
}

size_t shuffled_size(const column_layout *column)
{
    if (column->stored == STORED_REALS)
        return sizeof(double);
    return column->stored != STORED_FIXED_TEXT && column->size > 1 ? column->size : 0;
}

/* HDF5's shuffle filter: the first byte of every number, then the second of every number, ... */
static void shuffle(char *restrict to, const char *restrict from, size_t count, size_t size)
{
    for (size_t byte = 0; byte < size; byte++)
        for (size_t i = 0; i < count; i++)
            to[byte * count + i] = from[i * size + byte];
}

/* ISA-L is several times faster than the filter's zlib, and here every rank does its own part. */
static void deflate_chunk(buffer *cells, size_t number_size, buffer *spare)
{
    const size_t size = cells->size;
    uint8_t *const workspace = buffer_resize(spare, ISAL_DEF_LVL2_DEFAULT + size);
    char *const plain = spare->data + ISAL_DEF_LVL2_DEFAULT;
    if (number_size > 0)
        shuffle(plain, cells->data, size / number_size, number_size);
    else
        memcpy(plain, cells->data, size);

    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 2;
    stream.level_buf = workspace;
    stream.level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.next_in = (uint8_t *)plain;
    stream.avail_in = (uint32_t)size;
    stream.avail_out = (uint32_t)(size + size / 1000 + KIB); /* enough for stored blocks */
    stream.next_out = buffer_resize(cells, stream.avail_out);
    if (isal_deflate_stateless(&stream) != COMP_OK)
        fail("cannot deflate a chunk of %zu bytes; try without --compress", size);
    cells->size = stream.total_out;
}

void slabs_next(slab_source *slabs)
{
    const table_layout *const layout = slabs->layout;
    const uint64_t first = slabs->next_row;
    const uint64_t slab_rows = slabs->pass->slab_rows;
    const uint64_t end =
        MIN((first / slab_rows + 1) * slab_rows, layout->first_row + layout->table->rows);
    for (size_t i = 0; i < slabs->count; i++)
        slabs->cells[i].size = 0;
    for (size_t text_bytes = 0;
         slabs->next_row < end && text_bytes < TEXT_SLAB_SIZE && have_rows(slabs);)
        text_bytes += take_rows(slabs, end - slabs->next_row);

    /* A chunk that is short, or that two ranks share, is left to HDF5's own filters. */
    const uint64_t rows = slabs->next_row - first;
    const bool deflated = layout->compressed && !slabs->pass->variable && rows == slab_rows;
    for (size_t i = 0; i < slabs->count && deflated; i++)
        deflate_chunk(&slabs->cells[i], shuffled_size(&layout->columns[slabs->columns[i]]),
                      &slabs->spare);
    slabs->extent = (slab_extent){first, failed() ? 0 : rows, deflated};
}
