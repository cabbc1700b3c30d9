#include "run/signals.h"

#include "base/clock.h"
#include "run/task.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* A crash may have left a lock held or the heap broken, so winding down gets only this long. */
enum { SECONDS_AFTER_CRASH = 20 };

static volatile sig_atomic_t stop_signal;
static char last_words[512];
static pid_t main_thread;

/* A second Ctrl-C does not wait for the save. One that comes at once is the first, relayed. */
static void note_stop(int number)
{
    static double first_seen;
    if (stop_signal == 0) {
        stop_signal = number;
        first_seen = clock_seconds();
    } else if (number == SIGINT && stop_signal == SIGINT && clock_seconds() - first_seen > 0.2) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void handle(const int *numbers, size_t count, void (*handler)(int), int flags)
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], &action, nullptr);
}

void signals_catch_stop(void)
{
    static const int numbers[] = {SIGUSR1, SIGTERM, SIGINT};
    handle(numbers, COUNT_OF(numbers), note_stop, SA_RESTART);
}

bool stop_requested(void)
{
    return stop_signal != 0;
}

static void give_up(int)
{
    _exit(write(STDERR_FILENO, last_words, strlen(last_words)) < 0 ? STATUS_USAGE : STATUS_FAILED);
}

static const char *callback_name(const rf_task *task)
{
    static const char *const names[] = {[IN_SETUP] = "setup",
                                        [IN_DRIVER] = "driver",
                                        [IN_MAP] = "map",
                                        [IN_END] = "end",
                                        [IN_REDUCER] = "reducer"};
    return names[task->callback];
}

static bool is_in_callback(const rf_task *task)
{
    return task != nullptr && task->escape != nullptr && !task->crashed && gettid() == main_thread;
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the process has crashed, and the alarm covers
 * a hang */
[[noreturn]] static void leave_callback(rf_task *task)
{
    task->crashed = true;
    snprintf(last_words, sizeof last_words, "rankfold: %.400s\n", error_message());
    signal(SIGALRM, give_up);
    alarm(SECONDS_AFTER_CRASH);
    task_escape(task);
}

static void leave_crashed_callback(int number)
{
    rf_task *const task = task_current();
    if (is_in_callback(task)) {
        fail("job %s crashed in its %s (%s); to debug it, run it with -n 1 under gdb or valgrind",
             task->config->plugin->name, callback_name(task), strsignal(number));
        leave_callback(task);
    }
    if (last_words[0] != '\0')
        give_up(number);
    signal(number, SIG_DFL);
    raise(number);
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

/* glibc lets an exit handler jump out, and runs the remaining handlers at the real exit. So the
 * ranks can wind down together, with one message. */
static void leave_exiting_callback(void)
{
    rf_task *const task = task_current();
    if (!is_in_callback(task))
        return;
    fail("job %s called exit() in its %s; a job stops with rf_fail", task->config->plugin->name,
         callback_name(task));
    leave_callback(task);
}

void signals_drop_last_words(void)
{
    last_words[0] = '\0';
}

void signals_catch_crashes(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    static char spare_stack[256 * KIB]; /* for a callback that has overflowed its own */
    if (main_thread != 0)
        return;
    main_thread = gettid();
    stack_t stack = {};
    if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, nullptr);
    handle(numbers, COUNT_OF(numbers), leave_crashed_callback, SA_ONSTACK | SA_NODEFER);
    atexit(leave_exiting_callback);
}
