/* Runs users' commands: with retries, free of MPI's settings, and never outliving the rank. */
#ifndef COMMON_SHELL_H
#define COMMON_SHELL_H

#include "spool.h"

#include <sys/types.h>

typedef struct {
    int64_t retries;
    spool output; /* of the last command's last attempt */
    spool errors;

    /* Commands join the process group of a guard, which kills the group when `lifeline` closes.
     * That happens however this process ends. */
    pid_t guard;
    int lifeline;
    pid_t child;
} shell;

typedef struct {
    const char *script;           /* for sh -c */
    const char *argument;         /* its $1, or nullptr */
    spool *input;                 /* or nullptr for none */
    const char *const *variables; /* "NAME=value", up to a nullptr; optional */
} command;

/* Reads --retries. */
shell shell_create(rf_task *task);
void shell_destroy(shell *runner);

/*
 * Runs a command until it succeeds or has no retries left. Returns its exit status, or 128 plus the
 * signal that ended it. If the run is being stopped, ends the command and abandons the task.
 */
int shell_run(rf_task *task, shell *runner, const command *what);

/* Copies lines to this process's standard error. */
void shell_pass_on(rf_text lines);

#endif
