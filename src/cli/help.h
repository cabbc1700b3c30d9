/* What --help and --version print. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/request.h"

#include <stdio.h>

bool asks_for_help(const char *word); /* nullptr does not */

void print_overview(FILE *to);
void print_version(void);

/* The options of the request's job, if it has one, and those of every job. */
void print_run_help(const run_request *request);

#endif
