/*
 * A stage's map output, saved. Each rank saves by itself, whenever it is due, a segment that holds
 * what it has produced since its last and the ledger of where that came from. Any set of segments
 * is a valid state, and any rank can load any of them.
 */
#ifndef RUN_CHECKPOINT_SEGMENTS_H
#define RUN_CHECKPOINT_SEGMENTS_H

#include "input/input.h"
#include "run/outlets.h"
#include "run/task.h"

/* Starts as zeros, with which nothing is saved. */
typedef struct {
    rf_task *task;
    uint64_t state;         /* a digest of all that the stage's map output depends on */
    const file_list *files; /* nullptr for kept data */
    const reader *rows;     /* whose findings are saved too */
    bool uses_positions;    /* the job has emitted what rf_position gave it */

    /* What this rank's segments hold. */
    buffer names;
    ledger done;
    counters counted;
    buffer findings;
    size_t *run_counts; /* for each table and kind of run */
    double save_began, save_ended;
} segments;

/* Loads this rank's share of the stage's segments, and gives the ledger of all. Collective. */
bool segments_load(segments *saved, outlets *into, ledger *all);
void segments_free(segments *saved);

bool segments_due(const segments *saved);

/* Saves what is new in flushed outlets, and moves their ledger and counters here. */
bool segments_save(segments *saved, outlets *from);

#endif
