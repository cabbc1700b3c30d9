#ifndef RUN_WATCH_H
#define RUN_WATCH_H

#include "run/task.h"

/* Waits until the inputs of a finished run have changed. False if asked to stop
 * first. Collective. */
bool watch_for_change(const rf_task *task);

#endif
