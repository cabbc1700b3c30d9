#include "input/csv/record.h"

#include "input/sink.h"

enum { PARSER_GROWTH = 256 * 1024 };

static bool is_separator(char byte, char delimiter)
{
    return byte == delimiter || is_line_end(byte);
}

bool quote_starts_field(rf_text text, size_t at, char delimiter)
{
    for (; at > 0 && is_padding(text.data[at - 1], delimiter); at--)
        if (delimiter == ' ')
            return true;
    return at == 0 || is_separator(text.data[at - 1], delimiter);
}

bool quote_ends_field(rf_text text, size_t at, char delimiter)
{
    for (at++; at < text.size && is_padding(text.data[at], delimiter); at++)
        if (delimiter == ' ')
            return true;
    return at == text.size || is_separator(text.data[at], delimiter);
}

size_t find_line_end(rf_text text, size_t from)
{
    /* In steps, since either kind of line end may be absent from a long text. */
    for (size_t step = 256; from < text.size; from += step, step *= 2) {
        const char *const start = text.data + from;
        const size_t size = MIN(step, text.size - from);
        const char *const lf = memchr(start, '\n', size);
        const char *const cr = memchr(start, '\r', lf != nullptr ? (size_t)(lf - start) : size);
        if (cr != nullptr || lf != nullptr)
            return (size_t)((cr != nullptr ? cr : lf) - text.data);
    }
    return text.size;
}

size_t after_line_end(rf_text text, size_t at)
{
    if (at + 1 < text.size && text.data[at] == '\r' && text.data[at + 1] == '\n')
        return at + 2;
    return MIN(at + 1, text.size);
}

/* The quote that closes the one at `open`, or the text's size. */
static size_t find_closing_quote(rf_text text, size_t open)
{
    for (size_t at = open + 1; at < text.size; at += 2) {
        const char *const quote = memchr(text.data + at, '"', text.size - at);
        if (quote == nullptr)
            break;
        at = (size_t)(quote - text.data);
        if (at + 1 == text.size || quote[1] != '"')
            return at;
    }
    return text.size;
}

/* In [from, to), which has no quotes. */
static size_t count_delimiters(rf_text text, size_t from, size_t to, char delimiter)
{
    if (delimiter != ' ')
        return count_byte((rf_text){text.data + from, to - from}, delimiter);
    size_t runs = 0;
    for (size_t at = MAX(from, 1); at < to; at++)
        runs += is_padding(text.data[at], ' ') && !is_padding(text.data[at - 1], ' ');
    return runs;
}

record_extent measure_record(rf_text text, char delimiter, bool final)
{
    record_extent record = {.size = find_line_end(text, 0), .fields = 1};
    for (size_t at = 0; at < record.size;) {
        const size_t quote =
            (size_t)(find_byte(text.data + at, text.data + record.size, '"') - text.data);
        record.fields += count_delimiters(text, at, quote, delimiter);
        at = quote + 1;
        if (quote == record.size || !quote_starts_field(text, quote, delimiter))
            continue;
        const size_t close = find_closing_quote(text, quote);
        if (close == text.size && !final)
            return (record_extent){.state = RECORD_CUT};
        if (close == text.size || !quote_ends_field(text, close, delimiter)) {
            record.state = close == text.size ? RECORD_UNCLOSED : RECORD_TEXT_AFTER_QUOTE;
            break;
        }
        at = close + 1;
        if (close > record.size)
            record.size = find_line_end(text, at);
    }
    if (!final && record.size == text.size)
        record.state = RECORD_CUT;
    return record;
}

/* ---- Splitting ---- */

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static void add_cell(void *text, size_t size, void *context)
{
    csv_splitter *const splitter = context;
    const bool quoted = splitter->parser.quoted;
    const bool in_a_run = splitter->delimiter == ' ' && size == 0 && !quoted;
    if (in_a_run || splitter->cells.size > MAX_COLUMNS * sizeof(csv_cell))
        return;
    const csv_cell cell = {
        {memcpy(padded_bytes(splitter->contents, size), size > 0 ? text : "", size), size}, quoted};
    buffer_put(&splitter->cells, &cell, sizeof cell);
}

/* libcsv takes one delimiter, so the tabs between fields become spaces. */
static rf_text with_spaces_only(csv_splitter *splitter, rf_text record)
{
    char *const copy =
        memcpy(buffer_resize(&splitter->respaced, record.size), record.data, record.size);
    for (size_t at = 0; at < record.size; at++) {
        if (copy[at] == '\t')
            copy[at] = ' ';
        else if (copy[at] == '"' && quote_starts_field(record, at, ' '))
            at = find_closing_quote(record, at);
    }
    return (rf_text){copy, record.size};
}

csv_cells split_record(csv_splitter *splitter, rf_text record, char delimiter, arena *contents)
{
    struct csv_parser *const parser = &splitter->parser;
    if (splitter->contents == nullptr) {
        csv_init(parser, 0);
        csv_set_blk_size(parser, PARSER_GROWTH);
        csv_set_realloc_func(parser, xrealloc);
    }
    splitter->contents = contents;
    splitter->delimiter = delimiter;
    splitter->cells.size = 0;
    csv_set_delim(parser, (unsigned char)delimiter);
    csv_set_space_func(parser, delimiter == '\t' ? is_space : nullptr);
    if (delimiter == ' ')
        record = with_spaces_only(splitter, record);
    /* libcsv stores whether it is in a quoted field only as it returns, so each call starts at the
     * delimiter that ends one. */
    for (const char *piece = record.data, *const end = piece + record.size, *next = nullptr;
         piece < end; piece = next) {
        next = find_byte(piece + 1, end, delimiter);
        csv_parse(parser, piece, (size_t)(next - piece), add_cell, nullptr, splitter);
    }
    csv_fini(parser, add_cell, nullptr, splitter);

    csv_cell *const cells = arena_alloc(contents, splitter->cells.size);
    csv_cells row = {cells, splitter->cells.size / sizeof *cells, 0};
    for (size_t i = 0; i < row.count; i++) {
        cells[i] = ((const csv_cell *)splitter->cells.data)[i];
        if (cells[i].text.size > 0)
            row.filled = i + 1;
    }
    return row;
}

void splitter_free(csv_splitter *splitter)
{
    if (splitter->contents != nullptr)
        csv_free(&splitter->parser);
    buffer_free(&splitter->cells);
    buffer_free(&splitter->respaced);
}
