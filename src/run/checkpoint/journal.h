/*
 * The results of finished steps, so that a resumed driver runs through them at once. Steps wait in
 * memory until a save is due. Of their tables, one that the driver gathered is saved in the
 * journal, one that it still holds as a file a rank, and one that it released not at all.
 *
 * All of it is collective, does nothing without a checkpoint, and may leave the driver.
 */
#ifndef RUN_CHECKPOINT_JOURNAL_H
#define RUN_CHECKPOINT_JOURNAL_H

#include "run/data.h"

typedef struct journal journal;

journal *journal_open(rf_task *task);
void journal_close(journal *steps);

/* When the driver starts again. */
void journal_drop_waiting(journal *steps);

/* Fills the tables, and adds to `totals`, if the step was saved. */
bool journal_recall(rf_task *task, uint64_t step, rf_data *const *tables, size_t count,
                    counters *totals);

/* Notes a finished step. Saves if that is due, and stops the run if that was asked. `map_state` is
 * what the step's segments were saved under, or 0. */
void journal_record(rf_task *task, uint64_t step, rf_data *const *tables, size_t count,
                    const counters *totals, uint64_t map_state);

/* Saves what is waiting, and fails with STATUS_STOPPED. */
[[noreturn]] void journal_stop(rf_task *task);

/* For when the driver needs rows that were not saved, or that are damaged. */
[[noreturn]] void journal_forget_and_restart(rf_task *task);

#endif
