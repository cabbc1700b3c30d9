/* The options that `run` has for every job. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/request.h"

typedef struct {
    const char *name;     /* without the dashes */
    char letter;          /* of the short form, or 0 */
    const char *argument; /* nullptr for a flag */
    const char *help;
    const char *heading; /* of the group that starts here, in --help */
    /* A failure's message says what the option takes; the caller names the option. */
    bool (*apply)(run_request *request, const char *value);
} run_option;

/* Ends at an entry of zeros. */
extern const run_option RUN_OPTIONS[];

#endif
