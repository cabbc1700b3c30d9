/* The whole lines of a chunk, a window at a time: the base of every format with a record a line. */
#ifndef INPUT_LINE_SOURCE_H
#define INPUT_LINE_SOURCE_H

#include "input/format.h"
#include "input/window.h"

/* ---- Lines in memory. One ends at LF, CRLF or a lone CR ---- */

/* Remembers the next LF and the next CR, so that no byte is searched twice. */
typedef struct {
    const char *next; /* the start of a line */
    const char *end;
    const char *lf;
    const char *cr;
} line_cursor;

static inline const char *find_byte(const char *from, const char *end, char byte)
{
    const char *const found = memchr(from, byte, (size_t)(end - from));
    return found != nullptr ? found : end;
}

static inline line_cursor lines_of(const char *start, const char *end)
{
    return (line_cursor){start, end, nullptr, nullptr};
}

/* Moves on from a line that ends at `stop`. */
static inline void pass_line_end(line_cursor *lines, const char *stop)
{
    const bool crlf = lines->end - stop >= 2 && memcmp(stop, "\r\n", 2) == 0;
    lines->next = stop == lines->end ? stop : stop + 1 + crlf;
}

/* The next line, without its line end. */
static inline rf_text next_line(line_cursor *lines)
{
    const char *const start = lines->next;
    if (lines->lf == nullptr || lines->lf < start)
        lines->lf = find_byte(start, lines->end, '\n');
    if (lines->cr == nullptr || lines->cr < start)
        lines->cr = find_byte(start, lines->end, '\r');
    const char *const stop = MIN(lines->lf, lines->cr);
    pass_line_end(lines, stop);
    return (rf_text){start, (size_t)(stop - start)};
}

/* `text` must not end between a CR and its LF. */
uint64_t count_line_ends(rf_text text);
uint64_t count_byte(rf_text text, char byte);

/* ---- A chunk's lines ---- */

/* It comes first in its format's state, so the functions that take `state` serve in a `format`. */
typedef struct {
    format_context *context;
    bool by_word; /* any white space ends a record */
    window view;
    const input_file *file;
    uint64_t data_start; /* past the lines of --skip */
    uint64_t skipped_lines;
    chunk part;

    /* In the window: `lines` are whole and not yet taken. Those before `owned_end` are
     * the chunk's. */
    line_cursor lines;
    const char *owned_end;

    uint64_t offsets[BATCH_ROWS];
    uint64_t line_numbers[BATCH_ROWS];
} line_source;

bool line_source_traits(void *state, const input_file *file, file_traits *traits);
bool line_source_open(void *state, const input_file *file);
bool line_source_start(void *state, const chunk *part);
uint64_t line_source_row_offset(void *state, size_t row);
uint64_t line_source_row_line(void *state, size_t row);

static inline bool line_source_has_line(const line_source *source)
{
    return source->lines.next < source->owned_end;
}

/* Reads on if no line is at hand, which makes earlier text stale. No line after it is the end. */
bool line_source_fill(line_source *source);

/* Reads on, keeping the lines at hand: for a record of more lines than those. */
bool line_source_extend(line_source *source);

/* Of a byte of the window, in the stream. */
static inline uint64_t line_source_offset(const line_source *source, const char *byte)
{
    return source->view.offset + (uint64_t)(byte - source->view.data);
}

/* Notes that a row begins at the next line. */
static inline void line_source_mark(line_source *source, size_t row)
{
    source->offsets[row] = line_source_offset(source, source->lines.next);
    source->line_numbers[row] = source->context->span.lines;
}

static inline rf_text line_source_take(line_source *source)
{
    source->context->span.lines++;
    return next_line(&source->lines);
}

/* Takes a line that is known to end at `stop`. */
static inline void line_source_take_line(line_source *source, const char *stop)
{
    source->context->span.lines++;
    pass_line_end(&source->lines, stop);
}

/* Takes the whole records that come before `end`. */
rf_text line_source_take_until(line_source *source, const char *end);

/* The nearest start of a record at hand: at or after `byte`, or at or before it. */
const char *line_source_start_after(const line_source *source, const char *byte);
const char *line_source_start_before(const line_source *source, const char *byte);

#endif
