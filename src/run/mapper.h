/* One rank's side of a stage's map phase, whatever the rows come from. */
#ifndef RUN_MAPPER_H
#define RUN_MAPPER_H

#include "input/input.h"
#include "run/checkpoint/segments.h"
#include "run/outlets.h"
#include "run/task.h"

/* On the board: a failed task's number plus one, or this for a request to stop. */
#define STOP_REQUESTED 0

typedef struct mapper {
    rf_task *task;
    const rf_stage *stage;
    const table_plan *plans;
    size_t table_count; /* the job's; the table of bad rows may follow */

    outlets lasting;
    outlets provisional; /* never saved */
    outlets *out;        /* the running task's */
    segments saved;

    /* The running task. */
    const char *file;
    const reader *rows; /* nullptr for kept data */
    const rf_batch *batch;
    size_t rows_passed; /* at the batch's start, which an earlier run has mapped */
    uint64_t first_row; /* of the batch, in kept data */
    uint64_t failed_line;
    counters counted; /* apart, since a task that is abandoned will count again */
    bool mapped;
    bool abandoned;
    bool spoiled; /* part of a task is in `lasting`, so no more can be saved */
} mapper;

void mapper_init(mapper *work, rf_task *task, const rf_stage *stage, const table_plan *plans,
                 size_t plan_count);
void mapper_free(mapper *work);

void mapper_begin_task(mapper *work, position first, bool provisional);

/* Each calls the job, and is false if the task failed or was abandoned. */
bool mapper_feed(mapper *work, const rf_batch *batch);
bool mapper_end_task(mapper *work);

/* For a task that will not be finished. */
void mapper_drop_task(mapper *work);
bool mapper_has_emitted(const mapper *work);

/* Shows progress, passes on a request to stop, and returns the board's stop mark. */
uint64_t mapper_poll(void);

/* Between tasks. False on failure. */
bool mapper_save(mapper *work);
bool mapper_save_if_due(mapper *work);

/* Keeps the progress moving until the board has `total` done, or a stop mark. */
void mapper_follow_others(mapper *work, uint64_t total);

/* Saves if the run is being stopped, and waits for all ranks. Returns whether it is. Collective. */
bool mapper_close(mapper *work);

#endif
