/* A sink's insides, and the reader's side of it: see input/sink.h for the formats' side. */
#ifndef INPUT_BATCHING_H
#define INPUT_BATCHING_H

#include "input/cells/cells.h"
#include "input/plan.h"

/* A selected column being filled. */
typedef struct sink_output {
    const selected_column *chosen;
    struct sink_output *next; /* of the same slot, when a column is selected twice */
    void *values;
    const void *borrowed; /* stands in for `values` in this batch */
    size_t filled;
} sink_output;

typedef struct {
    const char *name;
    sink_output *outputs; /* none if it is only looked at */
    evidence shown;       /* the plan's, and all since */
    bool twin;
} sink_slot;

struct sink {
    const selection *columns;
    const read_options *options;
    bool skips_bad_rows;
    cpu_level level;
    size_t capacity;
    uint64_t file;

    sink_slot *slots;
    size_t slot_count;
    name_index slot_keys;  /* by slot: the spelling of a twin, else the folded name */
    finding_set spellings; /* that were reported, with no evidence */
    size_t *slot_of;       /* for each of those */
    bool misfit;
    buffer scratch;

    sink_output *outputs;
    rf_column *batch_columns;
    arena contents;
    const char *causes[BATCH_ROWS]; /* of the bad rows; else nullptr */
    size_t bad_count;
    const char *unsure_cause; /* the first that refuses_unsure gave, which is never skipped */
};

sink *sink_create(const selection *columns, const read_options *options);
void sink_destroy(sink *to);

void sink_begin(sink *to);

/* The batch without its bad rows. If there were any, `kept` tells which row each one was. */
rf_batch sink_finish(sink *to, size_t rows, uint16_t *kept);

void sink_findings(const sink *to, buffer *findings);

/* Adds to a slot's evidence, and notices a misfit. */
void sink_note(sink *to, sink_slot *slot, evidence news);

/* Makes the rows that were passed over, before `row`, missing. */
void sink_fill_to(sink_output *output, size_t row);

#endif
