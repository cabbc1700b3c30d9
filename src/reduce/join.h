/*
 * Joining two tables of any size. Both are cut by a hash of their keys into partitions, small
 * enough to be indexed in the processor's cache, and shuffled so that a partition's two sides meet.
 * The partitions, and so the order of the joined rows, depend on the tables alone.
 */
#ifndef REDUCE_JOIN_H
#define REDUCE_JOIN_H

#include "store/share.h"

typedef struct {
    rf_schema schema;
    share *rows;
    uint64_t first_row; /* of this rank's share */
    uint64_t total_rows;
    uint64_t total_bytes;
} join_side;

typedef struct join join;

/* Partitions and shuffles both sides. Collective. */
join *join_create(const join_side *left, const join_side *right, size_t key_count,
                  bool keep_unmatched);
void join_destroy(join *joined);

uint64_t join_partition_count(const join *joined);

/* Moves to this rank's next partition, leaving what is unread of the last. False after the last. */
bool join_next_partition(join *joined, uint64_t *number);

/* The partition's next rows: the left's columns and then the right's. nullptr after the last. */
const rf_batch *join_next_rows(join *joined);

#endif
