/* Rows as lines of text, in each format of the exports. */
#ifndef OUTPUT_ROWS_H
#define OUTPUT_ROWS_H

#include "base/buffer.h"

typedef enum { EXPORT_CSV, EXPORT_TSV, EXPORT_JSONL, EXPORT_TXT } export_format;

typedef struct {
    export_format format;
    rf_schema schema;
    const int64_t *dates; /* for each column: whether its times are written as days */
    bool quotes_text;     /* all of it, as R does, which makes a bare NA mean missing text */
} row_style;

typedef struct row_printer row_printer;

/* What `style` points to must outlive it. nullptr on failure. */
row_printer *printer_create(row_style style);
void printer_destroy(row_printer *printer);

/* Appends the header line, in the formats that have one. */
void printer_header(row_printer *printer, buffer *to);

/* Appends lines from `*row` on, and moves it, until the batch ends or `to` has `enough` bytes. */
bool printer_rows(row_printer *printer, const rf_batch *batch, size_t *row, buffer *to,
                  size_t enough);

#endif
