#include "launch/start.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "launch/library.h"
#include "launch/machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int32_t launch_available_ranks(void)
{
    const int32_t tasks = allocation_tasks();
    return tasks > 1 ? tasks : machine_cores();
}

/* mpirun puts its own folders first in these, so a rank would find another cc or python3 than the
 * user's shell does. */
static const struct {
    const char *name, *saved_as;
} SEARCH_PATHS[] = {{"PATH", "RANKFOLD_SAVED_PATH"},
                    {"LD_LIBRARY_PATH", "RANKFOLD_SAVED_LIBRARY_PATH"}};

static void save_search_paths(void)
{
    for (size_t i = 0; i < COUNT_OF(SEARCH_PATHS); i++) {
        const char *const value = getenv(SEARCH_PATHS[i].name);
        setenv(SEARCH_PATHS[i].saved_as, value != nullptr ? value : "", 1);
    }
}

void launch_restore_search_paths(void)
{
    for (size_t i = 0; i < COUNT_OF(SEARCH_PATHS); i++) {
        const char *const saved = getenv(SEARCH_PATHS[i].saved_as);
        if (saved != nullptr && *saved != '\0')
            setenv(SEARCH_PATHS[i].name, saved, 1);
        else if (saved != nullptr)
            unsetenv(SEARCH_PATHS[i].name);
        unsetenv(SEARCH_PATHS[i].saved_as);
    }
}

/* Settings go in the environment, which other versions of mpirun ignore, rather than in flags,
 * which they refuse. Open MPI 4 reads the OMPI_ names, and 5 the PRTE_ ones. */
static void prepare_mpirun(int32_t ranks)
{
    save_search_paths();
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    library_default("orte_execute_quiet", "1");
    /* mpirun counts neither hardware threads nor a task's further CPUs as places for a rank. */
    library_default("rmaps_base_oversubscribe", "1");
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    /* Two runs that both bound their ranks would share the first cores. */
    library_default("hwloc_base_binding_policy", "none");
    setenv("PRTE_MCA_hwloc_default_binding_policy", "none", 0);
    if (environment_number("SLURM_JOB_NUM_NODES", 1) > 1)
        return;
    library_stay_on_host();
    if (ranks > machine_cores())
        library_default("mpi_yield_when_idle", "1");
}

/* A requeued job numbers its steps from 0 again, and PMIx cannot start under the number of a step
 * that was killed: its socket is still there. So each restart passes over those already used. */
static void skip_earlier_steps(void)
{
    buffer printed = {};
    for (int64_t left = environment_number("SLURM_RESTART_COUNT", 0); left > 0; left--)
        process_run(STRINGS("srun", "--mpi=none", "--nodes=1", "--ntasks=1", "--quiet", "true"),
                    (process_options){.hide_errors = true}, &printed);
    buffer_free(&printed);
}

/* mpirun is the default inside Slurm too: it always matches the library, and srun may not. */
static bool add_launcher(string_list *command, int32_t ranks)
{
    char *const mpirun = library_program("mpirun");
    const bool in_slurm = allocation_tasks() > 0;
    /* Or a step would wait for ever for the CPUs that an interactive shell's step holds. */
    if (in_slurm)
        setenv("SLURM_OVERLAP", "1", 0);
    const char *wanted = getenv("RANKFOLD_LAUNCHER");
    if (wanted == nullptr || *wanted == '\0')
        wanted = mpirun == nullptr && in_slurm ? "srun" : "mpirun";

    if (strcmp(wanted, "srun") == 0 && in_slurm) {
        skip_earlier_steps();
        strings_add_all(command, STRINGS("srun", "--mpi=pmix", "--export=ALL", "--kill-on-bad-exit",
                                         "--quiet"));
        if (ranks > allocation_tasks())
            strings_add(command, "--overcommit");
    } else if (strcmp(wanted, "mpirun") != 0 && strcmp(wanted, "srun") != 0) {
        fail_usage("RANKFOLD_LAUNCHER is '%s'; it can be mpirun or srun", wanted);
    } else if (mpirun == nullptr) {
        fail("cannot start %d ranks: mpirun was not found; put it on PATH, or run in one process "
             "with -n 1",
             ranks);
    } else {
        prepare_mpirun(ranks);
        strings_add(command, mpirun);
    }
    free(mpirun);
    strings_add(command, "-n");
    strings_addf(command, "%d", ranks);
    return !failed();
}

[[noreturn]] static void become_launcher(char *const *command, const sigset_t *mask)
{
    /* Out of the terminal's process group, so that Ctrl-C reaches only the supervisor; and it must
     * not read input meant for the shell script around us. */
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_PTRACER, getpid()); /* lets its own ranks call launch_take_output */
    sigprocmask(SIG_SETMASK, mask, nullptr);
    execvp(command[0], command);
    fail_errno("cannot run %s", command[0]);
    tell_user("%s", error_message());
    _exit(STATUS_FAILED);
}

static int take_sent_status(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, STATUS_SIGNAL);
    siginfo_t sent;
    return sigtimedwait(&wanted, &sent, &(struct timespec){}) > 0 ? sent.si_value.sival_int : 0;
}

/*
 * Passes signals on until the launcher ends. It hands USR1 to the ranks and waits, whereas after
 * INT or TERM it kills them within a second, which may be too soon to save.
 */
static int supervise(pid_t launcher, const sigset_t *signals, bool save)
{
    int status = 0;
    int stopped_by = 0;
    while (waitpid(launcher, &status, WNOHANG) == 0) {
        const int received = sigwaitinfo(signals, nullptr);
        if (received == SIGTSTP) {
            kill(launcher, SIGTSTP);
            raise(SIGSTOP);
            kill(launcher, SIGCONT);
        } else if (received == SIGUSR1) {
            kill(launcher, SIGUSR1);
        } else if (received > 0 && received != SIGCHLD) {
            const bool again = stopped_by == SIGINT && received == SIGINT;
            kill(launcher, save && !again ? SIGUSR1 : SIGTERM);
            stopped_by = received;
        }
    }
    const int sent = take_sent_status();
    if (sent == 0 && status != 0 && stopped_by != 0)
        status = W_EXITCODE(0, stopped_by);
    return sent != 0 ? sent : process_status(status);
}

static void block_signals(sigset_t *passed_on, sigset_t *before)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGUSR1, SIGTSTP, SIGCHLD};
    sigemptyset(passed_on);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(passed_on, handled[i]);
    sigset_t blocked = *passed_on;
    sigaddset(&blocked, STATUS_SIGNAL);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, before);
}

bool launch_ranks(int32_t ranks, char *const *arguments, bool save)
{
    string_list command = {};
    if (!add_launcher(&command, ranks)) {
        strings_free(&command);
        return false;
    }
    strings_add(&command, program_self());
    strings_add_all(&command, arguments);
    setenv("RANKFOLD_TERMINAL", isatty(STDERR_FILENO) ? "1" : "0", 0);
    char id[32];
    snprintf(id, sizeof id, "%d", getpid());
    setenv(SUPERVISOR_VARIABLE, id, 1);

    sigset_t signals;
    sigset_t before;
    block_signals(&signals, &before);
    const pid_t launcher = fork();
    if (launcher == 0)
        become_launcher(command.items, &before);
    strings_free(&command);
    if (launcher < 0)
        return fail_errno("cannot start %d ranks", ranks);
    _exit(supervise(launcher, &signals, save));
}
