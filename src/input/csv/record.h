/*
 * One record at a time: where it ends, and its cells.
 *
 * A record ends at LF, CR or CRLF. A quote opens a field only at its start, after any padding, and
 * elsewhere is a plain character. A record with text after a closing quote, or with a quote that is
 * never closed, is broken: it ends with the line on which that quote opened, so that it cannot
 * swallow the rows below it. The delimiter ' ' stands for any run of spaces and tabs.
 */
#ifndef INPUT_CSV_RECORD_H
#define INPUT_CSV_RECORD_H

#include "base/buffer.h"
#include "input/line_source.h"

#include <csv.h>

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool is_padding(char byte, char delimiter)
{
    return byte == ' ' || (byte == '\t' && delimiter != '\t');
}

/* Missing if nothing is left. */
static inline rf_text without_padding(rf_text cell, char delimiter)
{
    while (cell.size > 0 && is_padding(cell.data[0], delimiter))
        cell = (rf_text){cell.data + 1, cell.size - 1};
    while (cell.size > 0 && is_padding(cell.data[cell.size - 1], delimiter))
        cell.size--;
    return cell.size > 0 ? cell : RF_MISSING_TEXT;
}

/* Whether the quote at `at` is the first, or the last, thing in its field. */
bool quote_starts_field(rf_text text, size_t at, char delimiter);
bool quote_ends_field(rf_text text, size_t at, char delimiter);

size_t find_line_end(rf_text text, size_t from); /* or the text's size */
size_t after_line_end(rf_text text, size_t at);

typedef enum {
    RECORD_WHOLE,
    RECORD_CUT, /* more text is needed */
    RECORD_UNCLOSED,
    RECORD_TEXT_AFTER_QUOTE
} record_state;

typedef struct {
    record_state state;
    size_t size; /* without its line end */
    size_t fields;
} record_extent;

/* Of the record that `text` starts with. If `final`, the text's end ends it too. The text does not
 * stop between a CR and its LF. */
record_extent measure_record(rf_text text, char delimiter, bool final);

typedef struct {
    rf_text text; /* never missing */
    bool quoted;
} csv_cell;

typedef struct {
    const csv_cell *cells;
    size_t count;
    size_t filled; /* up to the last cell that is not empty */
} csv_cells;

/* Room for a cell, which like those in a window can be read past on either side. */
static inline char *padded_bytes(arena *contents, size_t size)
{
    return arena_bytes(contents, RF_PADDING + size) + RF_PADDING;
}

/* Starts as zeros. */
typedef struct {
    struct csv_parser parser;
    buffer cells;
    buffer respaced;
    arena *contents;
    char delimiter;
} csv_splitter;

/* Splits a whole record with libcsv. The cells are put in `contents`. */
csv_cells split_record(csv_splitter *splitter, rf_text record, char delimiter, arena *contents);
void splitter_free(csv_splitter *splitter);

#endif
