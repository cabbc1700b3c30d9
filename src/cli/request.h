/* The command line of `run`, which `submit` takes too: JOB [OPTION...] [INPUT...]. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "base/memory.h"
#include "base/process.h"
#include "run/run.h"

enum { RANKS_AS_NEEDED = 0, RANKS_ALL = -1 };

typedef struct {
    run_config config;
    const char *job; /* as it was named */
    plugin *plugin;
    int32_t ranks;
    bool help;

    string_list inputs;
    string_list other_words; /* the options again, but for -o and --checkpoint */

    /* What `config` points into. */
    const char **job_options;
    string_list nulls;
    type_override *types;
    arena texts;
} run_request;

/* Loads the job and reads the options. With --help it stops there, perhaps with no job. Collective.
 * Free the request even after a failure. */
bool request_parse(run_request *request, char *const *words);
void request_free(run_request *request);

/* The output's path, or nullptr if it goes to standard output. */
const char *request_output_file(const run_request *request);

/* Fills in the memory, scratch folder and checkpoint that were not given. */
bool request_complete(run_request *request);

/* Whether the files that the job's options name can be read. */
bool request_check_files(const run_request *request);

#endif
