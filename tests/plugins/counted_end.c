/* Counts rows in `map` and emits only in `end`, so that a stop abandons its task. With STOP in the
 * environment, it asks for one in its third task. */
#include <rankfold.h>
#include <signal.h>
#include <stdlib.h>

static int64_t tasks, rows;

static void map(rf_task *task, const rf_batch *in)
{
    rows += (int64_t)in->rows;
    rf_count(task, "seen", (int64_t)in->rows);
    if (tasks == 2 && getenv("STOP") != nullptr)
        raise(SIGUSR1);
}

static void end(rf_task *task)
{
    rf_emit(task, rows);
    rows = 0;
    tasks++;
}

RF_JOB(.reads = "id int", .map = map, .end = end, .reduce = "sum(int) as rows");
