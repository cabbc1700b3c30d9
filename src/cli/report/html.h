/* Pieces of the page. All that comes from a file goes through html_text, and so stays text. */
#ifndef CLI_REPORT_HTML_H
#define CLI_REPORT_HTML_H

#include "base/buffer.h"

/* How every page starts, by which an earlier one is known. */
#define PAGE_START "<!DOCTYPE html>\n<!-- rankfold report -->\n"

/* Up to and including the opening of the body. */
void html_begin(buffer *page, const char *title);
void html_end(buffer *page);

void html_text(buffer *page, const char *text);
void html_value(buffer *page, const rf_value *value, bool date, size_t limit); /* see put_display */

/* A table's opening, from headings between bars. One that starts with '>' is for numbers. */
void html_table_begin(buffer *page, const char *headings);
void html_table_end(buffer *page);

/* Table cells. `number` is one of the spellings below. */
void html_text_cell(buffer *page, const char *text);
void html_number_cell(buffer *page, const char *number);
void html_bar_cell(buffer *page, const char *number, double share);

typedef struct {
    char text[48];
} spelling;

spelling spell_count(double count);     /* 1,234 */
spelling spell_bytes(double bytes);     /* 1.2 MiB */
spelling spell_seconds(double seconds); /* 12 ms */

/* A step of 1, 2 or 5 times a power of ten, of which about `count` make up `range`. */
double axis_step(double range, int count);

/* part / whole, within 0 and 1 whatever they are. */
double share_of(double part, double whole);

#endif
