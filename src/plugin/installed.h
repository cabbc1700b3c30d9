/* What is installed with the program, found from the program's own place. */
#ifndef PLUGIN_INSTALLED_H
#define PLUGIN_INSTALLED_H

#include "base/process.h"

/* The caller frees each path. */
char *installed_include_folder(void);
char *installed_job_path(const char *name);

/* The bundled jobs' names, sorted. */
string_list installed_jobs(void);

/* Records the error for a program that was copied without its jobs. */
void installed_fail_no_jobs(void);

#endif
