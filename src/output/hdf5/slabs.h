/* This rank's rows of one pass, a slab at a time, as they are stored. */
#ifndef OUTPUT_HDF5_SLABS_H
#define OUTPUT_HDF5_SLABS_H

#include "base/buffer.h"
#include "output/hdf5/layout.h"

typedef struct {
    uint64_t first_row; /* in the whole table */
    uint64_t rows;
    bool deflated; /* each column's cells are one chunk, as the dataset's filters would leave it */
} slab_extent;

typedef struct {
    const table_layout *layout;
    const pass_layout *pass;
    size_t count;
    size_t *columns; /* the pass's, as indexes in the table */
    buffer *cells;   /* for each of them. Variable-length text has a NUL after each cell */
    slab_extent extent;

    bool *wanted;
    uint64_t next_row;
    const rf_batch *batch;
    size_t batch_row;
    buffer spare;
} slab_source;

void slabs_begin(slab_source *slabs, const table_layout *layout, size_t pass);
void slabs_end(slab_source *slabs);

/* Fills `extent` and `cells`. A slab has no rows after the last, or on failure. */
void slabs_next(slab_source *slabs);

/* Whether a compressed column has the bytes of its numbers regrouped before it is deflated. */
size_t shuffled_size(const column_layout *column); /* of one number, or 0 */

#endif
