/* A table of an HDF5 file, read from its start, for `show` and `report`. */
#ifndef CLI_SAVED_TABLE_H
#define CLI_SAVED_TABLE_H

#include "input/hdf5/tables.h"
#include "input/input.h"
#include "output/output.h"

typedef struct {
    output_table table; /* what callers use */
    hdf5_table chosen;

    file_list files;
    read_options options;
    input *source;
    selection *columns;
    reader *rows;
    rf_batch batch;
} saved_table;

/* `group` is as for --table. The table must not move, and needs saved_close even on failure. */
bool saved_open(saved_table *saved, const char *path, const char *group);
void saved_close(saved_table *saved);

#endif
