/* How a table is stored in HDF5. It depends on the values alone, never on the ranks. */
#ifndef OUTPUT_HDF5_LAYOUT_H
#define OUTPUT_HDF5_LAYOUT_H

#include "base/memory.h"
#include "output/output.h"

#define SLAB_SIZE (4 * MIB) /* of the cells that a rank holds at a time */

typedef enum {
    STORED_SIGNED,
    STORED_UNSIGNED,
    STORED_REALS,
    STORED_FIXED_TEXT,
    STORED_VARIABLE_TEXT
} storage;

typedef struct {
    const rf_field *field;
    const char *name; /* of the dataset */
    bool renamed;     /* `name` does not spell the field's */
    storage stored;
    size_t size;  /* of a row, unless it varies */
    bool escaped; /* its text is written with %XX escapes */
    bool has_missing;
    int64_t fill;
    rf_text fill_text; /* padded, and ends with a NUL */
    size_t pass;
} column_layout;

/* Columns that are written together, a slab at a time. Slabs end at multiples of `slab_rows`, and
 * are the chunks of a compressed dataset. */
typedef struct {
    bool variable; /* all its columns are variable-length text, or none */
    size_t row_size;
    size_t slab_rows;
} pass_layout;

typedef struct {
    const output_table *table;
    const char *path; /* of the group */
    bool spread;      /* over the ranks, so that writing it is collective */
    bool compressed;
    uint64_t first_row; /* of this rank's */
    uint64_t rows;      /* on all ranks */
    column_layout *columns;
    pass_layout *passes;
    size_t pass_count;
} table_layout;

/* Looks through the table, which is to go in the group `parent`, "" for the root. Collective if
 * `spread`; a failure may be one rank's alone. The layout's memory is in `pool`. */
table_layout layout_table(const output_table *table, const char *parent, bool spread,
                          const output_options *options, arena *pool);

#endif
