#include "shell.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STANDARD_STREAMS = 3, SIGNALLED = 128, PIPE_BYTES = 1 << 16 };

/* In microseconds. mpirun leaves a stopped run about a second to save its work. */
enum { FIRST_NAP = 50, LONGEST_NAP = 20000, GRACE = 200000 };

#define GUARD_SCRIPT "trap '' HUP INT QUIT TERM USR1 USR2; read -r line; kill -s KILL 0"

shell shell_create(rf_task *task)
{
    const shell runner = {.retries = rf_option_int(task, "retries")};
    if (runner.retries < 0)
        rf_fail_usage(task, "--retries must be 0 or more");
    return runner;
}

/* A child that saw these would take itself for one of our ranks. */
static bool belongs_to_mpi(const char *variable)
{
    static const char *const prefixes[] = {"OMPI_", "PMIX_", "PMI_", "ORTE_", "PRTE_"};
    for (size_t at = 0; at < sizeof prefixes / sizeof *prefixes; at++)
        if (strncmp(variable, prefixes[at], strlen(prefixes[at])) == 0)
            return true;
    return false;
}

/* nullptr if out of memory. The shell lets the later of two equal names win. */
static const char **environment_with(const char *const *extra)
{
    size_t count = 1;
    for (char **at = environ; *at != nullptr; at++)
        count++;
    for (const char *const *at = extra; at != nullptr && *at != nullptr; at++)
        count++;
    const char **const variables = calloc(count, sizeof *variables);
    if (variables == nullptr)
        return nullptr;
    count = 0;
    for (char **at = environ; *at != nullptr; at++)
        if (!belongs_to_mpi(*at))
            variables[count++] = *at;
    for (const char *const *at = extra; at != nullptr && *at != nullptr; at++)
        variables[count++] = *at;
    return variables;
}

/* MPI leaves sockets and shared memory open across exec. */
static void close_the_rest(posix_spawn_file_actions_t *actions)
{
    DIR *const open_files = opendir("/proc/self/fd");
    if (open_files == nullptr)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files)) != nullptr;) {
        const int descriptor = (int)strtol(entry->d_name, nullptr, 10);
        if (descriptor >= STANDARD_STREAMS)
            posix_spawn_file_actions_addclose(actions, descriptor);
    }
    closedir(open_files);
}

/* Starts a shell in `group`, or in a new one for 0. A stream of -1 is /dev/null. Returns errno. */
static int spawn(pid_t *child, const command *what, const int streams[STANDARD_STREAMS],
                 pid_t group)
{
    const char **const variables = environment_with(what->variables);
    if (variables == nullptr)
        return ENOMEM;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int at = 0; at < STANDARD_STREAMS; at++)
        if (streams[at] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[at], at);
        else
            posix_spawn_file_actions_addopen(&actions, at, "/dev/null", O_RDWR, 0);
    close_the_rest(&actions);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    const char *const arguments[] = {"sh", "-c", "--", what->script, "sh", what->argument, nullptr};
    const int error = posix_spawn(child, "/bin/sh", &actions, &attributes, (char *const *)arguments,
                                  (char *const *)variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(variables);
    return error;
}

static void check_start(rf_task *task, int error)
{
    if (error != 0)
        rf_fail(task, "cannot start a command: %s", strerror(error));
}

static void open_pipe(rf_task *task, int ends[2])
{
    check_start(task, pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno);
}

static void start_guard(rf_task *task, shell *runner)
{
    int ends[2];
    open_pipe(task, ends);
    const int error =
        spawn(&runner->guard, &(command){.script = GUARD_SCRIPT}, (int[]){ends[0], -1, -1}, 0);
    close(ends[0]);
    runner->lifeline = ends[1];
    check_start(task, error);
}

static void reap(pid_t *child)
{
    while (*child > 0 && waitpid(*child, nullptr, 0) < 0 && errno == EINTR) {
    }
    *child = 0;
}

/* Ends all that the commands started, after a moment for a running one to tidy up. */
static void end_commands(shell *runner)
{
    if (runner->guard == 0)
        return;
    if (runner->child != 0)
        kill(-runner->guard, SIGTERM);
    for (int waited = 0; runner->child != 0 && waited < GRACE; waited += LONGEST_NAP) {
        usleep(LONGEST_NAP);
        if (waitpid(runner->child, nullptr, WNOHANG) != 0)
            runner->child = 0;
    }
    if (runner->child != 0)
        kill(runner->child, SIGKILL); /* it may have left the group */
    kill(-runner->guard, SIGKILL);
    close(runner->lifeline);
    reap(&runner->child);
    reap(&runner->guard);
}

void shell_destroy(shell *runner)
{
    end_commands(runner);
    spool_free(&runner->output);
    spool_free(&runner->errors);
}

/* Collects both streams until they close, or until the run is being stopped. They are pipes, not
 * files, since a command that opens /dev/stderr would empty a file. */
static void collect(rf_task *task, shell *runner, int output, int errors)
{
    struct pollfd streams[] = {{.fd = output, .events = POLLIN}, {.fd = errors, .events = POLLIN}};
    spool *const spools[] = {&runner->output, &runner->errors};
    char bytes[PIPE_BYTES];
    while ((streams[0].fd >= 0 || streams[1].fd >= 0) && !rf_stopping(task)) {
        if (poll(streams, 2, LONGEST_NAP / 1000) <= 0)
            continue;
        for (size_t at = 0; at < 2; at++) {
            if (streams[at].revents == 0)
                continue;
            const ssize_t size = read(streams[at].fd, bytes, sizeof bytes);
            if (size > 0)
                spool_write(task, spools[at], bytes, (size_t)size);
            else if (size == 0)
                streams[at].fd = -1;
            else if (errno != EINTR)
                rf_fail(task, "cannot read a command's output: %s", strerror(errno));
        }
    }
}

static void leave_if_stopping(rf_task *task, shell *runner)
{
    if (!rf_stopping(task))
        return;
    end_commands(runner);
    rf_abandon(task);
}

static int await_status(rf_task *task, shell *runner)
{
    int status = 0;
    for (unsigned nap = FIRST_NAP;; nap = nap < LONGEST_NAP / 2 ? 2 * nap : LONGEST_NAP) {
        leave_if_stopping(task, runner);
        const pid_t done = waitpid(runner->child, &status, WNOHANG);
        if (done > 0)
            break;
        if (done < 0)
            rf_fail(task, "cannot wait for a command: %s", strerror(errno));
        usleep(nap);
    }
    runner->child = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}

static int attempt(rf_task *task, shell *runner, const command *what)
{
    leave_if_stopping(task, runner);
    if (runner->guard == 0)
        start_guard(task, runner);
    spool_clear(&runner->output);
    spool_clear(&runner->errors);
    const int input = what->input != nullptr ? spool_descriptor(task, what->input) : -1;
    int output[2], errors[2];
    open_pipe(task, output);
    open_pipe(task, errors);
    const int error =
        spawn(&runner->child, what, (int[]){input, output[1], errors[1]}, runner->guard);
    close(output[1]);
    close(errors[1]);
    if (error == 0)
        collect(task, runner, output[0], errors[0]);
    close(output[0]);
    close(errors[0]);
    check_start(task, error);

    const int status = await_status(task, runner);
    /* A scheduler signals every process of a job, and may reach the command before us. */
    if (status == SIGNALLED + SIGTERM || status == SIGNALLED + SIGUSR1) {
        usleep(GRACE);
        leave_if_stopping(task, runner);
    }
    return status;
}

int shell_run(rf_task *task, shell *runner, const command *what)
{
    int status = attempt(task, runner, what);
    for (int64_t retry = 0; status != 0 && retry < runner->retries; retry++) {
        rf_count(task, "retries", 1);
        status = attempt(task, runner, what);
    }
    return status;
}

void shell_pass_on(rf_text lines)
{
    const bool ended = lines.size == 0 || lines.data[lines.size - 1] == '\n';
    fprintf(stderr, "%.*s%s", (int)lines.size, lines.data, ended ? "" : "\n");
}
