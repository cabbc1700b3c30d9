/*
 * For a few keys, each a number or a short text: a batch's rows are grouped by their cells as they
 * are, with AVX-512, so that only one key a group has to be encoded and found.
 */
#ifndef REDUCE_CELL_GROUPS_H
#define REDUCE_CELL_GROUPS_H

#include "reduce/grouping.h"

#ifdef TARGET_AVX512
/* False without AVX-512, for too many keys, or for a text of 8 bytes or more. Text must be padded.
 * A key may have several groups, each of which is a mask. */
bool group_cells(grouping *work, const rf_column *keys, size_t rows);

/* These take a group of group_cells. The first writes up to 8 values past the group's. */
void gather_masked(row_group group, const int64_t *values, int64_t *into);
void set_masked(row_group group, void *state, void **states);
#endif

#endif
