/* The map of every stage: a batch through each table's steps, and out to that table. */
#ifndef SQL_PIPELINE_H
#define SQL_PIPELINE_H

#include "plan.h"

typedef struct {
    expr *variable;
    size_t column; /* of the batch */
} input_column;

typedef struct {
    const flow *rows;
    LIST(input_column) inputs;
    expr *position; /* these two, only if they are used */
    expr *filename;
    expr_list emitted;
} pipeline;

/* The stage's context. A pipeline emits to the table of its own index. */
typedef struct {
    context *sql;
    LIST(pipeline) pipelines;
} stage_pipelines;

void map_pipelines(rf_task *task, const rf_batch *in);

#endif
