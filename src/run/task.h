/* The state of one run of a job on one rank, and calling into the job's code. */
#ifndef RUN_TASK_H
#define RUN_TASK_H

#include "base/error.h"
#include "base/memory.h"
#include "run/counters.h"
#include "run/run.h"

#include <setjmp.h>

typedef enum { IN_SETUP, IN_DRIVER, IN_MAP, IN_END, IN_REDUCER } callback_kind;

/* Why a driver was left early. */
typedef enum {
    LEFT_ALONE,    /* it failed, and the other ranks do not know yet */
    LEFT_TOGETHER, /* all ranks hold the same failure */
    LEFT_TO_RESTART,
    LEFT_AFTER_CHECK
} driver_exit;

/* What one start of the driver has made. */
typedef struct {
    bool used_inputs; /* of the command line */
    uint64_t steps;
    uint64_t seen; /* a digest of all that the driver has learned from the data */
    rf_data **tables;
    size_t table_count;
    struct published *published;
    size_t published_count;
    rf_data *bad_rows;
    counters stage_totals; /* over all ranks */
    counters own;          /* counted outside stages, on this rank */
    buffer notes;
    driver_exit exit;
} driver_state;

struct rf_task {
    const run_config *config;
    const rf_job *job;
    bool only_checking;
    bool is_set_up;
    void *context;
    uint64_t least_memory;
    arena pool;
    struct word_splitter *words;
    rf_lookup **lookups;
    size_t lookup_count;
    rf_input **inputs; /* kept, with what was learned of them, when the driver restarts */
    size_t input_count;
    driver_state driver;

    struct checkpoint *saved; /* nullptr without one */
    struct journal *journal;
    struct run_log *log;

    callback_kind callback;
    sigjmp_buf *escape;
    bool crashed;
    void *stage_context;
    counters *counting;
    struct mapper *mapping;
    struct reducing *reducing;
};

/* There is one at a time. */
rf_task *task_current(void);
void task_make_current(rf_task *task);

/* Runs code that calls the job. False if it was left by task_escape, or crashed. */
bool task_guard(rf_task *task, callback_kind kind, void (*body)(void *argument), void *argument);
[[noreturn]] void task_escape(rf_task *task);

/* Fails the job unless `function` was called from the driver. */
void task_require_driver(rf_task *task, const char *function);

/* For the driver's collective calls: they start with the first, and go on only past the second. */
void task_enter_collective(rf_task *task, const char *function);
void task_agree(rf_task *task);

[[noreturn]] void task_leave_driver(rf_task *task, driver_exit why);

#endif
