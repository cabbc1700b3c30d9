/* Delimited text: records to rows, and their wanted fields to the sink. */
#include "base/error.h"
#include "base/parse.h"
#include "input/csv/records.h"
#include "input/encoding.h"
#include "input/format.h"

typedef struct {
    uint32_t field;
    size_t slot;
} wanted_field;

typedef struct {
    format_context *context;
    csv_records records;
    csv_splitter splitter;
    wanted_field *wanted; /* from left to right */
    size_t wanted_count;
    size_t checked; /* bytes of the stretch that are valid UTF-8 */

    csv_row rows[BATCH_ROWS];
    uint32_t starts[BATCH_ROWS];
    size_t count;
    bool last_is_bad;
    rf_text passing[BATCH_ROWS]; /* cells that the sink converts at once */
    buffer lasting;              /* those that it may borrow */
    rf_text **unnamed;           /* the cells of the columns past the dialect's width, or NULL */

    size_t counted_to; /* row_line has found `counted_lines` before this byte of the stretch */
    size_t counted_lines;
} csv_reader;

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
        return csv->records.view.file != NULL &&
               error_prefix("line %llu", (unsigned long long)dialect->lines_above + 1);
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

/* ---- Records that need a closer look ---- */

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

static bool repeats_header(const csv_dialect *dialect, csv_cells row)
{
    const csv_cells header = dialect->header;
    bool same = header.count > 0 && row.filled == header.filled;
    for (size_t i = 0; same && i < row.filled; i++) {
        const rf_text name = header.cells[i].text;
        same = row.cells[i].text.size == name.size &&
               strncasecmp(row.cells[i].text.data, name.data, name.size) == 0;
    }
    return same;
}

/* A line with the table's field count is a comment only if it starts "# ", and not "#1". */
static bool is_note(const csv_dialect *dialect, rf_text line, size_t fields)
{
    if (dialect->has_comments && line.data[0] == '#' &&
        (fields != dialect->shape.fields || line.data[1] == ' '))
        return true;
    return name_find(&dialect->preamble, line) != NO_NAME;
}

static void keep_unnamed_cells(csv_reader *csv, csv_cells row)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    sink *const to = csv->context->sink;
    if (csv->unnamed == NULL)
        csv->unnamed = arena_zeroed(sink_arena(to), dialect->names.count * sizeof *csv->unnamed);
    for (size_t field = dialect->width; field < row.filled; field++) {
        if (row.cells[field].text.size == 0)
            continue;
        if (csv->unnamed[field] == NULL)
            csv->unnamed[field] = arena_zeroed(sink_arena(to), sink_capacity(to) * sizeof(rf_text));
        csv->unnamed[field][csv->count] = row.cells[field].text;
    }
}

static void look_closer(csv_reader *csv, rf_text line, size_t fields)
{
    const csv_dialect *const dialect = &csv->records.dialect;
    line = text_after(line, bom_size(line.data, line.size));
    if (line.size == 0 || is_note(dialect, line, fields))
        return;
    const size_t valid = utf8_prefix(line.data, line.size);
    if (valid < line.size) {
        fail_not_utf8(line.data[valid]);
        add_bad_row(csv, error_message());
        error_clear();
        return;
    }
    const csv_cells row =
        split_record(&csv->splitter, line, dialect->delimiter, sink_arena(csv->context->sink));
    const bool lone_quotes = dialect->width == 1 && row.count == 1 && row.cells[0].quoted;
    if ((row.filled == 0 && !lone_quotes) || repeats_header(dialect, row))
        return;
    if (MIN(row.count, fields) < dialect->width || row.filled > dialect->names.count ||
        row.count > MAX_COLUMNS) {
        add_miscounted_row(csv, line, dialect->delimiter == ' ' ? row.count : fields);
        return;
    }
    if (row.filled > dialect->width)
        keep_unnamed_cells(csv, row);
    add_row(csv);
    /* `cat` leaves a byte order mark in front of a headerless file's first row. */
    if (line.data[0] != '"')
        csv->rows[csv->count - 1].start = (uint32_t)(line.data - csv->records.index.text.data);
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

static void collect_rows(csv_reader *csv)
{
    csv_records *const records = &csv->records;
    const size_t capacity = sink_capacity(csv->context->sink);
    const row_shape nothing_is_usual = {.header_prefix = 1};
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
        look_closer(csv, (rf_text){records->index.text.data + next->start, next->end - next->start},
                    fields);
        records_take(records, fields);
        if (unsound)
            check_text(csv);
    }
}

static cell_style style_of(csv_dialect *dialect)
{
    return (cell_style){dialect->delimiter, dialect_habits, dialect};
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
    for (size_t field = dialect->width; csv->unnamed != NULL && field < dialect->names.count;
         field++) {
        const size_t slot = csv->unnamed[field] != NULL ? report_column(csv, field) : NO_SLOT;
        if (slot != NO_SLOT)
            sink_put_cells(to, slot, csv->unnamed[field], count, style);
    }
}

/* Tab-separated files are often written with no quoting at all, and a cell may start with a quote.
 */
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

static void take_broken_record(csv_reader *csv)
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

static bool next_stretch(csv_reader *csv)
{
    csv_records *const records = &csv->records;
    format_context *const context = csv->context;
    if (!records_advance(records)) {
        context->failed_line = records->view.file != NULL ? records->lines : NO_LINE;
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
    csv->unnamed = NULL;
    while (csv->count == 0) {
        if (!records_left(records) && !next_stretch(csv))
            return false;
        if (records_left(records))
            collect_rows(csv);
        else if (!records_broken(records))
            break;
        else
            take_broken_record(csv);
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

/* ---- Exact boundaries ---- */

/*
 * A survey is a chunk's guessed first record, and where the records end that follow from it.
 * Aligning walks the surveys in order, and scans again each chunk whose guess it finds wrong.
 */
enum { SURVEY_FIRST, SURVEY_NEXT, SURVEY_SOUND };

static bool csv_survey(void *state, const chunk *part, chunk_survey *survey)
{
    csv_records *const records = &((csv_reader *)state)->records;
    bool sound = records_start(records, part, &survey->opaque[SURVEY_FIRST]);
    while (sound && (sound = records_advance(records)) &&
           (records_left(records) || records_broken(records)))
        while (records_left(records))
            records_take(records, 0);
    survey->opaque[SURVEY_NEXT] = records->offset;
    survey->opaque[SURVEY_SOUND] = sound;
    if (records->view.file == NULL)
        return false;
    error_clear(); /* either the guess was wrong, or the reader will say what is, with its line */
    return true;
}

static bool csv_align(void *state, chunk *parts, const chunk_survey *surveys, size_t count)
{
    const uint64_t last_end = parts[count - 1].end;
    uint64_t position = parts[0].begin;
    for (size_t i = 0; i < count; i++) {
        chunk_survey survey = surveys[i];
        parts[i].begin = position;
        parts[i].exact = true;
        if (position < parts[i].end) {
            const bool guessed =
                survey.opaque[SURVEY_SOUND] && survey.opaque[SURVEY_FIRST] == position;
            if (!guessed && !csv_survey(state, &parts[i], &survey))
                return false;
            position = survey.opaque[SURVEY_SOUND] ? survey.opaque[SURVEY_NEXT] : last_end;
        }
        parts[i].end = i + 1 < count ? position : MAX(last_end, parts[i].begin);
    }
    return true;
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
