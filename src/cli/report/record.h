/* What a result file says of its run, in memory. A part that the file lacks is empty. */
#ifndef CLI_REPORT_RECORD_H
#define CLI_REPORT_RECORD_H

#include "base/columns.h"
#include "run/log.h"

/* The first rows of a table. */
typedef struct {
    const char *name;
    uint64_t total_rows;
    rf_schema schema;
    batch_builder held;
} sheet;

/* A cell by its column's name: 0 or "" where there is none. The text lasts as long as `pool`. */
double sheet_number(const sheet *table, const char *column, size_t row);
const char *sheet_text(const sheet *table, const char *column, size_t row, arena *pool);
bool sheet_text_is(const sheet *table, const char *column, size_t row, const char *text);

double sheet_sum(const sheet *table, const char *column);
size_t sheet_greatest_row(const sheet *table, const char *column); /* 0 if it has no rows */
double sheet_greatest(const sheet *table, const char *column);

#define PHASE_COUNT (PHASE_WRITE + 1)

extern const char *const PHASE_NAMES[PHASE_COUNT];

enum { PREVIEW_ROWS = 12 };

typedef struct {
    const char *path;
    const char *command;
    const char *job;
    const char *version;
    sheet inputs, counters, stages, phases, ranks, chunks;
    sheet *results; /* `result` first. PREVIEW_ROWS of each, but all of `history` */
    size_t result_count;

    double began; /* the first phase */
    double seconds;
    double phase_seconds[PHASE_COUNT]; /* summed over the ranks */
    double busy_seconds;               /* and over the phases */
    arena pool;
} saved_run;

/* Needs saved_run_free even on failure. */
bool saved_run_load(saved_run *run, const char *path);
void saved_run_free(saved_run *run);

run_phase phase_of_row(const saved_run *run, size_t row); /* PHASE_COUNT if it is unknown */
double run_counter(const saved_run *run, const char *name);

#endif
