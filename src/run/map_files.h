/* The map phase of a stage that reads files. */
#ifndef RUN_MAP_FILES_H
#define RUN_MAP_FILES_H

#include "run/chunks.h"
#include "run/mapper.h"

/* The table that follows the job's under --bad-rows skip. A line counts from its chunk's start. */
#define BAD_ROW_COLUMNS "file text, chunk int, line int, cause text"

/* The first task that did not end well on this rank. */
typedef struct {
    enum { TROUBLE_NONE, TROUBLE_MISFIT, TROUBLE_FAILED, TROUBLE_CRASHED } kind;
    bool in_tail;
    uint64_t number;
    chunk part;
    uint64_t first; /* where the reader took its records to start */
    uint64_t line;
} trouble;

typedef struct {
    mapper *work;
    rf_input *source;
    const selection *columns;
    chunk_plan plan;
    reader *rows;
    reader *tails; /* for last lines with no line end, whose findings must not be saved */
    trouble met;
    buffer notes;

    /* The running task. */
    uint64_t number;
    chunk part;
    bool too_long;
    task_progress resumed, reached;
    uint64_t from_row;
    uint64_t reported; /* bytes, to the board */
    int64_t rows_read, rows_skipped;
    double stop_seen;
} file_mapper;

/* Maps this rank's share of the planned chunks, between board_open and mapper_close. */
void map_chunks(file_mapper *reading);

#endif
