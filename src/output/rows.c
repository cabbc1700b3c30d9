#include "output/rows.h"

#include "base/bridge/utf8.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/print.h"
#include "output/cells.h"

#include <csv.h>
#include <strings.h>

struct row_printer {
    row_style style;
    char delimiter;
    buffer *keys;    /* in JSON, what comes before each column's value */
    size_t row_room; /* enough for a row whose cells are all brief */
    buffer spelled;
};

/* ---- Delimited text ---- */

static bool is_reserved_word(rf_text text)
{
    static const char *const words[] = {"NA",  "N/A",  "#N/A", "NaN",      "null",     "\\N",
                                        "inf", "-inf", "+inf", "infinity", "-infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == text.size && strncasecmp(words[i], text.data, text.size) == 0)
            return true;
    return false;
}

static bool is_like_number(rf_text text)
{
    bool digit = false;
    for (size_t i = 0; i < text.size; i++) {
        const char next = text.data[i];
        if (next >= '0' && next <= '9')
            digit = true;
        else if (next == '\0' || strchr("+-.eE:/TZ ", next) == nullptr)
            return false;
    }
    return digit;
}

/* Whether text with no special character in it would, bare, be read as something else. */
static inline bool reads_otherwise(rf_text text)
{
    if (text.size == 0)
        return true;
    const uint8_t first = (uint8_t)text.data[0];
    const uint8_t last = (uint8_t)text.data[text.size - 1];
    if (first <= '9')
        return first == ' ' || first == '#' || last == ' ' || is_like_number(text) ||
               (last > '9' && is_reserved_word(text));
    if (last == ' ' || (first == 0xef && text.size >= 3 && memcmp(text.data, "\ufeff", 3) == 0))
        return true;
    const uint8_t lower = first | 0x20;
    return (lower == 'n' || lower == 'i' || first == '\\') && last > '9' && is_reserved_word(text);
}

/* Copies padded text, and tells whether it holds a control character, a quote or `special`. With
 * `non_ascii`, bytes past ASCII count too. */
static inline bool copy_checking(char *to, rf_text text, char special, bool non_ascii)
{
    lanes found = {};
    for (size_t at = 0; at < text.size; at += sizeof(lanes)) {
        lanes keep;
        const lanes bytes = load_lanes(text.data + at, text.size - at, &keep);
        const lanes low = non_ascii ? bytes < ' ' : (bytes & ~0x1f) == 0;
        found |= keep & (low | (bytes == '"') | (bytes == (int8_t)special));
        memcpy(to + at, &bytes, sizeof bytes);
    }
    return any_lane(found);
}

static void put_quoted(buffer *to, rf_text text)
{
    const size_t most = 2 * text.size + 2;
    char *const room = buffer_reserve(to, most);
    /* libcsv goes a byte at a time, and is only needed where there are quotes to double. */
    if (memchr(text.data, '"', text.size) != nullptr) {
        to->size += csv_write(room, most, text.data, text.size);
        return;
    }
    room[0] = room[text.size + 1] = '"';
    memcpy(room + 1, text.data, text.size);
    to->size += text.size + 2;
}

static void put_field(const row_printer *printer, buffer *to, rf_text text)
{
    if (printer->style.quotes_text || reads_otherwise(text) ||
        copy_checking(buffer_reserve(to, text.size), text, printer->delimiter, false))
        put_quoted(to, text);
    else
        to->size += text.size;
}

/* ---- JSON ---- */

static void put_json_escape(buffer *to, char byte)
{
    if (byte == '"' || byte == '\\')
        buffer_put(to, (const char[]){'\\', byte}, 2);
    else if (byte == '\n' || byte == '\r' || byte == '\t')
        buffer_put(to, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t", 2);
    else
        buffer_printf(to, "\\u%04x", byte);
}

static void put_json_escaped(buffer *to, rf_text text)
{
    for (size_t at = 0; at < text.size;) {
        const size_t size = MIN(text.size - at, sizeof(lanes));
        char *const room = buffer_reserve(to, size);
        const bool special = copy_checking(room, (rf_text){text.data + at, size}, '\\', false);
        size_t plain = special ? 0 : size;
        while (plain < size && (uint8_t)room[plain] >= ' ' && room[plain] != '"' &&
               room[plain] != '\\')
            plain++;
        to->size += plain;
        at += plain;
        if (special)
            put_json_escape(to, text.data[at++]);
    }
}

/* False if the text is not UTF-8. */
static inline bool put_json_string(buffer *to, rf_text text)
{
    *(char *)buffer_extend(to, 1) = '"';
    if (!copy_checking(buffer_reserve(to, text.size), text, '\\', true))
        to->size += text.size;
    else if (utf8_is_valid(text.data, text.size))
        put_json_escaped(to, text);
    else
        return false;
    *(char *)buffer_extend(to, 1) = '"';
    return true;
}

static bool fail_not_utf8(const char *column)
{
    return fail("column '%s' holds bytes that are not UTF-8, which JSON cannot hold; write .h5 or "
                ".csv instead",
                column);
}

/* ---- Values ---- */

static inline size_t print_word(const char *word, char *room)
{
    const size_t size = strlen(word);
    memcpy(room, word, size + 1);
    return size;
}

static inline size_t print_missing(bool json, char *room)
{
    return json ? print_word("null", room) : 0;
}

static inline size_t print_real_cell(double value, bool json, char *room)
{
    if (isnan(value))
        return print_missing(json, room);
    if (json && isinf(value))
        return print_word(value > 0 ? "Infinity" : "-Infinity", room);
    return print_real(value, room);
}

static inline size_t print_time_cell(int64_t value, bool date, bool json, char *room)
{
    if (rf_missing(value))
        return print_missing(json, room);
    *room = '"';
    const size_t size = date ? print_date(value, room + json) : print_time(value, room + json);
    room[size + json] = '"';
    return json ? size + 2 : size;
}

/* An array in JSON, and elsewhere a field for each element. */
static void put_vector(buffer *to, const double *values, size_t width, bool json, char delimiter)
{
    buffer_put(to, "[", json);
    for (size_t i = 0; i < width; i++) {
        buffer_put(to, &delimiter, i > 0);
        const size_t size = print_real_cell(values[i], json, buffer_reserve(to, RF_PRINT_SIZE));
        to->size += size;
    }
    buffer_put(to, "]", json);
}

static bool put_text(const row_printer *printer, buffer *to, rf_text text)
{
    const export_format format = printer->style.format;
    if (format == EXPORT_JSONL)
        return put_json_string(to, text);
    if (format == EXPORT_TXT)
        buffer_put(to, text.data, text.size);
    else
        put_field(printer, to, text);
    return true;
}

static rf_text spelled_text(row_printer *printer)
{
    return (rf_text){buffer_string(&printer->spelled), printer->spelled.size};
}

#define SPECIALISED static inline __attribute__((always_inline))
#define NOT_BRIEF SIZE_MAX

SPECIALISED size_t print_brief_text(const row_printer *printer, rf_text text, bool json, char *room)
{
    if (rf_missing(text))
        return print_missing(json, room);
    *room = '"';
    if (text.size > RF_PADDING ||
        copy_checking(room + json, text, json ? '\\' : printer->delimiter, json) ||
        (!json && (printer->style.quotes_text || reads_otherwise(text))))
        return NOT_BRIEF;
    room[text.size + json] = '"';
    return json ? text.size + 2 : text.size;
}

/* A cell that fits in RF_PRINT_SIZE bytes with nothing to escape. Its length, or NOT_BRIEF. */
SPECIALISED size_t print_brief(const row_printer *printer, const rf_batch *batch, size_t row,
                               size_t index, bool json, char *room)
{
    const rf_column *const column = &batch->columns[index];
    const int64_t *const ints = column->values;
    if (column->type == RF_INT)
        return rf_missing(ints[row]) ? print_missing(json, room) : print_int(ints[row], room);
    if (column->type == RF_TEXT)
        return print_brief_text(printer, ((const rf_text *)column->values)[row], json, room);
    if (column->type == RF_REAL)
        return print_real_cell(((const double *)column->values)[row], json, room);
    if (column->type == RF_TIME)
        return print_time_cell(ints[row], printer->style.dates[index] != 0, json, room);
    return NOT_BRIEF;
}

/* Any other cell. False if it is text that the format cannot hold. */
static bool put_lengthy(row_printer *printer, buffer *to, const rf_column *column, size_t row)
{
    if (column->type == RF_TEXT)
        return put_text(printer, to, ((const rf_text *)column->values)[row]);
    if (column->type == RF_VECTOR) {
        put_vector(to, (const double *)column->values + row * column->width, column->width,
                   printer->style.format == EXPORT_JSONL, printer->delimiter);
        return true;
    }
    printer->spelled.size = 0;
    put_sparse(&printer->spelled, ((const rf_sparse *)column->values)[row]);
    return put_text(printer, to, spelled_text(printer));
}

/* ---- Rows ---- */

/* Readers pass over a line with nothing in it, so a row of missing values has to say so. */
static void spell_out_missing(const row_printer *printer, buffer *to, size_t start)
{
    const rf_schema schema = printer->style.schema;
    to->size = start;
    for (size_t i = 0; i < schema.count; i++) {
        buffer_put(to, &printer->delimiter, i > 0);
        if (schema.fields[i].type != RF_TEXT || printer->style.quotes_text)
            buffer_put(to, "NA", 2);
    }
}

static inline char *copy_key(char *to, const buffer *key)
{
    const size_t size = key->size;
    if (size <= RF_PADDING)
        memcpy(to, key->data, RF_PADDING); /* a fixed size needs no call */
    else
        memcpy(to, key->data, size);
    return to + size;
}

SPECIALISED bool put_row(row_printer *printer, buffer *to, const rf_batch *batch, size_t row,
                         bool json)
{
    const size_t start = to->size;
    const size_t count = batch->column_count;
    size_t blanks = 0; /* missing cells at the row's end so far */
    char *next = buffer_reserve(to, printer->row_room);
    for (size_t i = 0; i < count; i++) {
        if (json)
            next = copy_key(next, &printer->keys[i]);
        const size_t size = print_brief(printer, batch, row, i, json, next);
        blanks = size == 0 ? blanks + 1 : 0;
        if (size == NOT_BRIEF) {
            to->size = (size_t)(next - to->data);
            if (!put_lengthy(printer, to, &batch->columns[i], row))
                return fail_not_utf8(printer->style.schema.fields[i].name);
            next = buffer_reserve(to, printer->row_room);
        } else {
            next += size;
        }
        *next++ = printer->delimiter;
    }
    to->size = (size_t)(next - to->data) - (count > 0);
    if (json)
        to->data[to->size++] = '}';
    else if (printer->style.format == EXPORT_TXT)
        to->size -= blanks - (blanks == count && count > 0);
    else if (blanks == count)
        spell_out_missing(printer, to, start);
    *(char *)buffer_extend(to, 1) = '\n';
    return true;
}

bool printer_rows(row_printer *printer, const rf_batch *batch, size_t *row, buffer *to,
                  size_t enough)
{
    const bool json = printer->style.format == EXPORT_JSONL;
    for (; *row < batch->rows && to->size < enough; ++*row)
        if (!(json ? put_row(printer, to, batch, *row, true)
                   : put_row(printer, to, batch, *row, false)))
            return false;
    return true;
}

void printer_header(row_printer *printer, buffer *to)
{
    const rf_schema schema = printer->style.schema;
    if (printer->style.format == EXPORT_JSONL || printer->style.format == EXPORT_TXT)
        return;
    for (const rf_field *field = schema.fields; field < schema.fields + schema.count; field++)
        for (uint32_t element = 1; element <= MAX(field->width, 1); element++) {
            buffer_put(to, &printer->delimiter, field > schema.fields || element > 1);
            printer->spelled.size = 0;
            buffer_printf(&printer->spelled, "%s", field->name);
            if (field->type == RF_VECTOR)
                buffer_printf(&printer->spelled, "_%u", element);
            put_field(printer, to, spelled_text(printer));
        }
    buffer_put(to, "\n", schema.count > 0);
}

static bool make_key(row_printer *printer, size_t column)
{
    const char *const name = printer->style.schema.fields[column].name;
    buffer *const key = &printer->keys[column];
    printer->spelled.size = 0;
    buffer_printf(&printer->spelled, "%s", name);
    buffer_put(key, "{", column == 0);
    if (!put_json_string(key, spelled_text(printer)))
        return fail_not_utf8(name);
    buffer_put(key, ":", 1);
    printer->row_room += key->size;
    return true;
}

row_printer *printer_create(row_style style)
{
    row_printer *const printer = xmalloc(sizeof *printer);
    const bool tabs = style.format == EXPORT_TSV || style.format == EXPORT_TXT;
    *printer = (row_printer){.style = style,
                             .delimiter = tabs ? '\t' : ',',
                             .row_room = (style.schema.count + 1) * (RF_PRINT_SIZE + 1),
                             .keys = xcalloc(style.schema.count, sizeof(buffer))};
    for (size_t i = 0; i < style.schema.count && style.format == EXPORT_JSONL; i++)
        if (!make_key(printer, i)) {
            printer_destroy(printer);
            return nullptr;
        }
    return printer;
}

void printer_destroy(row_printer *printer)
{
    if (printer == nullptr)
        return;
    for (size_t i = 0; i < printer->style.schema.count; i++)
        buffer_free(&printer->keys[i]);
    free(printer->keys);
    buffer_free(&printer->spelled);
    free(printer);
}
