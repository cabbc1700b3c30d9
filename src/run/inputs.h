/* A driver's inputs: their files, and a read plan that all ranks hold alike. */
#ifndef RUN_INPUTS_H
#define RUN_INPUTS_H

#include "input/input.h"
#include "run/task.h"

struct rf_input {
    uint64_t number; /* a digest of what was asked for */
    rf_source source;
    read_options options;
    file_list files;
    uint64_t bytes;
    uint64_t files_digest;
    input *plan;
    bool exact; /* a guess at where a chunk's records start was wrong, so none is made again */

    /* For a checkpoint. The generation changes when what was saved no longer fits the files. */
    uint64_t generation;
    buffer lasting;     /* findings of whole records, on rank 0 */
    bool rests_on_tail; /* the plan has learned from a last line, which may yet change */
    uint64_t *ends;
    uint64_t saved_digest;
};

void input_free(rf_input *source);

/* Resolves `reads`, looking further for columns that the sample lacked. Collective; leaves the
 * driver on failure. */
selection *inputs_select(rf_task *task, rf_input *source, const char *reads);

/* The same, with no search. nullptr on failure. */
selection *inputs_select_again(rf_input *source, const char *reads);

/* On rank 0: adds findings that a checkpoint may keep, and saves them. */
bool inputs_remember(rf_task *task, rf_input *source, const buffer *findings);

/* Leaves the driver if --type names a column that no input has. Collective. */
void inputs_check_types(rf_task *task);

/* Lists the files again. A list that cannot be made counts as a change, which the next
 * run reports. */
bool inputs_have_changed(const run_config *config, const rf_input *source);

/* About how many bytes there are to read, once decompressed. */
uint64_t inputs_work(rf_input *source);

rf_schema schema_copy(arena *pool, rf_schema schema);

#endif
