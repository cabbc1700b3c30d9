/* Telling a file's delimiter, and which of its first records names its columns. */
#ifndef INPUT_CSV_HEADER_H
#define INPUT_CSV_HEADER_H

#include "input/csv/head.h"

/* Measures a loaded head with `given`, or if that is 0 with the delimiter that suits it best. */
void choose_delimiter(csv_head *head, char given, const char *path);

/* Whether some cell is of another kind than the numbers or times below it. */
bool stands_apart(csv_head *head, size_t record);

/* The first record that is not a title or a note above the table. The head has a record. */
size_t find_table_top(csv_head *head);

/* Whether a record is like those below it, with a number or a time where a name would be. */
bool looks_like_data(csv_head *head, size_t record);

/* The most cells that the usual records from `first` on fill. */
size_t filled_columns(csv_head *head, size_t first);

/* A record that looks like a header too, below a gap, as after an instrument's settings; or 0. */
size_t find_rival_header(csv_head *head, size_t top);

#endif
