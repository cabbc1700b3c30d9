/* Requests to stop, and crashes of the job's code. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

/* From now on USR1, TERM and INT ask the run to save and stop, rather than ending the process. */
void signals_catch_stop(void);
bool stop_requested(void);

/* From now on a crash or an exit() in a callback fails the job as rf_fail would. */
void signals_catch_crashes(void);

/* The ranks have wound down and share the failure, so a slow exit need not report it again. */
void signals_drop_last_words(void);

#endif
