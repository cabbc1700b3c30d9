/* Telling which of a file's first records names its columns. */
#ifndef INPUT_CSV_HEADER_H
#define INPUT_CSV_HEADER_H

#include "input/csv/head.h"

/* The first record that is not a title or a note above the table. The head has a record. */
size_t find_table_top(csv_head *head);

/* Whether a record is like those below it, with a number or a time where a name would be. */
bool looks_like_data(csv_head *head, size_t record);

/* The most cells that the usual records from `first` on fill. */
size_t filled_columns(csv_head *head, size_t first);

#endif
