/*
 * Four reals at a time. The lane count is fixed, and nothing fuses a multiply with an add, so that
 * every instruction set rounds alike.
 */
#ifndef COMMON_LANES_H
#define COMMON_LANES_H

#include <rankfold.h>

enum { LANES = 4 };

typedef double lanes __attribute__((vector_size(LANES * 8), aligned(8), may_alias));
typedef int64_t lane_bits __attribute__((vector_size(LANES * 8), aligned(8), may_alias));

/* Macros, since the way to pass a vector to a function varies with the instruction set. */
#define LANES_AT(values) (*(const lanes *)(values))
#define LANES_STORE(values, vector) (*(lanes *)(values) = (vector))
#define LANES_OF(value) ((lanes){(value), (value), (value), (value)})
#define LANES_SUM(vector) (((vector)[0] + (vector)[2]) + ((vector)[1] + (vector)[3]))
#define LANES_IF(test, yes, no) ((lanes)(((lane_bits)(yes) & (test)) | ((lane_bits)(no) & ~(test))))

/* Compiles a static function once for each instruction set; the loader picks. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(LANES_PORTABLE)
#define KERNEL __attribute__((target_clones("avx2", "default")))
#else
#define KERNEL
#endif

static inline size_t round_to_lanes(size_t count)
{
    return (count + LANES - 1) / LANES * LANES;
}

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t most(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Starts to load what a sparse row will touch in a large array of `size` bytes a feature. */
static inline void prefetch_entries(rf_sparse row, const void *by_feature, size_t size)
{
    for (size_t at = 0; at < row.size; at++)
        __builtin_prefetch((const char *)by_feature + row.indexes[at] * size);
}

static inline double *new_reals(rf_task *task, size_t count)
{
    return rf_alloc(task, count * sizeof(double));
}

#endif
