/* Cells of text to numbers and times, however they are spelled. Each function returns the SEEN_
 * kinds that its cells show, which do not depend on `how`. */
#ifndef INPUT_CELLS_CELLS_H
#define INPUT_CELLS_CELLS_H

#include "input/cells/evidence.h"

typedef struct {
    double real;
    int64_t integer; /* missing if it is not whole, or too large */
} cell_number;

/* 0 if the cell is not one. */
uint32_t read_number(rf_text cell, const reading *how, const read_options *options,
                     cell_number *value);
uint32_t read_time(rf_text cell, const reading *how, const read_options *options, int64_t *value);

/* Any cell, to a value of `how->type`: an int, a real or a time. `*fits` is false, and the value
 * missing, if it is neither one of those nor a way to write a missing one. */
uint32_t read_cell(rf_text cell, const reading *how, const read_options *options, void *value,
                   bool *fits);

/* Only the kinds, for a cell that is not being converted. */
uint32_t classify_cell(rf_text cell, const read_options *options);

/*
 * As read_cell, for the padded cells from `*row` on, but faster. Stops early at one that is not
 * spelled in the plainest way, and leaves `*row` there.
 */
uint32_t read_plain_cells(const rf_text *cells, size_t *row, size_t rows, const reading *how,
                          void *values);

/* Whether --null names this text. */
bool is_named_null(rf_text cell, const read_options *options);

#endif
