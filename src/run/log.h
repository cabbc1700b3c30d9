/* Where a run's time went: what is written under /run, and drawn by `rankfold report`. */
#ifndef RUN_LOG_H
#define RUN_LOG_H

#include "run/task.h"

typedef enum {
    PHASE_PLAN,
    PHASE_MAP,
    PHASE_WAIT,
    PHASE_SORT,
    PHASE_EXCHANGE,
    PHASE_FINISH,
    PHASE_SAVE,
    PHASE_WRITE
} run_phase;

typedef struct run_log run_log;

run_log *log_create(void);
void log_destroy(run_log *log);

double log_seconds(const run_log *log);

/* Ends the phase that this rank was in. A stage's number is that of the next log_stage. */
void log_phase(run_log *log, run_phase phase);

/* Kept only if among the slowest. */
void log_chunk(run_log *log, const char *file, uint64_t offset, uint64_t bytes, double seconds);

typedef struct {
    const char *name;
    const char *reads;
    const char *reduce;
    uint64_t rows_in, rows_out, bytes_in;
    double seconds;
} stage_summary;

/* Returns the stage's number. */
uint32_t log_stage(run_log *log, const stage_summary *stage);

/* For output_write, with the task as context. Collective. */
const run_record *log_describe(void *context);

#endif
