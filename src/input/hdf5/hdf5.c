/* An HDF5 table's rows, a block at a time. A chunk's share of the bytes is its share of
 * the rows. */
#include "base/error.h"
#include "input/format.h"
#include "input/hdf5/column.h"

#include <strings.h>
#include <sys/stat.h>

#define BLOCK_SIZE (512 * KIB) /* small enough to stay in the processor's cache */
#define WIDE_BLOCK_SIZE (8 * MIB)

/* A dataset with a wanted column. */
typedef struct {
    const char *path;
    hid_t dataset;
    hid_t type;
    hid_t space;
    size_t row_size;
    buffer block;
} source;

typedef struct {
    format_context *context;
    const input_file *input;
    hdf5_file file;
    uint64_t rows;
    source *sources;
    size_t source_count;
    hdf5_column *columns; /* the wanted ones */
    size_t column_count;
    arena pool; /* for the open file */

    hid_t transfer;
    arena strings;   /* the block's variable-length values */
    size_t row_size; /* over all sources, with their numbers converted */
    size_t block_limit;

    chunk part;
    uint64_t first_row;
    uint64_t end_row;
    uint64_t block_row;
    size_t block_rows;
    uint64_t batch_row;
    uint64_t next_row;
} hdf5_reader;

static void *allocate_string(size_t size, void *pool)
{
    return arena_alloc(pool, size);
}

static void keep_string(void *, void *)
{
}

static void *hdf5_create(format_context *context)
{
    hdf5_reader *const self = xcalloc(1, sizeof *self);
    self->context = context;
    self->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_vlen_mem_manager(self->transfer, allocate_string, &self->strings, keep_string, nullptr);
    return self;
}

static void close_source(source *from)
{
    H5Sclose(from->space);
    H5Tclose(from->type);
    H5Dclose(from->dataset);
    buffer_free(&from->block);
}

static void close_table(hdf5_reader *self)
{
    for (size_t i = 0; i < self->column_count; i++)
        hdf5_column_free(&self->columns[i]);
    for (size_t i = 0; i < self->source_count; i++)
        close_source(&self->sources[i]);
    free(self->columns);
    free(self->sources);
    self->columns = nullptr;
    self->sources = nullptr;
    self->column_count = self->source_count = self->row_size = 0;
    arena_free(&self->pool);
    hdf5_close(&self->file);
}

static void hdf5_destroy(void *state)
{
    hdf5_reader *const self = state;
    close_table(self);
    H5Pclose(self->transfer);
    arena_free(&self->strings);
    free(self);
}

static bool hdf5_traits(void *, const input_file *, file_traits *traits)
{
    *traits = (file_traits){.splits = true};
    return true;
}

/* ---- Columns ---- */

static void add_column(hdf5_reader *self, const char *name, hid_t dataset, hid_t type,
                       size_t per_row, size_t offset)
{
    hdf5_column *const column = ARRAY_PUSH(self->columns, self->column_count);
    column->name = (rf_text){name, strlen(name)};
    column->source = self->source_count - 1;
    column->offset = offset;
    hdf5_column_describe(column, &self->file, dataset, type, per_row, &self->pool);
}

/* Members of members have dotted names, as in JSON. */
static void add_members(hdf5_reader *self, const char *prefix, hid_t compound, size_t offset)
{
    for (int i = 0; i < H5Tget_nmembers(compound); i++) {
        char *const member = H5Tget_member_name(compound, (unsigned)i);
        const char *const name = arena_printf(&self->pool, "%s%s", prefix, member);
        H5free_memory(member);
        const hid_t type = H5Tget_member_type(compound, (unsigned)i);
        const size_t at = offset + H5Tget_member_offset(compound, (unsigned)i);
        if (H5Tget_class(type) == H5T_COMPOUND)
            add_members(self, arena_printf(&self->pool, "%s.", name), type, at);
        else
            add_column(self, name, H5I_INVALID_HID, type, 1, at);
        H5Tclose(type);
    }
}

static const char *column_name(hdf5_reader *self, const source *from)
{
    char *const name = arena_printf(&self->pool, "%s", strrchr(from->path, '/') + 1);
    if (!self->file.ours)
        return name;
    name[percent_decode(name, strlen(name))] = '\0';
    const char *const true_name = hdf5_text_attribute(from->dataset, "rankfold_name", &self->pool);
    return true_name != nullptr ? true_name : name;
}

static bool add_source(hdf5_reader *self, const char *path)
{
    const hid_t dataset = H5Dopen2(self->file.id, path, H5P_DEFAULT);
    if (dataset < 0)
        return hdf5_fail("open", path);
    source *const from = ARRAY_PUSH(self->sources, self->source_count);
    *from = (source){path, dataset, H5Dget_type(dataset), H5Dget_space(dataset), 0, {}};
    hsize_t shape[H5S_MAX_RANK];
    const int dimensions = H5Sget_simple_extent_dims(from->space, shape, nullptr);
    size_t per_row = 1;
    for (int i = 1; i < dimensions; i++)
        per_row = MIN(per_row * MIN(shape[i], GIB), GIB);
    from->row_size = per_row * H5Tget_size(from->type);
    if (H5Tget_class(from->type) == H5T_COMPOUND && per_row == 1)
        add_members(self, "", from->type, 0);
    else
        add_column(self, column_name(self, from), dataset, from->type, per_row, 0);
    return true;
}

static int by_folded_name(const void *first, const void *second)
{
    return strcasecmp(*(const char *const *)first, *(const char *const *)second);
}

/* Whether a name stands more than once among sorted ones, in any letter case. */
static bool has_twin(const char *name, const char **sorted, size_t count)
{
    const char **const found = bsearch(&name, sorted, count, sizeof *sorted, by_folded_name);
    return (found > sorted && by_folded_name(found - 1, &name) == 0) ||
           (found + 1 < sorted + count && by_folded_name(found + 1, &name) == 0);
}

/* Reports every column, and keeps those that are wanted. */
static bool report_columns(hdf5_reader *self)
{
    sink *const to = self->context->sink;
    const size_t count = self->column_count;
    const char **const sorted = arena_alloc(&self->pool, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = self->columns[i].name.data;
    qsort(sorted, count, sizeof *sorted, by_folded_name);
    self->column_count = 0;
    for (size_t i = 0; i < count; i++) {
        hdf5_column column = self->columns[i];
        const column_place place = {0, i, has_twin(column.name.data, sorted, count)};
        column.slot = sink_column(to, column.name, place);
        if (column.slot != NO_SLOT)
            hdf5_column_put(&column, (stored_rows){}, 0, 0, to);
        /* One that cannot be read is only a fault once a job asks for it. */
        const bool only_sampled =
            column.slot != NO_SLOT && sink_wants_all(to) && sink_slot_type(to, column.slot) == 0;
        if (column.slot == NO_SLOT || (column.held == HELD_OTHER && only_sampled))
            hdf5_column_free(&column);
        else
            self->columns[self->column_count++] = column;
    }
    return !sink_too_wide(to);
}

/* ---- Opening ---- */

static bool check_filters(const source *from, hid_t creation)
{
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, nullptr, nullptr, nullptr,
                                                   sizeof name, name, nullptr);
        if (H5Zfilter_avail(filter) <= 0)
            return fail("%s needs the HDF5 filter '%s' (%d): install it and set HDF5_PLUGIN_PATH, "
                        "or save the data with gzip",
                        from->path, name, (int)filter);
    }
    return true;
}

/* Makes the cache hold all the chunks that one row lies in, so that each is decompressed once. */
static void fit_chunk_cache(const hdf5_reader *self, source *from, hid_t creation)
{
    hsize_t shape[H5S_MAX_RANK];
    hsize_t piece[H5S_MAX_RANK];
    const int dimensions = H5Pget_chunk(creation, H5S_MAX_RANK, piece);
    H5Sget_simple_extent_dims(from->space, shape, nullptr);
    /* A variable-length value takes twice the room in a chunk that it does in memory. */
    size_t size = 2 * H5Tget_size(from->type) * piece[0];
    size_t count = 1;
    for (int i = 1; i < dimensions; i++) {
        count *= (shape[i] + piece[i] - 1) / piece[i];
        size *= piece[i];
    }
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    const size_t bytes =
        H5Pget_nfilters(creation) > 0 ? MIN(count * size, MAX(size, 256 * MIB)) : 0;
    H5Pset_chunk_cache(access, 4 * MIN(count, MIB) + 1, bytes, 1);
    H5Dclose(from->dataset);
    from->dataset = H5Dopen2(self->file.id, from->path, access);
    H5Pclose(access);
}

static bool prepare_source(hdf5_reader *self, source *from)
{
    if (from->row_size > MAX_RECORD_SIZE)
        return fail("a row of %s is larger than the limit of %zu MiB", from->path,
                    MAX_RECORD_SIZE / MIB);
    const hid_t creation = H5Dget_create_plist(from->dataset);
    const bool ok = check_filters(from, creation);
    if (ok && H5Pget_layout(creation) == H5D_CHUNKED)
        fit_chunk_cache(self, from, creation);
    H5Pclose(creation);
    self->row_size += from->row_size;
    return ok;
}

/* Closes the sources with no wanted column, and readies the rest. */
static bool prepare_sources(hdf5_reader *self)
{
    size_t kept = 0;
    size_t column = 0;
    for (size_t i = 0; i < self->source_count; i++) {
        const size_t first = column;
        for (; column < self->column_count && self->columns[column].source == i; column++)
            self->columns[column].source = kept;
        if (column > first)
            self->sources[kept++] = self->sources[i];
        else
            close_source(&self->sources[i]);
    }
    self->source_count = kept;
    for (size_t i = 0; i < self->column_count; i++) {
        if (self->columns[i].held == HELD_OTHER)
            return fail("column '%s' holds something other than a number, a text or a fixed-size "
                        "array of numbers: name the columns to read, leaving it out",
                        self->columns[i].name.data);
        self->row_size += self->columns[i].elements * sizeof(double);
    }
    for (size_t i = 0; i < self->source_count; i++)
        if (!prepare_source(self, &self->sources[i]))
            return false;
    return true;
}

/* HDF5 reads zeros past the end of a file that has shrunk. */
static bool check_unchanged(const hdf5_reader *self)
{
    struct stat status;
    if (stat(self->input->path, &status) != 0)
        return fail_errno("cannot read the file");
    return (uint64_t)status.st_size == self->input->size ||
           fail("the file changed size during the run: run again once nothing is writing it");
}

static bool hdf5_open_table(void *state, const input_file *file)
{
    hdf5_reader *const self = state;
    close_table(self);
    self->input = file;
    self->block_limit = 1;
    table_contents table = {};
    bool ok = check_unchanged(self) && hdf5_open(&self->file, file->path) &&
              hdf5_find_table(&self->file, self->context->options->table, &table, &self->pool);
    for (size_t i = 0; ok && i < table.count; i++)
        ok = add_source(self, table.datasets[i]);
    self->rows = table.rows;
    free(table.datasets);
    return ok && report_columns(self) && prepare_sources(self);
}

/* ---- Rows ---- */

static uint64_t row_at(const hdf5_reader *self, uint64_t offset)
{
    const uint64_t size = self->input->size;
    return (uint64_t)(((unsigned __int128)MIN(offset, size) * self->rows + size - 1) / size);
}

static bool hdf5_start(void *state, const chunk *part)
{
    hdf5_reader *const self = state;
    self->part = *part;
    self->context->span.next = part->end;
    self->first_row = self->next_row = self->block_row = row_at(self, part->begin);
    self->end_row = row_at(self, part->end);
    self->block_rows = 0;
    return true;
}

static bool read_source(hdf5_reader *self, source *from)
{
    hsize_t start[H5S_MAX_RANK] = {self->block_row};
    hsize_t shape[H5S_MAX_RANK];
    const int dimensions = H5Sget_simple_extent_dims(from->space, shape, nullptr);
    shape[0] = self->block_rows;
    H5Sselect_hyperslab(from->space, H5S_SELECT_SET, start, nullptr, shape, nullptr);
    const hid_t memory = H5Screate_simple(dimensions, shape, nullptr);
    void *const data = buffer_resize(&from->block, self->block_rows * from->row_size);
    const bool ok =
        H5Dread(from->dataset, from->type, memory, from->space, self->transfer, data) >= 0 ||
        hdf5_fail("read", from->path);
    H5Sclose(memory);
    return ok;
}

static stored_rows block_of(const hdf5_reader *self, const hdf5_column *column)
{
    const source *const from = &self->sources[column->source];
    return (stored_rows){from->block.data, from->row_size, self->block_rows};
}

/* Blocks grow step by step, since the size of variable-length text is not known until it
 * is read. */
static void size_next_block(hdf5_reader *self)
{
    const size_t row_size = self->row_size + self->strings.used / self->block_rows + 1;
    const size_t fitting = MAX(BLOCK_SIZE / row_size / BATCH_ROWS * BATCH_ROWS,
                               MIN((size_t)BATCH_ROWS, WIDE_BLOCK_SIZE / row_size));
    self->block_limit = MAX(MIN(fitting, 32 * self->block_limit), 1);
}

static bool read_block(hdf5_reader *self)
{
    self->block_row = self->next_row;
    self->block_rows = MIN(self->block_limit, self->end_row - self->next_row);
    arena_reset(&self->strings);
    for (size_t i = 0; i < self->source_count; i++)
        if (!read_source(self, &self->sources[i]))
            return false;
    size_next_block(self);
    for (size_t i = 0; i < self->column_count; i++)
        if (!hdf5_column_convert(&self->columns[i], block_of(self, &self->columns[i])))
            return false;
    return self->block_row + self->block_rows < self->end_row || check_unchanged(self);
}

static bool hdf5_read(void *state, size_t *rows)
{
    hdf5_reader *const self = state;
    sink *const to = self->context->sink;
    *rows = 0;
    if (self->next_row >= self->end_row)
        return true;
    if (self->next_row == self->block_row + self->block_rows && !read_block(self))
        return false;
    const size_t first = self->next_row - self->block_row;
    *rows = MIN(self->block_rows - first, sink_capacity(to));
    for (size_t i = 0; i < self->column_count; i++)
        hdf5_column_put(&self->columns[i], block_of(self, &self->columns[i]), first, *rows, to);
    self->batch_row = self->next_row;
    self->next_row += *rows;
    self->context->progress =
        (uint64_t)((unsigned __int128)(self->part.end - self->part.begin) *
                   (self->next_row - self->first_row) / (self->end_row - self->first_row));
    return true;
}

static uint64_t hdf5_row_offset(void *state, size_t row)
{
    return ((const hdf5_reader *)state)->batch_row + row;
}

static uint64_t hdf5_row_line(void *, size_t)
{
    return NO_LINE;
}

const format hdf5_format = {
    .create = hdf5_create,
    .destroy = hdf5_destroy,
    .traits = hdf5_traits,
    .open = hdf5_open_table,
    .start = hdf5_start,
    .read = hdf5_read,
    .row_offset = hdf5_row_offset,
    .row_line = hdf5_row_line,
};
