/* Tables to a file, to standard output or to the terminal. All of it is collective. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <rankfold.h>

/* A table whose rows are spread over the ranks in order: rank 0 has the first. */
typedef struct {
    const char *name;
    rf_schema schema;
    uint64_t rows; /* on this rank */

    /* Starts a pass over this rank's rows. Only the `wanted` columns, or all for nullptr, are
     * filled.
     */
    void (*rewind)(void *source, const bool *wanted);
    /* The next rows, with padded text, until the next call. nullptr at the end, or on failure. */
    const rf_batch *(*next)(void *source);
    void *source;
} output_table;

/* What goes under /run: attributes, and small tables held by rank 0. docs/output.md lists them. */
typedef struct {
    const char *command;
    const char *job;
    const output_table *tables;
    size_t table_count;
} run_record;

typedef struct {
    const char *path; /* nullptr for the terminal table, "-" for CSV on standard output */
    bool overwrite;
    bool compress;
    bool narrow;
} output_options;

typedef struct output output;

/* Before any work: checks the name, the folder and that nothing would be lost, and holds off other
 * runs with the same output until output_close. nullptr on all ranks if any fails. */
output *output_open(const output_options *options);
void output_close(output *target);

/*
 * Writes the tables; the file appears whole or not at all. `describe_run` is called on all ranks
 * once the tables are written, so that their time is in the record. May be called again, and then
 * replaces its own file. False on all ranks if any fails.
 */
bool output_write(output *target, const output_table *tables, size_t count,
                  const run_record *(*describe_run)(void *context), void *context);

#endif
