/* A table, aligned for reading, on standard output. */
#ifndef OUTPUT_TERMINAL_H
#define OUTPUT_TERMINAL_H

#include "output/output.h"

enum { TERMINAL_ROWS = 40 };

/* Prints the first `limit` rows and the row count. Collective. */
bool terminal_write(const output_table *table, uint64_t limit);

#endif
