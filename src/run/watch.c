#include "run/watch.h"

#include "base/clock.h"
#include "comm/comm.h"
#include "run/inputs.h"
#include "run/signals.h"

#include <unistd.h>

enum { NAP_MICROSECONDS = 50000 };

bool watch_for_change(const rf_task *task)
{
    enum { WAIT, CHANGED, STOP };
    uint64_t news = WAIT;
    /* All ranks nap in short turns, since one that waited inside MPI would spin. */
    for (double next_look = clock_seconds() + task->config->watch; news == WAIT;) {
        usleep(NAP_MICROSECONDS);
        if (comm_rank() == 0 && clock_seconds() >= next_look) {
            for (size_t i = 0; i < task->input_count; i++)
                news |= inputs_have_changed(task->config, task->inputs[i]) ? CHANGED : WAIT;
            next_look = clock_seconds() + task->config->watch;
        }
        news = comm_max(stop_requested() ? STOP : news);
    }
    return news == CHANGED;
}
