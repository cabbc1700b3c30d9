/* A whole file as one record: its path. The file is not opened. */
#include "input/format.h"

typedef struct {
    format_context *context;
    const input_file *file;
    bool pending;
} path_reader;

static void *path_create(format_context *context)
{
    path_reader *const self = xcalloc(1, sizeof *self);
    self->context = context;
    return self;
}

static bool path_traits(void *, const input_file *, file_traits *traits)
{
    *traits = (file_traits){};
    return true;
}

static bool path_open(void *state, const input_file *file)
{
    ((path_reader *)state)->file = file;
    return true;
}

static bool path_start(void *state, const chunk *part)
{
    ((path_reader *)state)->pending = part->begin == 0;
    return true;
}

static bool path_read(void *state, size_t *rows)
{
    path_reader *const self = state;
    *rows = self->pending;
    if (self->pending) {
        sink *const to = self->context->sink;
        const rf_text path = {self->file->path, strlen(self->file->path)};
        sink_put_string(to, 0, 0, arena_text(sink_arena(to), path));
        self->context->span.next = self->context->progress = self->file->size;
    }
    self->pending = false;
    return true;
}

static uint64_t path_row_offset(void *, size_t)
{
    return 0;
}

static uint64_t path_row_line(void *, size_t)
{
    return NO_LINE;
}

const format path_format = {
    .create = path_create,
    .destroy = free,
    .traits = path_traits,
    .open = path_open,
    .start = path_start,
    .read = path_read,
    .row_offset = path_row_offset,
    .row_line = path_row_line,
};
