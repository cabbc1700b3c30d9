/* What a checkpoint remembers of an input: its files, and what reading them has shown. Rank
 * 0 only. */
#ifndef RUN_CHECKPOINT_INPUT_STATE_H
#define RUN_CHECKPOINT_INPUT_STATE_H

#include "run/inputs.h"

/* Takes over the saved `generation`, `exact` and `lasting` if the files are the same or, in an
 * incremental run, have only grown or been added to. Otherwise says why not. Then saves. */
bool input_state_resume(rf_task *task, rf_input *source);

/* Writes only if something has changed. */
bool input_state_save(rf_task *task, rf_input *source);

#endif
