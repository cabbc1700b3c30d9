/* Finding, compiling and loading a job. */
#ifndef PLUGIN_PLUGIN_H
#define PLUGIN_PLUGIN_H

#include "base/buffer.h"

typedef struct {
    const rf_job *job;
    char *name;           /* for messages */
    uint64_t fingerprint; /* of the compiled code */
    void *library;
    buffer image;   /* the shared object's bytes */
    int descriptor; /* of a copy of them in memory, or -1 */
} plugin;

/* Loads a bundled job by name, a .c file or a .so. Rank 0 alone compiles. Collective; nullptr on
 * all ranks if any fails. */
plugin *plugin_load(const char *job);
void plugin_unload(plugin *loaded);

#endif
