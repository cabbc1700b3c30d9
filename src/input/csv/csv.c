/* Delimited text: records to rows, and their wanted fields to the sink. */
#include "base/error.h"
#include "input/csv/reader.h"
#include "input/encoding.h"

#include <inttypes.h>

static void *csv_create(format_context *context)
{
    csv_reader *const csv = xcalloc(1, sizeof *csv);
    csv->context = context;
    csv->records.scanner = scanner_for(cpu_chosen());
    return csv;
}

static void csv_destroy(void *state)
{
    csv_reader *const csv = state;
    window_free(&csv->records.view);
    dialect_free(&csv->records.dialect);
    index_free(&csv->records.index);
    splitter_free(&csv->splitter);
    buffer_free(&csv->lasting);
    free(csv->wanted);
    free(csv);
}

static bool csv_traits(void *state, const input_file *file, file_traits *traits)
{
    csv_reader *const csv = state;
    if (!window_open(&csv->records.view, file, csv->context->options->encoding))
        return false;
    traits->splits = traits->appends = stream_is_plain(csv->records.view.bytes);
    return true;
}

static size_t report_column(csv_reader *csv, size_t field)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    return sink_column(csv->context->sink, dialect->names.names[field],
                       (column_place){.position = field, .twin = dialect->twins[field]});
}

static bool csv_open(void *state, const input_file *file)
{
    csv_reader *const csv = state;
    csv_dialect *const dialect = &csv->records.dialect;
    if (!window_open(&csv->records.view, file, csv->context->options->encoding))
        return false;
    if (!dialect_read(dialect, &csv->records.view, csv->context->options))
        return csv->records.view.file != nullptr &&
               error_prefix("line %" PRIu64, dialect->lines_above + 1);
    csv->wanted = xrealloc(csv->wanted, dialect->width * sizeof *csv->wanted);
    csv->wanted_count = 0;
    const size_t reported =
        sink_searches(csv->context->sink) ? dialect->names.count : dialect->width;
    for (uint32_t field = 0; field < reported; field++) {
        const size_t slot = report_column(csv, field);
        if (slot != NO_SLOT && field < dialect->width)
            csv->wanted[csv->wanted_count++] = (wanted_field){field, slot};
    }
    return !sink_too_wide(csv->context->sink);
}

static bool csv_start(void *state, const chunk *part)
{
    csv_reader *const csv = state;
    return records_start(&csv->records, part, &csv->context->span.first);
}

/* ---- Batches ---- */

/* How much of the stretch is valid UTF-8, from the next record on. */
static void check_text(csv_reader *csv)
{
    const csv_index *const index = &csv->records.index;
    const size_t from = MIN(csv->records.next.start, index->text.size);
    const size_t size = index->records > 0 ? index->ends[index->records - 1] : 0;
    csv->checked = SIZE_MAX;
    if (index->non_ascii && from < size) {
        const size_t valid = from + utf8_prefix(index->text.data + from, size - from);
        csv->checked = valid < size ? valid : SIZE_MAX;
    }
}

static uint64_t csv_row_line(void *state, size_t row)
{
    csv_reader *const csv = state;
    const csv_index *const index = &csv->records.index;
    const size_t start = csv->rows[row].start;
    if (index->quoted_line_ends == 0)
        return csv->records.lines + csv->rows[row].number;
    if (start < csv->counted_to)
        csv->counted_to = csv->counted_lines = 0;
    csv->counted_lines +=
        count_line_ends((rf_text){index->text.data + csv->counted_to, start - csv->counted_to});
    csv->counted_to = start;
    return csv->records.lines + csv->counted_lines;
}

static bool collect_rows(csv_reader *csv)
{
    csv_records *const records = &csv->records;
    const size_t capacity = sink_capacity(csv->context->sink);
    static const row_shape nothing_is_usual = {};
    while (csv->count < capacity && !csv->last_is_bad && records_left(records)) {
        /* The rows before the one that holds a bad byte are taken as usual, and then that one. */
        size_t sound = records->next.number;
        while (csv->checked != SIZE_MAX && records->index.ends[sound] <= csv->checked)
            sound++;
        const bool unsound = csv->checked != SIZE_MAX && sound == records->next.number;
        size_t room = capacity - csv->count;
        if (csv->checked != SIZE_MAX && !unsound)
            room = MIN(room, sound - records->next.number);
        uint32_t fields = 0;
        csv->count += records->scanner->take_rows(
            &records->index, unsound ? &nothing_is_usual : &records->dialect.shape, &records->next,
            records_limit(records), csv->rows + csv->count, room, &fields);
        if (fields == 0)
            continue;
        const csv_row *const next = &records->next;
        const rf_text line = {records->index.text.data + next->start, next->end - next->start};
        if (!take_irregular_record(csv, line, fields)) {
            csv->rows[csv->count] = *next;
            csv->context->failed_line = csv_row_line(csv, csv->count);
            return false;
        }
        records_take(records, fields);
        if (unsound)
            check_text(csv);
    }
    return true;
}

static void put_rows(csv_reader *csv)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    sink *const to = csv->context->sink;
    const size_t count = csv->count - csv->last_is_bad;
    const cell_style style = style_of(&csv->records.dialect);
    gathering from = {.rows = csv->rows,
                      .count = count,
                      .starts = csv->starts,
                      .shape = &dialect->shape,
                      .contents = sink_arena(to),
                      .quoted_empty_is_missing = dialect->quotes_all};
    for (size_t row = 0; row < count && csv->wanted_count > 0; row++)
        csv->starts[row] = csv->rows[row].start;
    rf_text *lasting = buffer_resize(&csv->lasting, csv->wanted_count * count * sizeof *lasting);
    for (const wanted_field *wanted = csv->wanted; wanted < csv->wanted + csv->wanted_count;
         wanted++) {
        const rf_type type = sink_slot_type(to, wanted->slot);
        rf_text *cells = csv->passing;
        if (type == 0 || type == RF_TEXT) {
            cells = lasting;
            lasting += count;
        }
        from.bare_na_is_missing = dialect->quotes_text && cells != csv->passing;
        csv->records.scanner->gather(&csv->records.index, &from, wanted->field, cells);
        sink_put_cells(to, wanted->slot, cells, count, style);
    }
    for (size_t field = dialect->width; csv->unnamed != nullptr && field < dialect->names.count;
         field++) {
        const size_t slot = csv->unnamed[field] != nullptr ? report_column(csv, field) : NO_SLOT;
        if (slot != NO_SLOT)
            sink_put_cells(to, slot, csv->unnamed[field], count, style);
    }
}

static bool next_stretch(csv_reader *csv)
{
    csv_records *const records = &csv->records;
    format_context *const context = csv->context;
    if (!records_advance(records)) {
        context->failed_line = records->view.file != nullptr ? records->lines : NO_LINE;
        return false;
    }
    const bool plain = stream_is_plain(records->view.bytes);
    context->span.next = plain ? records->offset : records->view.file->size;
    context->span.lines = records->lines;
    context->progress =
        plain ? records->offset - context->span.first : stream_disk_offset(records->view.bytes);
    csv->counted_to = csv->counted_lines = 0;
    check_text(csv);
    return true;
}

static bool csv_read(void *state, size_t *rows)
{
    csv_reader *const csv = state;
    csv_records *const records = &csv->records;
    csv->count = 0;
    csv->last_is_bad = false;
    csv->unnamed = nullptr;
    while (csv->count == 0) {
        if (!records_left(records) && !next_stretch(csv))
            return false;
        if (records_left(records)) {
            if (!collect_rows(csv))
                return false;
        } else if (records_broken(records)) {
            take_broken_record(csv);
        } else {
            break;
        }
        if (csv->count == 0)
            arena_reset(sink_arena(csv->context->sink));
    }
    if (csv->count > csv->last_is_bad && !records_broken(records))
        put_rows(csv);
    *rows = csv->count;
    return true;
}

static uint64_t csv_row_offset(void *state, size_t row)
{
    const csv_reader *const csv = state;
    return csv->records.offset + csv->rows[row].start;
}

const format csv_format = {.create = csv_create,
                           .destroy = csv_destroy,
                           .traits = csv_traits,
                           .open = csv_open,
                           .start = csv_start,
                           .read = csv_read,
                           .row_offset = csv_row_offset,
                           .row_line = csv_row_line,
                           .survey = csv_survey,
                           .align = csv_align};
