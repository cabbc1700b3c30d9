/* A table, aligned for reading, on standard output. */
#ifndef OUTPUT_TERMINAL_H
#define OUTPUT_TERMINAL_H

#include "base/columns.h"
#include "output/output.h"

enum { TERMINAL_ROWS = 40 };

/* Adds the first `rows` of this rank's rows to `head`. */
void copy_first_rows(const output_table *table, uint64_t rows, batch_builder *head);

/* Prints the first `limit` rows and the row count. Collective. */
bool terminal_write(const output_table *table, uint64_t limit);

#endif
