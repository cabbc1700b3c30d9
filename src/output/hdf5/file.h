/* Tables and the record of their run, as an HDF5 file. docs/output.md gives the layout. */
#ifndef OUTPUT_HDF5_FILE_H
#define OUTPUT_HDF5_FILE_H

#include "output/destination.h"
#include "output/output.h"

enum { HDF5_FORMAT_VERSION = 1 }; /* the root's `rankfold_format` */

typedef struct {
    const output_table *tables;
    size_t count;
    const run_record *(*describe_run)(void *context);
    void *context;
} hdf5_contents;

/* Collective. A failure may be one rank's alone: the caller agrees on it. */
void hdf5_write(destination *to, const hdf5_contents *contents, const output_options *options);

#endif
