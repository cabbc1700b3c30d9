/* Adding values to one tally. */
#ifndef REDUCE_TALLIES_H
#define REDUCE_TALLIES_H

#include "reduce/folds.h"
#include "reduce/parts.h"

typedef struct {
    const tally *kept;
    uint32_t number;
    part_writer *parts;
    size_t rows;
    const rf_text *keys;
    void *const *states;
} tally_rows;

/* Each row goes to its own key. */
void tally_scattered(const tally_rows *in, const rf_column *a, const rf_column *b);

/* Whether tally_grouped takes this kind of tally. */
bool tally_can_group(const tally *kept);

/* All rows go to the first key. They are filled to FOLD_LANES with missing values. */
void tally_grouped(const tally_rows *in, const void *a, const void *b, folds *work);

#endif
