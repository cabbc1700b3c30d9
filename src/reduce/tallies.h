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
    row_entries entries;
} tally_rows;

/* Each row goes to its own key. */
void tally_scattered(const tally_rows *in, const rf_column *a, const rf_column *b);

/* Whether tally_grouped takes this kind of tally. */
bool tally_can_group(const tally *kept);

/* One key's values of an operand, filled to FOLD_LANES with missing ones. */
typedef struct {
    const void *values;
    surveyed_reals reals; /* if that is what they are */
} group_operand;

/* All rows go to the first key. */
void tally_grouped(const tally_rows *in, const group_operand *a, const group_operand *b,
                   folds *work);

#endif
