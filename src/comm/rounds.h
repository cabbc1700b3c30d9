/* Streams of bytes between ranks, in bounded rounds of MPI_Alltoallv. */
#ifndef COMM_ROUNDS_H
#define COMM_ROUNDS_H

#include <stddef.h>
#include <stdint.h>

/* A group is all the ranks, or one of this rank's steps of the tree, counted from 0. */
#define ALL_RANKS (-1)

/*
 * How many steps of the tree this rank takes part in. Each is a pair whose member 0 goes on: inside
 * each host first, then between hosts, to end at rank 0. The first call is collective.
 */
int32_t tree_steps(void);

int32_t group_rank(int32_t group);
int32_t group_size(int32_t group);

typedef struct {
    /* The next bytes for a member, short only at the end of its stream. */
    size_t (*produce)(void *context, int32_t member, char *data, size_t capacity);
    void (*consume)(void *context, int32_t member, const char *data, size_t size);
    void *context;
} byte_streams;

/* Every member streams to every other, through at most `memory` bytes. Collective in the group. */
void exchange_streams(int32_t group, const byte_streams *streams, size_t memory);

/* What this rank's streams have carried. A message is a round's bytes for one member. */
typedef struct {
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t messages;
} traffic;

traffic traffic_so_far(void);

#endif
