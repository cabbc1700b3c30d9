#include "run/task.h"

#include "comm/comm.h"

static rf_task *current;

rf_task *task_current(void)
{
    return current;
}

void task_make_current(rf_task *task)
{
    current = task;
}

bool task_guard(rf_task *task, callback_kind kind, void (*body)(void *argument), void *argument)
{
    sigjmp_buf here;
    sigjmp_buf *const outer = task->escape;
    const callback_kind outer_kind = task->callback;
    volatile bool returned = false;
    task->escape = &here;
    task->callback = kind;
    if (sigsetjmp(here, 0) == 0) {
        body(argument);
        returned = true;
    }
    task->escape = outer;
    task->callback = outer_kind;
    return returned;
}

void task_escape(rf_task *task)
{
    siglongjmp(*task->escape, 1);
}

void task_require_driver(rf_task *task, const char *function)
{
    if (task->callback != IN_DRIVER)
        rf_fail(task, "%s may be called only from the job's .drive", function);
}

void task_enter_collective(rf_task *task, const char *function)
{
    task_require_driver(task, function);
    /* A rank whose driver has failed by itself is waiting in an agreement that this one meets. */
    task_agree(task);
}

void task_agree(rf_task *task)
{
    if (!comm_agree())
        task_leave_driver(task, LEFT_TOGETHER);
}

void task_leave_driver(rf_task *task, driver_exit why)
{
    task->driver.exit = why;
    task_escape(task);
}
