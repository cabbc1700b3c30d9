#ifndef RUN_CHECKPOINT_JOB_DIGEST_H
#define RUN_CHECKPOINT_JOB_DIGEST_H

#include "run/run.h"

/* Of all that the result depends on, but for the inputs: the release, the plugin, and the options
 * that can change it. The rank count, memory and chunk size cannot. */
uint64_t job_digest(const run_config *config);

#endif
