/*
 * The ranks of a run. Until comm_init, and in a process that never calls it, there is one rank and
 * MPI is not touched. Every function below comm_size is collective. Sizes are 64-bit throughout.
 */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "base/buffer.h"

void comm_init(void);
void comm_finalize(void);

/* Ends every rank at once. For crashes: errors go through comm_agree. */
[[noreturn]] void comm_abort(int status);

int32_t comm_rank(void);
int32_t comm_size(void);
int32_t comm_host_size(void); /* ranks on this rank's host */

/* Whether no rank has failed. Otherwise every rank now holds the lowest failed rank's error. */
bool comm_agree(void);

typedef enum { COMM_SUM, COMM_MIN, COMM_MAX } comm_operation;

void comm_reduce(int64_t *values, size_t count, comm_operation operation); /* result on all ranks */
uint64_t comm_sum(uint64_t value);
uint64_t comm_max(uint64_t value);
uint64_t comm_sum_before(uint64_t value); /* over the lower ranks */

/* Replaces every other rank's bytes with those of `root`. */
void comm_broadcast(buffer *bytes, int32_t root);

/* Appends every rank's bytes to `all`, in rank order: on rank 0, or on every rank. */
void comm_gather(const buffer *mine, buffer *all);
void comm_allgather(const buffer *mine, buffer *all);

/* Between two ranks only. comm_receive replaces the buffer's contents. */
void comm_send(const void *data, size_t size, int32_t to);
void comm_receive(buffer *bytes, int32_t from);

#endif
