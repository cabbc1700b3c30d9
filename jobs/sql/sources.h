/* The files that a script reads, and their columns as variables. */
#ifndef SQL_SOURCES_H
#define SQL_SOURCES_H

#include "relation.h"

/* One for each distinct path, so that queries can share a pass. */
typedef struct source {
    const char *path; /* nullptr for the command line's inputs */
    rf_input *input;
    rf_schema columns;
    double expected_rows; /* 0 until estimated */
    bool awaited;         /* by a table that is not ready to be computed */
    struct source *next;
} source;

/* A leaf with a variable for each column that SQL has a type for. */
leaf *open_files(context *sql, const char *path);

/* Adds a column that the first rows did not show, or fails as the reader does on an unknown one. */
expr *find_late_column(context *sql, leaf *files, const char *name);

/* The name of a column of arrays, which has no variable, or nullptr. */
const char *array_column(const leaf *files);

/* For a column of text, a variable that reads it as "number" or "time", so that the reader names
 * any cell that is not one. For anything else, or no type, itself. */
expr *read_as(context *sql, expr *value, const char *type);

/*
 * Called before failing on the types of some values. Types are guessed from the first rows, so
 * this reads their columns in full: if one proves wider, the driver starts again instead. With
 * `wanted`, text is read as that type, to fail on the first cell that is not.
 */
void settle_types(context *sql, expr_list values, const char *wanted);

/* The item of `reads` for a variable. */
const char *read_item(context *sql, const expr *variable);
const char *read_items(context *sql, expr_list variables);

#endif
