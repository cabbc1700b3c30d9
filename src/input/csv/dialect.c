#include "input/csv/dialect.h"

#include "base/error.h"
#include "base/parse.h"
#include "input/cells/evidence.h"
#include "input/csv/header.h"
#include "input/encoding.h"
#include "input/sink.h"

#include <ctype.h>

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
    if (line.size == 0 || strchr(" #!-=*%", line.data[0]) != NULL)
        return true;
    bool prose = false;
    for (size_t i = 0; i < line.size; i++) {
        if (strchr(",;|\t", line.data[i]) != NULL)
            return false;
        prose |= strchr(" :=", line.data[i]) != NULL;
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
            if (!find_line(view, size, &end))
                return false;
            size = after_line_end(window_text(view), end);
        }
        const bool final = size == view->size && view->at_end;

        head_load(head, (rf_text){view->data, size}, final, dialect->delimiter, view->file->path);
        if (final || head->count >= FEW_RECORDS || (head->count > 0 && size > LONG_HEAD))
            return true;
    }
}

/* ---- Names ---- */

static void add_name(csv_dialect *dialect, rf_text name, buffer *scratch)
{
    name_index *const names = &dialect->names;
    const size_t column = names->count;
    for (size_t attempt = 1; names->count == column; attempt++) {
        scratch->size = 0;
        if (name.size > 0)
            buffer_put(scratch, name.data, strnlen(name.data, name.size));
        if (scratch->size == 0)
            buffer_printf(scratch, "c%zu", column + 1);
        /* Past the first few, the column's own number is sure to be nearly free. */
        if (attempt > 1)
            buffer_printf(scratch, "_%zu", attempt < 100 ? attempt : column + attempt);
        name_add(names, (rf_text){scratch->data, scratch->size});
    }
}

static void find_twins(csv_dialect *dialect, buffer *scratch)
{
    const size_t count = dialect->names.count;
    name_index folded = {0};
    size_t *const first = xcalloc(count, sizeof *first);
    dialect->twins = xcalloc(count, sizeof *dialect->twins);
    for (size_t i = 0; i < count; i++) {
        const size_t known = folded.count;
        const size_t number = name_add(&folded, name_fold(dialect->names.names[i], scratch));
        if (number == known)
            first[number] = i;
        else
            dialect->twins[i] = dialect->twins[first[number]] = true;
    }
    free(first);
    name_index_free(&folded);
}

static bool name_columns(csv_dialect *dialect, csv_cells header)
{
    csv_head *const head = &dialect->head;
    const bool headerless = header.count == 0;
    const size_t filled = header.filled == head->usual_fields
                              ? header.filled
                              : filled_columns(head, dialect->first_row);
    /* R's write.table gives its row names no heading. */
    const bool row_names = !headerless && filled == header.count + 1 && header.cells[0].quoted &&
                           head->agreeing + dialect->first_row >= head->count &&
                           head_cells(head, dialect->first_row).cells[0].quoted;
    size_t count = header.count + row_names;
    if (headerless)
        count = head->delimiter == ' ' ? MAX(filled, 1) : head->usual_fields;
    if (count > MAX_COLUMNS)
        return fail("the table has more columns than the limit of %d", MAX_COLUMNS);

    buffer scratch = {0};
    for (size_t i = 0; i < count; i++) {
        const bool named = !headerless && i >= row_names;
        add_name(dialect,
                 named ? without_padding(header.cells[i - row_names].text, ',') : RF_MISSING_TEXT,
                 &scratch);
    }
    find_twins(dialect, &scratch);
    buffer_free(&scratch);

    dialect->width = MAX(1, MAX(header.filled + row_names, MIN(filled, count)));
    const bool usual_fits = head->usual_fields >= dialect->width && filled <= dialect->width;
    dialect->shape.fields = (uint32_t)(usual_fits ? head->usual_fields : count);
    dialect->shape.spare = dialect->shape.fields - (uint32_t)dialect->width;
    return true;
}

/* ---- Habits ---- */

static bool is_bare_text(csv_head *head, size_t record, size_t column)
{
    rf_text text = head_cells(head, record).cells[column].text;
    if (!(head_cell_kinds(head, record, column) & SEEN_TEXT))
        return false;
    return !((take_word(&text, "true") || take_word(&text, "false")) && text.size == 0);
}

static void find_quoting(csv_dialect *dialect, size_t top)
{
    csv_head *const head = &dialect->head;
    if (memchr(head->records[top].text.data, '"', head->records[top].text.size) == NULL)
        return;
    bool all = true;
    for (size_t record = top; record < head->count; record++) {
        const csv_cells row = head_cells(head, record);
        for (size_t column = 0; column < MIN(row.count, dialect->width); column++) {
            if (row.cells[column].quoted)
                continue;
            all = false;
            if (is_bare_text(head, record, column))
                return;
        }
    }
    dialect->quotes_text = true;
    dialect->quotes_all = all;
}

uint32_t dialect_habits(void *context)
{
    csv_dialect *const dialect = context;
    if (dialect->has_habits)
        return dialect->habits;
    uint32_t seen = 0;
    for (size_t column = 0; column < dialect->width; column++) {
        const uint32_t kinds = head_column_kinds(&dialect->head, dialect->first_row, column);
        seen |= kinds & (SEEN_TEXT | SEEN_CODE) ? 0 : kinds;
    }
    const uint32_t mark = seen & SEEN_DECIMAL_MARK;
    const uint32_t order = seen & SEEN_DATE_ORDER;
    dialect->has_habits = true;
    dialect->habits =
        (mark != SEEN_DECIMAL_MARK ? mark : 0) | (order != SEEN_DATE_ORDER ? order : 0);
    return dialect->habits;
}

/* ---- The whole ---- */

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

/* In a lone column of text, a row that equals the header may well be data. */
static void expect_repeats(csv_dialect *dialect, size_t top)
{
    csv_head *const head = &dialect->head;
    const rf_text line = head->records[top].text;
    if (dialect->width == 1 && head_column_kinds(head, top + 1, 0) & SEEN_TEXT)
        return;
    const size_t size = MIN(line.size, sizeof(uint64_t));
    dialect->header = head_cells(head, top);
    dialect->shape.header_mask =
        size == sizeof(uint64_t) ? UINT64_MAX : (UINT64_C(1) << 8 * size) - 1;
    dialect->shape.header_prefix = line_prefix(line.data) & dialect->shape.header_mask;
}

static bool check_header_text(rf_text line)
{
    const size_t valid = utf8_prefix(line.data, line.size);
    if (valid < line.size)
        return fail_not_utf8(line.data[valid]);
    if (line.size > 1 && (line.data[0] == '\0' || line.data[1] == '\0'))
        return fail("the file holds NUL bytes, so it is binary or UTF-16: for that, pass "
                    "--encoding utf-16le or utf-16be");
    return true;
}

/* NumPy's savetxt puts the names in the last comment. */
static csv_cells header_in_comment(csv_head *head, size_t top, const buffer *comment)
{
    const rf_text line = {comment->data, comment->size};
    if (top > 0 || line.size == 0 || utf8_prefix(line.data, line.size) < line.size ||
        measure_record(line, head->delimiter, true).state != RECORD_WHOLE)
        return (csv_cells){0};
    const csv_cells names = split_record(&head->splitter, line, head->delimiter, &head->contents);
    return names.count == head_cells(head, top).count ? names : (csv_cells){0};
}

static void move_past(csv_dialect *dialect, const char *until)
{
    const rf_text passed = {dialect->head.text.data, (size_t)(until - dialect->head.text.data)};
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

static bool find_header(csv_dialect *dialect, const read_options *options,
                        const buffer *last_comment)
{
    csv_head *const head = &dialect->head;
    const size_t top = options->has_skip    ? 0
                       : options->no_header ? first_headerless_row(head)
                                            : find_table_top(head);
    const rf_text line = head->records[top].text;
    for (size_t record = 0; record < top; record++)
        remember_line(dialect, head->records[record].text);
    move_past(dialect, line.data);
    dialect->first_row = top;
    if (!check_header_text(
            options->no_header
                ? (rf_text){line.data,
                            line.size * (memchr(line.data, 0, MIN(line.size, 2)) != NULL)}
                : line))
        return false;

    csv_cells header = {0};
    if (!options->no_header && !options->has_skip && looks_like_data(head, top)) {
        header = header_in_comment(head, top, last_comment);
        if (header.count == 0)
            return fail(
                "this line looks like data, not like the columns' names: pass --no-header, or "
                "--skip %llu if it is the header",
                (unsigned long long)dialect->lines_above);
    } else if (!options->no_header) {
        if (head->records[top].fields == 0)
            return fail("the header has a quote that is not closed, or text after a closing quote");
        header = head_cells(head, top);
        dialect->first_row++;
    }
    if (!name_columns(dialect, header))
        return false;
    find_quoting(dialect, top);
    if (dialect->first_row > top) {
        const rf_text rest = text_after(head->text, (size_t)(line.data - head->text.data));
        const rf_text passed = {line.data, after_line_end(rest, line.size)};
        dialect->lines_above += count_line_ends(passed);
        dialect->data_start += passed.size;
        dialect->header_is_cut = passed.size == line.size;
        expect_repeats(dialect, top);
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
    dialect->shape.header_prefix = 1; /* which no line has under an empty mask */
    buffer last_comment = {0};
    bool ok = window_seek(view, 0, FIRST_READ) &&
              window_seek(view, bom_size(view->data, view->size), FIRST_READ) &&
              skip_preamble(dialect, view, options, &last_comment) &&
              load_head(dialect, view, options);
    if (ok) {
        dialect->delimiter = dialect->head.delimiter;
        dialect->data_start = view->offset;
        if (dialect->head.count > 0)
            ok = find_header(dialect, options, &last_comment);
        else
            move_past(dialect, dialect->head.text.data + dialect->head.text.size);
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
