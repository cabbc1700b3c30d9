/*
 * The groups, datasets and attributes of a layout. While a file is being written, a call into HDF5
 * that fails records the failure (see file.c), and calls on what it did not make do nothing.
 */
#ifndef OUTPUT_HDF5_DATASETS_H
#define OUTPUT_HDF5_DATASETS_H

#include "output/hdf5/slabs.h"

#include <hdf5.h>

hid_t create_group(hid_t file, const char *path);

/* The group and its datasets. Those of fixed width get their place in the file, unless deflated. */
void create_table(hid_t file, const table_layout *layout);

void set_int_attribute(hid_t object, const char *name, int64_t value);
void set_text_attribute(hid_t object, const char *name, const char *text);

/* The datasets of a pass's columns. close_datasets also frees the array. */
hid_t *open_datasets(hid_t file, const slab_source *slabs);
void close_datasets(hid_t *datasets, size_t count);

/* Writes the slab that `slabs` holds. One with no rows still takes part in a collective write. */
void write_slab(const hid_t *datasets, const slab_source *slabs, hid_t transfer);

#endif
