/*
 * The tables of an HDF5 file. One is a group whose plain datasets all have one length, or a
 * compound dataset. Where a group's lengths differ, each of its datasets is a table by itself.
 * Messages leave out the file's name.
 */
#ifndef INPUT_HDF5_TABLES_H
#define INPUT_HDF5_TABLES_H

#include <rankfold.h>

typedef struct {
    char *path; /* from the root: "/result" */
    uint64_t rows;
} hdf5_table;

typedef struct {
    hdf5_table *tables;
    size_t count;
} hdf5_table_list;

/* Appends to a list that starts as zeros. It leaves out the record under /run of our own files. */
bool hdf5_list_tables(const char *path, hdf5_table_list *list);
void hdf5_tables_free(hdf5_table_list *list);

/* The table that reading with this --table, or nullptr, would give. The caller frees its path. */
bool hdf5_choose_table(const char *path, const char *wanted, hdf5_table *table);

#endif
