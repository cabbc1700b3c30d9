/*
 * The checkpoint's folder and the files in it. A file is written under another name, synced and
 * renamed, and every piece of it carries a checksum. Names start with the job's fingerprint, so
 * what another plugin or other options saved is never read. docs/checkpoints.md gives the format.
 */
#ifndef RUN_CHECKPOINT_FOLDER_H
#define RUN_CHECKPOINT_FOLDER_H

#include "run/run.h"
#include "store/run.h"

typedef struct checkpoint checkpoint;

/* Whether an earlier run with this checkpoint wrote the output, or was killed as it did so. Such an
 * output may be replaced. Collective. */
bool checkpoint_owns_output(const run_config *config);

/* Makes the folder and holds off other runs. Collective; nullptr on all ranks if any fails. */
checkpoint *checkpoint_open(const run_config *config);
void checkpoint_close(checkpoint *saved);

/* Before each run of the job: takes its fingerprint, and says so if the folder holds another's. */
void checkpoint_begin(checkpoint *saved);

/* Just before the output is written, on rank 0. */
void checkpoint_claim_output(checkpoint *saved);

/* After a success, on rank 0: removes all of our files or, if incremental, those not kept. */
void checkpoint_keep(checkpoint *saved, const char *prefix);
void checkpoint_clean(checkpoint *saved);

/* Whether the interval has passed since a save that began and ended at these times. */
bool checkpoint_due(const checkpoint *saved, double began, double ended);

typedef struct {
    char text[96];
} saved_name;

/* "KIND-SUBJECT-", and that with a number that no other file has. */
saved_name saved_prefix(const char *kind, uint64_t subject);
saved_name saved_unique_name(const char *kind, uint64_t subject);
uint64_t unique_number(void);

/* Appends saved_names. */
void saved_list(const checkpoint *saved, const char *prefix, buffer *names);
void saved_remove(const checkpoint *saved, const char *prefix);

typedef struct {
    run *runs;
    size_t count;
} run_list;

/* A file is a head and any number of lists of runs. */
bool saved_write(const checkpoint *saved, const char *name, const buffer *head,
                 const run_list *lists, size_t count);

typedef enum { SAVED_READ, SAVED_MISSING, SAVED_DAMAGED, SAVED_FAILED } saved_status;

/* Reads the head and the first `count` lists. Only SAVED_FAILED records a failure. */
saved_status saved_read(const checkpoint *saved, const char *name, buffer *head, run_set *sets,
                        size_t count);

void checkpoint_report_damage(const checkpoint *saved);

#endif
