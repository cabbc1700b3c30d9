/* Becoming one of the ranks that a launcher started. */
#ifndef LAUNCH_JOIN_H
#define LAUNCH_JOIN_H

/* Set for the commands that a job runs: they inherit its launcher's variables, but are no ranks. */
#define INSIDE_JOB_VARIABLE "RANKFOLD_INSIDE_JOB"

typedef enum {
    LAUNCHER_NONE,    /* this process may start ranks of its own */
    LAUNCHER_JOINED,  /* comm.h holds all of the launcher's processes */
    LAUNCHER_UNUSABLE /* it started several processes, which MPI cannot connect */
} launcher_state;

/* Starts MPI if a launcher started more than one process. Call comm_finalize in any case. */
launcher_state launch_join(void);

/* Records the error for LAUNCHER_UNUSABLE, with the commands that would work. Returns false. */
bool launch_fail_unusable(void);

/* Whether this is the launcher's first process, or the only one: the one that reports errors. */
bool launch_is_first(void);

/* What the first process exits with, to end the run with `status`. After a status other than 0,
 * mpirun prints a banner and lingers, so where we started mpirun, the status goes around it. */
int launch_exit_status(int status);

/* Writes standard output straight to where mpirun's goes, if the kernel allows it. mpirun itself
 * hides a failed write, and hoards whatever a slow reader has not taken. */
void launch_take_output(void);

#endif
