/* Records that need a closer look: empty rows, repeated headers, notes and bad rows. */
#include "input/csv/reader.h"

#include "base/error.h"
#include "base/parse.h"
#include "input/encoding.h"

#include <inttypes.h>

static void add_row(csv_reader *csv)
{
    csv->rows[csv->count++] = csv->records.next;
}

static void add_bad_row(csv_reader *csv, const char *cause)
{
    sink_bad_row(csv->context->sink, csv->count, "%s", cause);
    add_row(csv);
    csv->last_is_bad = true;
}

static void add_miscounted_row(csv_reader *csv, rf_text line, size_t fields)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    const size_t line_ends = count_line_ends(line);
    const char *hint = fields > dialect->width
                           ? " (does a value hold the delimiter, with no quotes around it?)"
                           : "";
    if (line_ends > 0)
        hint = arena_printf(sink_arena(csv->context->sink),
                            " (its quotes run over %zu lines: is one not closed?)", line_ends + 1);
    add_bad_row(csv, arena_printf(sink_arena(csv->context->sink),
                                  "the row has %zu field%s, but the table has %zu column%s%s",
                                  fields, fields == 1 ? "" : "s", dialect->width,
                                  dialect->width == 1 ? "" : "s", hint));
}

/* A line with the table's field count is a comment only if it starts "# ", and not "#1". */
static bool is_note(const csv_dialect *dialect, rf_text line, size_t fields)
{
    if (dialect->has_comments && line.data[0] == '#' &&
        (fields != dialect->shape.fields || line.data[1] == ' '))
        return true;
    /* What --skip passed over may have been rows, and a later row may equal one of them. */
    const bool could_be_row = dialect->head.options->has_skip && fields >= dialect->width;
    return !could_be_row && name_find(&dialect->preamble, line) != NO_NAME;
}

static void keep_unnamed_cells(csv_reader *csv, csv_cells row)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    sink *const to = csv->context->sink;
    if (csv->unnamed == nullptr)
        csv->unnamed = arena_zeroed(sink_arena(to), dialect->names.count * sizeof *csv->unnamed);
    for (size_t field = dialect->width; field < row.filled; field++) {
        if (row.cells[field].text.size == 0)
            continue;
        if (csv->unnamed[field] == nullptr)
            csv->unnamed[field] = arena_zeroed(sink_arena(to), sink_capacity(to) * sizeof(rf_text));
        csv->unnamed[field][csv->count] = row.cells[field].text;
    }
}

bool take_irregular_record(csv_reader *csv, rf_text line, size_t fields)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    line = text_after(line, bom_size(line.data, line.size));
    if (line.size == 0 || is_note(dialect, line, fields))
        return true;
    const size_t valid = utf8_prefix(line.data, line.size);
    if (valid < line.size) {
        fail_not_utf8(line.data[valid]);
        add_bad_row(csv, error_message());
        error_clear();
        return true;
    }
    const csv_cells row =
        split_record(&csv->splitter, line, dialect->delimiter, sink_arena(csv->context->sink));
    const bool lone_quotes = dialect->width == 1 && row.count == 1 && row.cells[0].quoted;
    if ((row.filled == 0 && !lone_quotes) || repeats_header(dialect, row))
        return true;
    if (reorders_header(dialect, row))
        return fail(
            "this line is the header again, with its columns in another order: pass the files that "
            "were joined here one by one or, if it is data, pass --no-header --skip %" PRIu64,
            dialect->lines_above);
    if (MIN(row.count, fields) < dialect->width || row.filled > dialect->names.count ||
        row.count > MAX_COLUMNS) {
        add_miscounted_row(csv, line, dialect->delimiter == ' ' ? row.count : fields);
        return true;
    }
    if (row.filled > dialect->width)
        keep_unnamed_cells(csv, row);
    add_row(csv);
    /* `cat` leaves a byte order mark in front of a headerless file's first row. */
    if (line.data[0] != '"')
        csv->rows[csv->count - 1].start = (uint32_t)(line.data - csv->records.index.text.data);
    return true;
}

/* Tab-separated files are often written with no quoting at all, and a cell may start with
 * a quote. */
static bool put_unquoted_line(csv_reader *csv, rf_text line)
{
    csv_dialect *const dialect = &csv->records.dialect;
    sink *const to = csv->context->sink;
    if (dialect->delimiter != '\t' || dialect->quotes_text || count_line_ends(line) > 0 ||
        utf8_prefix(line.data, line.size) < line.size)
        return false;
    rf_text *const cells = arena_alloc(sink_arena(to), dialect->width * sizeof *cells);
    const char *const end = line.data + line.size;
    const char *start = line.data;
    for (size_t field = 0; field < dialect->width; field++) {
        if (start > end)
            return false;
        const size_t size = (size_t)(find_byte(start, end, '\t') - start);
        cells[field] = without_padding((rf_text){start, size}, '\t');
        start += size + 1;
    }
    if (start < end)
        return false;
    for (const wanted_field *wanted = csv->wanted; wanted < csv->wanted + csv->wanted_count;
         wanted++)
        sink_put_cells(to, wanted->slot, &cells[wanted->field], 1, style_of(dialect));
    return true;
}

void take_broken_record(csv_reader *csv)
{
    const csv_records *const records = &csv->records;
    const rf_text line = {records->index.text.data, records->broken.size};
    if (is_note(&records->dialect, line, 0))
        return;
    if (put_unquoted_line(csv, line))
        add_row(csv);
    else if (records->broken.state == RECORD_UNCLOSED)
        add_bad_row(csv, "a quote is opened here and never closed");
    else
        add_bad_row(csv, "a quote is not closed, or has text after it (inside quotes, a quote is "
                         "written twice)");
}
