#include "input/line_source.h"

#include "input/encoding.h"

/* Compilers vectorise the inner loop, whose counter cannot overflow. */
uint64_t count_byte(rf_text text, char byte)
{
    enum { STRETCH = 240 };
    uint64_t count = 0;
    for (size_t at = 0; at < text.size; at += STRETCH) {
        const size_t size = MIN(text.size - at, (size_t)STRETCH);
        uint8_t found = 0;
        for (size_t i = 0; i < size; i++)
            found = (uint8_t)(found + (text.data[at + i] == byte));
        count += found;
    }
    return count;
}

uint64_t count_line_ends(rf_text text)
{
    const char *const end = text.data + text.size;
    uint64_t count = count_byte(text, '\n');
    for (const char *cr = find_byte(text.data, end, '\r'); cr < end;
         cr = find_byte(cr + 1, end, '\r'))
        count += cr + 1 == end || cr[1] != '\n';
    return count;
}

/* Whether a record starts at `byte`, going by the one before it. */
static bool is_start(const line_source *source, const char *byte)
{
    const char before = byte[-1];
    if (before == '\r')
        return *byte != '\n';
    return before == '\n' ||
           (source->by_word && (before == ' ' || (before >= '\t' && before <= '\f')));
}

const char *line_source_start_after(const line_source *source, const char *byte)
{
    while (byte > source->lines.next && byte < source->lines.end && !is_start(source, byte))
        byte++;
    return byte;
}

const char *line_source_start_before(const line_source *source, const char *byte)
{
    while (byte > source->lines.next && !is_start(source, byte))
        byte--;
    return byte;
}

/* Finds the whole records of a window that begins with one. */
static void find_lines(line_source *source)
{
    const window *const view = &source->view;
    const char *end = view->data + view->size;
    source->lines.next = view->data;
    if (!view->at_end || source->part.leave_tail) {
        const bool lf_may_follow = view->size > 0 && end[-1] == '\r';
        end = line_source_start_before(source, end - lf_may_follow);
    }
    const uint64_t owned = source->part.end - MIN(source->part.end, view->offset);
    source->lines = lines_of(view->data, end);
    source->owned_end =
        line_source_start_after(source, view->data + MIN(owned, (uint64_t)(end - view->data)));
}

bool line_source_extend(line_source *source)
{
    window *const view = &source->view;
    if (!window_slide(view, (size_t)(source->lines.next - view->data))) {
        if (view->size >= MAX_RECORD_SIZE)
            source->context->failed_line = source->context->span.lines;
        return false;
    }
    find_lines(source);
    return true;
}

static uint64_t position(const line_source *source)
{
    return line_source_offset(source, source->lines.next);
}

bool line_source_fill(line_source *source)
{
    while (!line_source_has_line(source) && position(source) < source->part.end &&
           !source->view.at_end)
        if (!line_source_extend(source))
            return false;
    format_context *const context = source->context;
    if (!stream_is_plain(source->view.bytes)) {
        context->progress = stream_disk_offset(source->view.bytes);
        context->span.next = source->file->size;
    } else if (source->part.end > 0) {
        context->span.next = position(source);
        context->progress = MIN(context->span.next, source->part.end) - source->part.begin;
    }
    return true;
}

rf_text line_source_take_until(line_source *source, const char *end)
{
    const rf_text text = {source->lines.next, (size_t)(end - source->lines.next)};
    source->lines.next = end;
    source->context->span.lines += count_line_ends(text);
    return text;
}

static bool go_to(line_source *source, uint64_t offset)
{
    if (!window_seek(&source->view, offset, source->part.end))
        return false;
    find_lines(source);
    return true;
}

/* The first start of a record in the chunk from `*offset` on, or else any offset past the chunk. */
static bool find_start(line_source *source, uint64_t *offset)
{
    window *const view = &source->view;
    if (!window_seek(view, *offset - 1, source->part.end))
        return false;
    for (; *offset < source->part.end; ++*offset) {
        if (*offset >= view->offset + view->size &&
            !window_slide(view, (size_t)(*offset - 1 - view->offset)))
            return false;
        if (*offset >= view->offset + view->size ||
            is_start(source, view->data + (*offset - view->offset)))
            break;
    }
    return true;
}

bool line_source_start(void *state, const chunk *part)
{
    line_source *const source = state;
    chunk_span *const span = &source->context->span;
    source->part = *part;
    if (!stream_is_plain(source->view.bytes)) {
        source->part.end = UINT64_MAX;
        source->part.leave_tail = false;
    }
    uint64_t first = MAX(part->begin, source->data_start);
    if (!part->exact && first > source->data_start && !find_start(source, &first))
        return false;
    const bool owns_head = part->begin == 0 && part->end > 0;
    span->first = span->next = owns_head ? 0 : first;
    span->lines = owns_head ? source->skipped_lines : 0;
    if (first < source->part.end || owns_head)
        return go_to(source, first);
    source->part.end = 0; /* no record starts here: the window stays, for the next chunk */
    source->owned_end = source->lines.end = source->lines.next = source->view.data;
    return true;
}

static bool skip_lines(line_source *source, uint64_t count)
{
    const bool by_word = source->by_word;
    source->by_word = false;
    source->part = (chunk){.end = UINT64_MAX};
    find_lines(source);
    bool ok = true;
    while (source->skipped_lines < count && (ok = line_source_fill(source)) &&
           line_source_has_line(source)) {
        next_line(&source->lines);
        source->skipped_lines++;
    }
    source->by_word = by_word;
    source->data_start = position(source);
    return ok;
}

bool line_source_open(void *state, const input_file *file)
{
    line_source *const source = state;
    const read_options *const options = source->context->options;
    window *const view = &source->view;
    source->file = file;
    source->data_start = source->skipped_lines = 0;
    return window_open(view, file, options->encoding) && window_seek(view, 0, 0) &&
           check_text_head((rf_text){view->data, view->size}) &&
           (!options->has_skip || skip_lines(source, options->skip));
}

bool line_source_traits(void *state, const input_file *file, file_traits *traits)
{
    line_source *const source = state;
    if (!window_open(&source->view, file, source->context->options->encoding))
        return false;
    const bool plain = stream_is_plain(source->view.bytes);
    *traits = (file_traits){.splits = plain, .appends = plain};
    return true;
}

uint64_t line_source_row_offset(void *state, size_t row)
{
    return ((const line_source *)state)->offsets[row];
}

uint64_t line_source_row_line(void *state, size_t row)
{
    return ((const line_source *)state)->line_numbers[row];
}
