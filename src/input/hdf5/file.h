/* Looking inside an HDF5 file, which each rank opens by itself. */
#ifndef INPUT_HDF5_FILE_H
#define INPUT_HDF5_FILE_H

#include "base/memory.h"
#include "input/hdf5/tables.h"

#include <hdf5.h>

typedef struct {
    hid_t id; /* 0 while closed */
    bool ours;
} hdf5_file;

bool hdf5_open(hdf5_file *file, const char *path);
void hdf5_close(hdf5_file *file);

/* Fails with the cause that the last call into HDF5 gave. */
bool hdf5_fail(const char *action, const char *name);

/* Reads an attribute of one number. False if there is none. */
bool hdf5_number_attribute(hid_t object, const char *name, hid_t type, void *value);

/* An attribute of one string, or nullptr. */
const char *hdf5_text_attribute(hid_t object, const char *name, arena *pool);

/* The datasets that hold a table's columns, in order. */
typedef struct {
    const char *path;
    uint64_t rows;
    const char **datasets;
    size_t count;
} table_contents;

/* Finds the table that --table, or nullptr, stands for. The caller frees `datasets`. */
bool hdf5_find_table(const hdf5_file *file, const char *wanted, table_contents *table, arena *pool);

#endif
