/* The files that a script reads, and their columns as variables. */
#ifndef SQL_SOURCES_H
#define SQL_SOURCES_H

#include "relation.h"

/* One for each distinct path, so that queries can share a pass. */
typedef struct source {
    const char *path; /* NULL for the command line's inputs */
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

/* The name of a column of arrays, which has no variable, or NULL. */
const char *array_column(const leaf *files);

/* For a column of text, a variable that reads it as numbers. For anything else, itself. */
expr *read_as_number(context *sql, expr *value);

/*
 * Called before failing on the types of some values. Types are guessed from the first rows, so
 * this reads their columns in full: if one proves wider, the driver starts again instead.
 */
void settle_types(context *sql, expr_list values);

/* The item of `reads` for a variable. */
const char *read_item(context *sql, const expr *variable);
const char *read_items(context *sql, expr_list variables);

#endif
