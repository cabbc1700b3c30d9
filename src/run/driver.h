/* Running a job's driver until it has published its tables. */
#ifndef RUN_DRIVER_H
#define RUN_DRIVER_H

#include "run/task.h"

/* Starts it again as often as the read plan or the checkpoint asks. Collective. */
bool driver_run(rf_task *task);

void driver_state_free(driver_state *driver);

#endif
