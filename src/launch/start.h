/* Starting ranks when the user named no launcher. */
#ifndef LAUNCH_START_H
#define LAUNCH_START_H

#include <signal.h>
#include <stdint.h>

/* The process that starts the ranks stays as their supervisor. This variable holds its id, and
 * this signal brings it the run's exit status. */
#define SUPERVISOR_VARIABLE "RANKFOLD_SUPERVISOR"
#define STATUS_SIGNAL SIGRTMIN

/* The Slurm allocation's tasks if there are several, else the usable cores. */
int32_t launch_available_ranks(void);

/*
 * Runs this program with `arguments` on `ranks` ranks, and exits with their status. If they `save`
 * a checkpoint, a first Ctrl-C or TERM gives them all the time that they need. Returns false if
 * they could not be started.
 */
bool launch_ranks(int32_t ranks, char *const *arguments, bool save);

/* In a rank of launch_ranks, sets PATH and LD_LIBRARY_PATH back to what the user had. */
void launch_restore_search_paths(void);

#endif
