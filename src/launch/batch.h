/* A run as a Slurm batch job. */
#ifndef LAUNCH_BATCH_H
#define LAUNCH_BATCH_H

#include "base/process.h"

/* What sbatch's options, or its variables, mean for the job. */
typedef struct {
    string_list words;
    bool dependent; /* its inputs may not exist yet */
    bool test_only; /* nothing will be queued */
    bool requeue;
    const char *array; /* the indexes, or nullptr */
    int64_t minutes;   /* the time limit, or 0 if the site decides */
} batch_options;

/* Fills in the rest from `words`. */
void batch_read_options(batch_options *options);

typedef struct {
    const char *name;
    const char *job;      /* what `run` is given */
    const char *snapshot; /* the folder that holds `job`, removed on success; or nullptr */
    const char *launcher; /* nullptr to choose on the node */
    char *const *options;
    char *const *inputs; /* in an array, %a expands in these and the next two */
    const char *output;
    const char *checkpoint;
} batch_run;

void batch_write_script(const batch_options *options, const batch_run *run, buffer *script);

/* Prints the job's id once it is `queued`. With --wait, also fails if the job does. */
bool batch_submit(const batch_options *options, const char *script, bool *queued);

/* A path with each %a replaced. The caller frees it. */
char *batch_expand(const char *path, const char *index);

#endif
