/* What this process may use of the machine, and of a Slurm allocation. */
#ifndef LAUNCH_MACHINE_H
#define LAUNCH_MACHINE_H

#include <stdint.h>

/* A whole number from the environment, or `fallback`. */
int64_t environment_number(const char *name, int64_t fallback);

/* Under the affinity mask, the cgroup's quota and Slurm's share of this node. */
int32_t machine_cores(void);

/* Bytes: the least of Slurm's limit on this node, the cgroup's, and the machine's memory. */
uint64_t machine_memory(void);

/* The tasks of the Slurm allocation around this process, or 0. */
int32_t allocation_tasks(void);

#endif
