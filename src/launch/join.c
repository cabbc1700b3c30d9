#include "launch/join.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wholefile.h"
#include "comm/comm.h"
#include "launch/library.h"
#include "launch/machine.h"
#include "launch/start.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { BY_NOTHING, BY_A_JOB, BY_MPIRUN, BY_SRUN, BY_OTHER_MPIEXEC } launcher_kind;

typedef struct {
    launcher_kind kind;
    int64_t size;
    int64_t rank;
    bool one_host;
} launch_facts;

/* The shell of `salloc` or `srun --pty` is itself a task of a step, but launches nothing. */
static bool in_interactive_step(void)
{
    if (getenv("SLURM_PTY_PORT") == nullptr)
        return false;
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* A batch script that was submitted from inside a step inherits that step's variables. */
static bool in_batch_script(void)
{
    char *const path =
        xasprintf("/proc/%" PRId64 "/cmdline", environment_number("SLURM_TASK_PID", 0));
    buffer words = {};
    const bool batch = read_whole_file(path, &words) &&
                       memmem(words.data, words.size, "/slurm_script", sizeof "/slurm_script");
    buffer_free(&words);
    free(path);
    return batch;
}

/* How many processes srun started, if this is one of them; else 0. */
static int64_t step_tasks(void)
{
    const int64_t tasks = environment_number("SLURM_STEP_NUM_TASKS", 0);
    return tasks == 0 || in_interactive_step() || in_batch_script() ? 0 : tasks;
}

static launch_facts read_facts(void)
{
    if (getenv(INSIDE_JOB_VARIABLE) != nullptr)
        return (launch_facts){BY_A_JOB, 1, 0, true};
    int64_t size = environment_number("OMPI_COMM_WORLD_SIZE", 0);
    if (size > 0)
        return (launch_facts){BY_MPIRUN, size, environment_number("OMPI_COMM_WORLD_RANK", 0),
                              environment_number("OMPI_COMM_WORLD_LOCAL_SIZE", 0) == size};
    size = environment_number("PMI_SIZE", 0);
    if (size > 0 && size != environment_number("SLURM_STEP_NUM_TASKS", 0))
        return (launch_facts){BY_OTHER_MPIEXEC, size, environment_number("PMI_RANK", 0), false};
    const int64_t tasks = step_tasks();
    if (tasks > 1) /* a lone task may start ranks on its own CPUs */
        return (launch_facts){BY_SRUN, tasks, environment_number("SLURM_PROCID", 0),
                              environment_number("SLURM_STEP_NUM_NODES", 0) == 1};
    return (launch_facts){BY_NOTHING, 1, 0, true};
}

static const launch_facts *facts(void)
{
    static launch_facts known;
    if (known.size == 0)
        known = read_facts();
    return &known;
}

/* Asked beforehand, since an MPI_Init that cannot connect ends the process. */
static bool can_connect(void)
{
    return facts()->kind == BY_MPIRUN || getenv("PMIX_RANK") != nullptr ||
           (getenv("PMI_RANK") != nullptr && library_speaks_pmi());
}

static void read_parent_link(const char *name, char target[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/%s", getppid(), name);
    const ssize_t size = readlink(link, target, PATH_MAX - 1);
    target[MAX(size, 0)] = '\0';
}

/* On other hosts the parent is one of mpirun's daemons. */
static bool parent_is_mpirun(void)
{
    char program[PATH_MAX];
    read_parent_link("exe", program);
    return facts()->kind == BY_MPIRUN &&
           (has_suffix(program, "/orterun") || has_suffix(program, "/prte"));
}

/* A rank's standard error is never a terminal, but mpirun's may be. */
static void find_terminal(void)
{
    if (!parent_is_mpirun())
        return;
    char errors[PATH_MAX];
    read_parent_link("fd/2", errors);
    const bool terminal = strncmp(errors, "/dev/pts/", strlen("/dev/pts/")) == 0 ||
                          strncmp(errors, "/dev/tty", strlen("/dev/tty")) == 0;
    setenv("RANKFOLD_TERMINAL", terminal ? "1" : "0", 0);
}

/* The lone task of a step has its own CPUs, but the rest of the allocation is for other steps.
 * Like us, mpirun takes these to mean that it is inside one. */
static void forget_allocation(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NUM_NODES",
                                        "SLURM_NODELIST"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

launcher_state launch_join(void)
{
    const launch_facts *const launch = facts();
    if (launch->kind == BY_NOTHING) {
        if (step_tasks() == 1)
            forget_allocation();
        return LAUNCHER_NONE;
    }
    setenv(INSIDE_JOB_VARIABLE, "1", 1);
    launch_restore_search_paths();
    find_terminal();
    if (launch->size == 1)
        return LAUNCHER_JOINED;
    if (!can_connect())
        return LAUNCHER_UNUSABLE;
    if (launch->one_host)
        library_stay_on_host();
    comm_init();
    library_hasten_exit();
    return comm_size() > 1 ? LAUNCHER_JOINED : LAUNCHER_UNUSABLE;
}

bool launch_fail_unusable(void)
{
    const int64_t size = facts()->size;
    if (facts()->kind == BY_SRUN)
        return fail_usage("srun started %" PRId64 " separate processes, which %s cannot connect; "
                          "use `srun --mpi=pmix rankfold run ...` or `mpirun rankfold run ...`, or "
                          "leave the launcher out",
                          size, library_version());
    char *const mpirun = library_program("mpirun");
    fail_usage("the launcher started %" PRId64 " separate processes, as it belongs to another MPI "
               "than %s; use `%s -np %" PRId64 " rankfold run ...`, or leave the launcher out",
               size, library_version(), mpirun != nullptr ? mpirun : "mpirun", size);
    free(mpirun);
    return false;
}

bool launch_is_first(void)
{
    return comm_size() > 1 ? comm_rank() == 0 : facts()->rank == 0;
}

int launch_exit_status(int status)
{
    const int64_t supervisor = environment_number(SUPERVISOR_VARIABLE, 0);
    const bool passed = status != 0 && supervisor > 0 && parent_is_mpirun() &&
                        sigqueue((pid_t)supervisor, STATUS_SIGNAL, (union sigval){status}) == 0;
    return passed ? 0 : status;
}

void launch_take_output(void)
{
#ifdef SYS_pidfd_getfd
    if (!parent_is_mpirun())
        return;
    /* Unless a wrapper has redirected it, a rank's output is the terminal that mpirun made. */
    const int parent = isatty(STDOUT_FILENO) ? (int)syscall(SYS_pidfd_open, getppid(), 0) : -1;
    if (parent < 0)
        return;
    const int output = (int)syscall(SYS_pidfd_getfd, parent, STDOUT_FILENO, 0);
    if (output >= 0) {
        dup2(output, STDOUT_FILENO);
        close(output);
    }
    close(parent);
#endif
}
