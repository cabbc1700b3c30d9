/* Running a loaded job, from its inputs to its output. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "input/options.h"
#include "output/output.h"
#include "plugin/plugin.h"
#include "reduce/strategy.h"

typedef struct {
    const plugin *plugin;
    /* For each of the job's options, in their order: its checked text as given, else its default,
     * else nullptr. A flag that is set is "". */
    const char *const *job_options;
    const char *const *inputs;
    size_t input_count;
    read_options reading;
    output_options output;
    const char *command; /* quoted for a shell, for the record */

    uint64_t memory;     /* this rank's budget, never 0 */
    const char *scratch; /* never nullptr */
    uint64_t chunk_size; /* 0 for the default */
    reduce_strategy reduce;

    const char *checkpoint;  /* a folder, or nullptr; set whenever `incremental` is */
    double checkpoint_every; /* seconds; negative for the default */
    bool incremental;
    double watch; /* seconds between looks for new data; 0 to run once */
    bool quiet;
} run_config;

/* Collective. On false, every rank holds the same error, whose status may be STATUS_STOPPED. */
bool run_job(const run_config *config);

/*
 * In one process, runs the job up to its first stage, which checks its options, inputs and that
 * stage's columns. The output and the checkpoint are not touched. Gives the size of the inputs.
 */
bool run_check(const run_config *config, uint64_t *input_bytes);

#endif
