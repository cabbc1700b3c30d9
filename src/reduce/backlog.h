/*
 * Numbers that wait beside their key until they are enough to be folded, since a fold has a fixed
 * cost. It serves the tallies that tally_can_group allows.
 */
#ifndef REDUCE_BACKLOG_H
#define REDUCE_BACKLOG_H

#include "reduce/grouping.h"
#include "reduce/parts.h"

typedef struct backlog backlog;

backlog *backlog_create(const aggregate_plan *plan, const key_table *records, part_writer *parts);
void backlog_destroy(backlog *waiting);

/* Takes one key's rows of a batch. */
void backlog_add(backlog *waiting, row_group group, const rf_column *operands, rf_text key,
                 void *state);

/* Tallies all that waits, and forgets the keys. */
void backlog_settle(backlog *waiting);

#endif
