/* What the input needs of a reader, beyond input/input.h. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "input/input.h"

bool reader_traits(reader *rows, uint32_t file, file_traits *traits);
bool reader_survey(reader *rows, const chunk *part, chunk_survey *survey);
bool reader_align(reader *rows, chunk *parts, const chunk_survey *surveys, size_t count);

/* For a selection that only looks: reads the next rows, and counts them. 0 at the chunk's end. */
bool reader_look(reader *rows, size_t *count);

/* Opens the chunk's file, and tells whether that has shown all of its columns. */
bool reader_lists_columns(reader *rows, bool *listed);

/* Whether it has met a column that its selection lacks. */
bool reader_found_column(const reader *rows);

#endif
