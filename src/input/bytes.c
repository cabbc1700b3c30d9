/* Records of a fixed number of bytes, after a header. */
#include "base/error.h"
#include "input/format.h"
#include "input/window.h"

#include <inttypes.h>

typedef struct {
    format_context *context;
    window view;
    const input_file *file;
    chunk part;
    uint64_t position; /* of the next record */
    uint64_t batch_offset;
    rf_text cells[BATCH_ROWS];
} byte_reader;

static void *bytes_create(format_context *context)
{
    byte_reader *const self = xcalloc(1, sizeof *self);
    self->context = context;
    return self;
}

static void bytes_destroy(void *state)
{
    window_free(&((byte_reader *)state)->view);
    free(state);
}

static bool bytes_open(void *state, const input_file *file)
{
    byte_reader *const self = state;
    const uint64_t size = self->context->record.size;
    if (size == 0 || size > MAX_RECORD_SIZE)
        return fail("a record must have from 1 byte to %zu MiB, not %" PRIu64 " bytes",
                    MAX_RECORD_SIZE / MIB, size);
    self->file = file;
    return window_open(&self->view, file, nullptr);
}

static bool bytes_traits(void *state, const input_file *file, file_traits *traits)
{
    const byte_reader *const self = state;
    if (!bytes_open(state, file))
        return false;
    const bool plain = stream_is_plain(self->view.bytes);
    *traits = (file_traits){.splits = plain, .appends = plain};
    return true;
}

/* An empty file has no records, but one that ends inside its header is damaged. */
static bool check_header(byte_reader *self)
{
    const uint64_t header = self->context->record.header;
    if (!window_seek(&self->view, header - 1, self->part.end))
        return false;
    if (self->view.size > 0)
        return true;
    self->part.end = 0;
    return self->file->size == 0 || self->part.leave_tail ||
           fail("the file ends inside its header of %" PRIu64 " bytes", header);
}

static bool bytes_start(void *state, const chunk *part)
{
    byte_reader *const self = state;
    const rf_record record = self->context->record;
    self->part = *part;
    if (!stream_is_plain(self->view.bytes))
        self->part = (chunk){.end = UINT64_MAX};
    const uint64_t past_header = part->begin - MIN(part->begin, record.header);
    self->position = record.header + (past_header + record.size - 1) / record.size * record.size;
    if (part->begin > 0) {
        self->context->span.first = self->context->span.next = self->position;
        return true;
    }
    if (part->end == 0 || record.header == 0)
        return true;
    if (!check_header(self))
        return false;
    self->context->span.next = self->part.end > 0 ? record.header : 0;
    return true;
}

/* Brings a whole record into the window, unless the file ends first. */
static bool load_record(byte_reader *self)
{
    window *const view = &self->view;
    if (!window_seek(view, self->position, self->part.end))
        return false;
    while (view->size < self->context->record.size && !view->at_end)
        if (!window_slide(view, 0))
            return false;
    return true;
}

static size_t put_records(byte_reader *self)
{
    const window *const view = &self->view;
    sink *const to = self->context->sink;
    const size_t size = self->context->record.size;
    if (view->size < size) {
        if (view->size == 0 || self->part.leave_tail)
            return 0;
        self->position += view->size;
        sink_bad_row(to, 0,
                     "the file ends after %zu of a record's %zu bytes: is it cut short, or is the "
                     "size of the record or of the header wrong?",
                     view->size, size);
        return 1;
    }
    const size_t owned = (self->part.end - self->position - 1) / size + 1;
    const size_t count = MIN(MIN(owned, view->size / size), sink_capacity(to));
    for (size_t row = 0; row < count; row++)
        self->cells[row] = (rf_text){view->data + row * size, size};
    const rf_column column = {.type = RF_TEXT, .values = self->cells, .padded = true};
    sink_put_column(to, 0, &column, count);
    self->position += count * size;
    return count;
}

static bool bytes_read(void *state, size_t *rows)
{
    byte_reader *const self = state;
    format_context *const context = self->context;
    *rows = 0;
    if (self->position >= self->part.end)
        return true;
    if (!load_record(self))
        return false;
    self->batch_offset = self->position;
    *rows = put_records(self);
    const bool plain = stream_is_plain(self->view.bytes);
    context->span.next = plain ? self->position : self->file->size;
    context->progress = plain ? MIN(self->position, self->part.end) - self->part.begin
                              : stream_disk_offset(self->view.bytes);
    return true;
}

static uint64_t bytes_row_offset(void *state, size_t row)
{
    const byte_reader *const self = state;
    return self->batch_offset + row * self->context->record.size;
}

static uint64_t bytes_row_line(void *, size_t)
{
    return NO_LINE;
}

const format bytes_format = {
    .create = bytes_create,
    .destroy = bytes_destroy,
    .traits = bytes_traits,
    .open = bytes_open,
    .start = bytes_start,
    .read = bytes_read,
    .row_offset = bytes_row_offset,
    .row_line = bytes_row_line,
};
