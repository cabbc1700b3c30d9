#include "input/csv/dialect.h"

#include "base/error.h"
#include "base/parse.h"
#include "input/cells/evidence.h"
#include "input/csv/header.h"
#include "input/encoding.h"
#include "input/sink.h"

#include <inttypes.h>

enum {
    FIRST_READ = 12 * 1024,
    LONG_HEAD = 256 * 1024, /* a few records are enough if they fill this */
    FEW_RECORDS = 4,
    REMEMBERED_LINES = 1000
};

static rf_text window_text(const window *view)
{
    return (rf_text){view->data, view->size};
}

/* ---- The lines above the table ---- */

/* Reads on until the window holds the whole of the line that starts at `from`. */
static bool find_line(window *view, size_t from, size_t *end)
{
    while ((*end = find_line_end(window_text(view), from)) + 1 >= view->size && !view->at_end)
        if (!window_slide(view, 0))
            return false;
    return true;
}

/* But "#,name", "#id,name" and "#ff0000" are a table's own lines. */
static bool is_comment(rf_text line)
{
    if (!take_byte(&line, '#'))
        return false;
    if (line.size == 0 || strchr(" #!-=*%", line.data[0]) != nullptr)
        return true;
    bool prose = false;
    for (size_t i = 0; i < line.size; i++) {
        if (strchr(",;|\t", line.data[i]) != nullptr)
            return memchr(line.data, '=', i) != nullptr || memmem(line.data, i, ": ", 2) != nullptr;
        prose |= strchr(" :=", line.data[i]) != nullptr;
    }
    return prose;
}

static void remember_line(csv_dialect *dialect, rf_text line)
{
    if (line.size == 0 || dialect->preamble.count == REMEMBERED_LINES)
        return;
    name_add(&dialect->preamble, line);
    dialect->has_comments |= line.data[0] == '#';
}

/* Passes --skip's lines, or else comments and Excel's "sep=;". Leaves the window after them. */
static bool skip_preamble(csv_dialect *dialect, window *view, const read_options *options,
                          buffer *last_comment)
{
    for (size_t end = 0; view->size > 0 && find_line(view, 0, &end); dialect->lines_above++) {
        const rf_text line = {view->data, end};
        if (options->has_skip && dialect->lines_above >= options->skip && end > 0)
            return true;
        if (!options->has_skip && line.size == 5 && strncasecmp(line.data, "sep=", 4) == 0) {
            dialect->delimiter = options->delimiter ? options->delimiter : line.data[4];
        } else if (!options->has_skip && line.size > 0) {
            if (!is_comment(line))
                return true;
            memcpy(buffer_resize(last_comment, line.size - 1), line.data + 1, line.size - 1);
        }
        remember_line(dialect, line);
        if (!window_seek(view, view->offset + after_line_end(window_text(view), end), FIRST_READ))
            return false;
    }
    return !failed();
}

/* Loads whole lines: how many depends on the file alone. */
static bool load_head(csv_dialect *dialect, window *view, const read_options *options)
{
    csv_head *const head = &dialect->head;
    head->options = options;
    size_t size = 0;
    size_t lines = 0;
    for (size_t wanted = HEAD_RECORDS;; wanted *= 4) {
        for (; lines < wanted && !(size == view->size && view->at_end); lines++) {
            size_t end = 0;
            if (wanted == HEAD_RECORDS && lines >= FEW_RECORDS && size > LONG_HEAD)
                break;
            if (!find_line(view, size, &end)) {
                dialect->lines_above += lines; /* for the message */
                return false;
            }
            size = after_line_end(window_text(view), end);
        }
        const bool final = size == view->size && view->at_end;

        head_load(head, (rf_text){view->data, size}, final);
        choose_delimiter(head, dialect->delimiter, view->file->path);
        if (final || head->count >= FEW_RECORDS || (head->count > 0 && size > LONG_HEAD))
            return true;
    }
}

/* ---- The header ---- */

static void describe_bytes(csv_dialect *dialect)
{
    uint8_t *const bytes = dialect->shape.bytes;
    bytes[' '] = bytes['\t'] = bytes['"'] = BYTE_WRAPS | BYTE_FILLS;
    bytes['\r'] = bytes['\n'] = BYTE_FILLS;
    if (dialect->delimiter != ' ')
        bytes[(uint8_t)dialect->delimiter] = BYTE_FILLS;
    bytes[0xef] |= BYTE_IS_SUSPECT; /* a byte order mark */
    for (size_t i = 0; i < dialect->preamble.count; i++)
        bytes[(uint8_t)dialect->preamble.names[i].data[0]] |= BYTE_IS_SUSPECT;
}

/* NumPy's savetxt puts the names in the last comment. */
static csv_cells header_in_comment(csv_head *head, size_t top, const buffer *comment)
{
    const rf_text line = {comment->data, comment->size};
    if (top > 0 || line.size == 0 || utf8_prefix(line.data, line.size) < line.size ||
        measure_record(line, head->delimiter, true).state != RECORD_WHOLE)
        return (csv_cells){};
    const csv_cells names = split_record(&head->splitter, line, head->delimiter, &head->contents);
    return names.count == head_cells(head, top).count ? names : (csv_cells){};
}

/* Over rows of text alone, nothing tells "# name,city" from a comment but its bare delimiters. */
static bool comment_may_be_header(csv_head *head, size_t top, const buffer *comment)
{
    return head->delimiter != ' ' && header_in_comment(head, top, comment).filled > 1 &&
           memmem(comment->data, comment->size, (char[]){head->delimiter, ' '}, 2) == nullptr &&
           !stands_apart(head, top);
}

static void move_past(csv_dialect *dialect, rf_text passed)
{
    dialect->lines_above += count_line_ends(passed);
    dialect->data_start += passed.size;
}

static size_t first_headerless_row(const csv_head *head)
{
    size_t top = 0;
    while (top + 1 < head->count && head->records[top].text.data[0] == '#' &&
           head->records[top].fields != head->usual_fields)
        top++;
    return top;
}

static size_t find_top(csv_head *head, const read_options *options)
{
    if (options->has_skip)
        return 0;
    return options->no_header ? first_headerless_row(head) : find_table_top(head);
}

/* Leaves `*header` with no cells under --no-header. */
static bool read_header(csv_dialect *dialect, size_t top, const buffer *last_comment,
                        csv_cells *header)
{
    csv_head *const head = &dialect->head;
    const rf_text line = head->records[top].text;
    const size_t valid = utf8_prefix(line.data, line.size);
    if (valid < line.size && !head->options->no_header)
        return fail_not_utf8(line.data[valid]);
    if (memchr(line.data, '\0', MIN(line.size, 4)) != nullptr)
        return fail("the file holds NUL bytes, so it is binary or UTF-16: for that, pass "
                    "--encoding utf-16, utf-16le or utf-16be");
    if (head->options->no_header)
        return true;
    if (head->records[top].fields == 0)
        return fail("the header has a quote that is not closed, or text after a closing quote");
    if (!head->options->has_skip && looks_like_data(head, top)) {
        *header = header_in_comment(head, top, last_comment);
        return header->count > 0 ||
               fail("this line looks like data, not like the columns' names: pass --no-header, or "
                    "--skip %" PRIu64 " if it is the header",
                    dialect->lines_above);
    }
    if (comment_may_be_header(head, top, last_comment))
        return fail(
            "either this line or the # line above it may be the header: pass --skip %" PRIu64
            " for this one, or take the # off that",
            dialect->lines_above);
    *header = head_cells(head, top);
    dialect->first_row++;
    return true;
}

static bool check_rival_header(csv_dialect *dialect, size_t top)
{
    csv_head *const head = &dialect->head;
    const size_t rival = head->options->has_skip ? 0 : find_rival_header(head, top);
    if (rival == 0 || repeats_header(dialect, head_cells(head, rival)) ||
        reorders_header(dialect, head_cells(head, rival)))
        return true;
    const char *const from = head->records[top].text.data;
    const uint64_t line =
        dialect->lines_above +
        count_line_ends((rf_text){from, (size_t)(head->records[rival].text.data - from)});
    return fail("either this line or line %" PRIu64 " may be the header: pass --skip %" PRIu64
                " for this one, or --skip %" PRIu64 " for that",
                line + 1, dialect->lines_above, line);
}

static bool find_table(csv_dialect *dialect, const buffer *last_comment)
{
    csv_head *const head = &dialect->head;
    const size_t top = dialect->first_row = find_top(head, head->options);
    const rf_text line = head->records[top].text;
    const size_t start = (size_t)(line.data - head->text.data);
    for (size_t record = 0; record < top; record++)
        remember_line(dialect, head->records[record].text);
    move_past(dialect, (rf_text){head->text.data, start});

    csv_cells header = {};
    if (!read_header(dialect, top, last_comment, &header) || !dialect_name_columns(dialect, header))
        return false;
    dialect_find_quoting(dialect, top);
    if (dialect->first_row > top) {
        dialect_expect_repeats(dialect, top);
        if (!check_rival_header(dialect, top))
            return false;
        const size_t size = after_line_end(text_after(head->text, start), line.size);
        move_past(dialect, (rf_text){line.data, size});
        dialect->header_is_cut = size == line.size;
    }
    return true;
}

static void forget_file(csv_dialect *dialect)
{
    name_index_free(&dialect->names);
    name_index_free(&dialect->preamble);
    free(dialect->twins);
    memset(&dialect->first_row, 0, sizeof *dialect - offsetof(csv_dialect, first_row));
}

bool dialect_read(csv_dialect *dialect, window *view, const read_options *options)
{
    forget_file(dialect);
    dialect->delimiter = options->delimiter;
    buffer last_comment = {};
    bool ok = window_seek(view, 0, FIRST_READ) &&
              window_seek(view, bom_size(view->data, view->size), FIRST_READ) &&
              skip_preamble(dialect, view, options, &last_comment) &&
              load_head(dialect, view, options);
    if (ok) {
        dialect->delimiter = dialect->head.delimiter;
        dialect->data_start = view->offset;
        if (dialect->head.count > 0)
            ok = find_table(dialect, &last_comment);
        else
            move_past(dialect, dialect->head.text);
        describe_bytes(dialect);
    }
    buffer_free(&last_comment);
    return ok;
}

void dialect_free(csv_dialect *dialect)
{
    forget_file(dialect);
    head_free(&dialect->head);
}
