/* How one delimited file is laid out, as its first lines show. */
#ifndef INPUT_CSV_DIALECT_H
#define INPUT_CSV_DIALECT_H

#include "input/csv/head.h"
#include "input/csv/scan.h"
#include "input/name_index.h"
#include "input/window.h"

/* Starts as zeros. */
typedef struct {
    csv_head head;
    size_t first_row; /* among the head's records */
    char delimiter;
    row_shape shape;

    /* A row has at least `width` fields. Further names stand for the empty cells that end the
     * header: each is a column only if some row fills it. */
    name_index names;
    size_t width;
    bool *twins; /* by name: see column_place */

    csv_cells header;    /* none if it is not to be looked for among the rows */
    name_index preamble; /* the lines above it, which `cat` repeats too */
    bool has_comments;

    uint64_t data_start;
    uint64_t lines_above; /* the data; after a failure, the line of that */
    bool header_is_cut;   /* it has no line end yet */

    bool quotes_text; /* as R does, so that a bare NA is missing */
    bool quotes_all;  /* so that "" is missing */
    bool has_habits;
    uint32_t habits;
} csv_dialect;

bool dialect_read(csv_dialect *dialect, window *view, const read_options *options);
void dialect_free(csv_dialect *dialect);

/* Steps of dialect_read. A `header` with no cells is none; `top` is the table's first record. */
bool dialect_name_columns(csv_dialect *dialect, csv_cells header);
void dialect_find_quoting(csv_dialect *dialect, size_t top);
void dialect_expect_repeats(csv_dialect *dialect, size_t top);

bool repeats_header(const csv_dialect *dialect, csv_cells row);
bool reorders_header(const csv_dialect *dialect, csv_cells row); /* or repeats it */

/* As cell_style.habits; `context` is a csv_dialect. */
uint32_t dialect_habits(void *context);

#endif
