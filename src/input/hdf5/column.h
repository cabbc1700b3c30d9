/* A dataset, or a member of a compound one, as a column: what its stored values mean. */
#ifndef INPUT_HDF5_COLUMN_H
#define INPUT_HDF5_COLUMN_H

#include "base/buffer.h"
#include "input/hdf5/file.h"
#include "input/sink.h"

typedef enum {
    HELD_INTEGERS,
    HELD_UNSIGNED, /* of 64 bits, which an int may not hold */
    HELD_REALS,    /* vectors, and integers that are scaled, too */
    HELD_NAMES,    /* an enumeration */
    HELD_FIXED_TEXT,
    HELD_VARIABLE_TEXT,
    HELD_OTHER
} held_as;

typedef struct {
    int64_t value;
    rf_text name;
} enum_name;

typedef struct {
    rf_text name;
    size_t slot;
    size_t source; /* the reader's index of its dataset */
    size_t offset; /* in a row of the dataset */
    size_t size;   /* of a row's worth */

    held_as held;
    rf_type type;
    size_t elements;    /* in a row */
    hid_t element_type; /* of a number; owned */
    H5T_str_t padding;
    enum_name *names; /* by value; owned */
    size_t name_count;

    /* The conventions of netCDF, which our own files follow too. */
    int64_t fill_integers[2];
    double fill_reals[2];
    size_t fill_count;
    rf_text fill_text;
    double scale;
    double shift;
    int64_t unit_ns; /* of a time */
    int64_t epoch;
    bool escaped;

    char *numbers; /* a block's, 8 bytes each: in the block itself, or in `converted` */
    buffer converted;
    buffer texts; /* a batch's */
} hdf5_column;

/* Fills in how a column is held, from the type of its dataset or member and the number of those in
 * a row. `dataset` is negative for a member, which has no attributes of its own. */
void hdf5_column_describe(hdf5_column *column, const hdf5_file *file, hid_t dataset, hid_t type,
                          size_t per_row, arena *pool);
void hdf5_column_free(hdf5_column *column);

/* Turns each %XX into its byte, in place. Returns the new size. */
size_t percent_decode(char *text, size_t size);

/* Rows of a dataset, as it stores them. */
typedef struct {
    char *data;
    size_t row_size;
    size_t rows;
} stored_rows;

/* Readies a block's numbers for hdf5_column_put. */
bool hdf5_column_convert(hdf5_column *column, stored_rows block);

/* Puts rows [first, first + rows) of the converted block. */
void hdf5_column_put(hdf5_column *column, stored_rows block, size_t first, size_t rows, sink *to);

#endif
