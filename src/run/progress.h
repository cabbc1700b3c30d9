/* Telling the user how a long run is going. Only rank 0 prints. */
#ifndef RUN_PROGRESS_H
#define RUN_PROGRESS_H

#include "run/task.h"

void progress_start(bool quiet);

/* `total` is what is left to do, in bytes or else in rows. The name lasts until the next call. */
void progress_stage(const char *name, uint64_t total, bool in_bytes);
void progress_update(uint64_t done);

/* For work whose end is not known, such as "combining". */
void progress_activity(const char *what);

/* A line of its own, even with --quiet. */
void progress_note(const char *format, ...) RF_PRINTF(1);

/* Takes the bar off a terminal, before anything else is printed. */
void progress_clear(void);

void progress_summary(const rf_task *task, double seconds);

#endif
