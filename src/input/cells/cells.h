/* Cells of text to numbers and times, however they are spelled. Each function returns the SEEN_
 * kinds that its cells show, which do not depend on `how`. */
#ifndef INPUT_CELLS_CELLS_H
#define INPUT_CELLS_CELLS_H

#include "base/cpu.h"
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

enum { PLAIN_LANES = 8 };

typedef struct {
    const rf_text *cells; /* RF_PADDING bytes can be read on either side of each */
    size_t rows;
    void *values;     /* with room for PLAIN_LANES more */
    uint16_t *others; /* receives the rows that are left for read_cell */
    size_t other_count;
} plain_column;

/* As read_cell, but much faster, for the cells that are spelled in the plainest way. */
uint32_t read_plain_cells(plain_column *column, const reading *how, cpu_level level);

/* Part of read_plain_cells, in a file of its own because its vectors are wider. */
uint32_t read_numbers_with_avx512(plain_column *column, const reading *how);

/* Whether --null names this text. */
bool is_named_null(rf_text cell, const read_options *options);

#endif
