/* Records of one or more lines, and blocks of lines or words. */
#include "input/encoding.h"
#include "input/line_source.h"

enum { BLOCK_SIZE = 64 * 1024 };

typedef struct {
    line_source source;
    size_t lines_per_record; /* 0 for blocks */
    size_t first_slot;
    rf_text *cells; /* a column after another */
} line_reader;

static void *lines_create(format_context *context)
{
    line_reader *const self = xcalloc(1, sizeof *self);
    const rf_record record = context->record;
    self->source.context = context;
    self->source.by_word = record.kind == RF_RECORD_WORD_BLOCK;
    self->lines_per_record =
        record.kind == RF_RECORD_LINES ? record.size : record.kind == RF_RECORD_ROW;
    return self;
}

static void lines_destroy(void *state)
{
    line_reader *const self = state;
    window_free(&self->source.view);
    free(self->cells);
    free(self);
}

static bool lines_traits(void *state, const input_file *file, file_traits *traits)
{
    const line_reader *const self = state;
    if (!line_source_traits(state, file, traits))
        return false;
    traits->needs_survey = traits->splits && self->lines_per_record > 1;
    return true;
}

static void put_column(line_reader *self, size_t slot, const rf_text *cells, size_t rows)
{
    const rf_column column = {.type = RF_TEXT, .values = cells, .padded = true};
    if (slot != NO_SLOT)
        sink_put_column(self->source.context->sink, slot, &column, rows);
}

static bool lines_open(void *state, const input_file *file)
{
    line_reader *const self = state;
    const format_context *const context = self->source.context;
    if (context->record.kind == RF_RECORD_ROW) {
        const rf_text name = {"line", strlen("line")};
        self->first_slot = sink_column(context->sink, name, (column_place){});
        put_column(self, self->first_slot, nullptr, 0);
    }
    return line_source_open(state, file);
}

static rf_text without_bom(const line_source *source, rf_text text)
{
    const bool first = line_source_offset(source, text.data) == 0;
    const size_t size = first ? bom_size(text.data, text.size) : 0;
    return (rf_text){text.data + size, text.size - size};
}

/* ---- Records of lines ---- */

/* Takes the next record. Takes nothing if not all of its lines are at hand, but counts them. */
static size_t take_record(line_reader *self, size_t row, size_t capacity)
{
    line_source *const source = &self->source;
    line_cursor lines = source->lines;
    size_t count = 0;
    line_source_mark(source, row);
    for (; count < self->lines_per_record && lines.next < lines.end; count++)
        self->cells[count * capacity + row] = next_line(&lines);
    if (count == self->lines_per_record) {
        source->lines = lines;
        source->context->span.lines += count;
    }
    return count;
}

/* What is left at the end of a file. Blank lines there are no record. */
static size_t take_partial_record(line_reader *self, size_t line_count)
{
    line_source *const source = &self->source;
    const rf_text rest = without_bom(source, line_source_take_until(source, source->lines.end));
    if (strspn(rest.data, "\r\n") >= rest.size)
        return 0;
    sink_bad_row(source->context->sink, 0,
                 "the file ends after %zu of a record's %zu lines: is it cut short?", line_count,
                 self->lines_per_record);
    return 1;
}

static void mark_rows_not_utf8(line_reader *self, size_t rows, size_t capacity)
{
    for (size_t row = 0; row < rows; row++) {
        bool bad = false;
        for (size_t line = 0; line < self->lines_per_record; line++) {
            rf_text *const cell = &self->cells[line * capacity + row];
            const size_t valid = utf8_prefix(cell->data, cell->size);
            if (valid < cell->size && !bad)
                sink_bad_row(self->source.context->sink, row, NOT_UTF8, (uint8_t)cell->data[valid]);
            bad = bad || valid < cell->size;
            cell->size = valid;
        }
    }
}

static bool read_records(line_reader *self, size_t *rows)
{
    line_source *const source = &self->source;
    const size_t capacity = sink_capacity(source->context->sink);
    const size_t wanted = self->lines_per_record;
    if (self->cells == nullptr)
        self->cells = xcalloc(capacity * wanted, sizeof *self->cells);
    size_t found = 0;
    while ((found = take_record(self, 0, capacity)) < wanted && !source->view.at_end)
        if (!line_source_extend(source))
            return false;
    if (found < wanted) {
        *rows = source->part.leave_tail ? 0 : take_partial_record(self, found);
        return line_source_fill(source);
    }
    size_t count = 1;
    while (count < capacity && line_source_has_line(source) &&
           take_record(self, count, capacity) == wanted)
        count++;
    self->cells[0] = without_bom(source, self->cells[0]);
    const size_t size = (size_t)(source->lines.next - self->cells[0].data);
    if (utf8_prefix(self->cells[0].data, size) < size)
        mark_rows_not_utf8(self, count, capacity);
    for (size_t line = 0; line < wanted; line++)
        put_column(self, self->first_slot + line, &self->cells[line * capacity], count);
    *rows = count;
    return true;
}

/* ---- Blocks ---- */

/* Every line of a block ends with LF, however the file ends it. */
static rf_text with_plain_line_ends(rf_text block, arena *pool)
{
    line_cursor lines = lines_of(block.data, block.data + block.size);
    if (block.size > 0 && lines.end[-1] == '\n' && memchr(block.data, '\r', block.size) == nullptr)
        return block;
    char *const copy = arena_bytes(pool, block.size + 1);
    size_t size = 0;
    do {
        const rf_text line = next_line(&lines);
        memcpy(copy + size, line.data, line.size);
        size += line.size;
        copy[size++] = '\n';
    } while (lines.next < lines.end);
    return (rf_text){copy, size};
}

/* A line or word that is not UTF-8 is a row by itself, so that nothing else is skipped with it. */
static void read_block(line_reader *self)
{
    line_source *const source = &self->source;
    sink *const to = source->context->sink;
    const char *const start = source->lines.next;
    const size_t size = MIN((size_t)(source->owned_end - start), (size_t)BLOCK_SIZE);
    const char *end = line_source_start_after(source, start + size);
    const char *const invalid = start + utf8_prefix(start, (size_t)(end - start));
    if (invalid < end)
        end = line_source_start_before(source, invalid);
    line_source_mark(source, 0);
    if (end == start) {
        line_source_take_until(source, line_source_start_after(source, invalid + 1));
        sink_bad_row(to, 0, NOT_UTF8, (uint8_t)*invalid);
        return;
    }
    if (self->cells == nullptr)
        self->cells = xmalloc(sizeof *self->cells);
    const rf_text block = without_bom(source, line_source_take_until(source, end));
    self->cells[0] = source->by_word ? block : with_plain_line_ends(block, sink_arena(to));
    put_column(self, 0, self->cells, 1);
}

/* An editor may save an empty file as a lone byte order mark, which is not a line. */
static void skip_lone_bom(line_source *source)
{
    const window *const view = &source->view;
    if (view->offset == 0 && view->at_end && view->size == bom_size(view->data, view->size))
        source->lines.next = source->lines.end;
}

static bool lines_read(void *state, size_t *rows)
{
    line_reader *const self = state;
    *rows = 0;
    skip_lone_bom(&self->source);
    if (!line_source_fill(&self->source))
        return false;
    if (!line_source_has_line(&self->source))
        return true;
    if (self->lines_per_record > 0)
        return read_records(self, rows);
    read_block(self);
    *rows = 1;
    return true;
}

/* ---- Finding where records of several lines start ---- */

/* Passes up to `limit` of the lines that start in a chunk, and counts them. */
static bool pass_lines(line_source *source, const chunk *part, uint64_t limit, uint64_t *count)
{
    if (!line_source_start(source, part))
        return false;
    for (*count = 0;; ++*count) {
        if (!line_source_has_line(source) && !line_source_fill(source))
            return false;
        if (*count == limit || !line_source_has_line(source))
            return true;
        next_line(&source->lines);
    }
}

static bool lines_survey(void *state, const chunk *part, chunk_survey *survey)
{
    chunk with_tail = *part;
    with_tail.leave_tail = false;
    *survey = (chunk_survey){{}};
    return pass_lines(state, &with_tail, UINT64_MAX, &survey->opaque[0]);
}

static bool lines_align(void *state, chunk *parts, const chunk_survey *surveys, size_t count)
{
    line_reader *const self = state;
    line_source *const source = &self->source;
    const uint64_t per_record = MAX(self->lines_per_record, 1);
    uint64_t lines_before = 0;
    for (size_t i = 0; i < count; i++)
        lines_before += surveys[i].opaque[0];
    for (size_t i = count; i-- > 1;) {
        lines_before -= surveys[i].opaque[0];
        uint64_t extra = (per_record - lines_before % per_record) % per_record;
        const chunk unaligned = {.begin = parts[i].begin, .end = parts[i].end};
        if (extra >= surveys[i].opaque[0])
            parts[i].begin = parts[i].end;
        else if (pass_lines(source, &unaligned, extra, &extra))
            parts[i].begin = line_source_offset(source, source->lines.next);
        else
            return false;
        parts[i].exact = true;
        parts[i - 1].end = parts[i].begin;
    }
    return true;
}

const format lines_format = {
    .create = lines_create,
    .destroy = lines_destroy,
    .traits = lines_traits,
    .open = lines_open,
    .start = line_source_start,
    .read = lines_read,
    .row_offset = line_source_row_offset,
    .row_line = line_source_row_line,
    .survey = lines_survey,
    .align = lines_align,
};
