/* Cutting what is left of an input into map tasks. The cuts depend on the input alone. */
#ifndef RUN_CHUNKS_H
#define RUN_CHUNKS_H

#include "run/inputs.h"
#include "run/ledger.h"

/* Bytes of one file that start at a record, cut every `step`. */
typedef struct {
    uint64_t first_task;
    uint64_t begin, end, step;
    uint32_t file;
    bool needs_survey;
    bool leave_tail;
    bool too_long; /* over a step, but the file does not split */
    task_progress resumed;
} stretch;

typedef struct {
    stretch *stretches;
    size_t count;
    uint64_t tasks;
    uint64_t bytes;
    uint64_t tasks_at_once; /* to take from the board */
} chunk_plan;

/* Plans all that the sorted ledger lacks. Collective. */
bool chunks_plan(chunk_plan *plan, const rf_task *task, rf_input *source, const ledger *done);
void chunks_free(chunk_plan *plan);

const stretch *chunks_find(const chunk_plan *plan, uint64_t number, chunk *part);

#endif
