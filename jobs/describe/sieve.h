/*
 * A sieve for repeats. The range and the distinct count of a column need each value only once, and
 * most columns repeat a few values, so a small cache spares the framework most of the cells.
 */
#ifndef JOBS_DESCRIBE_SIEVE_H
#define JOBS_DESCRIBE_SIEVE_H

#include <rankfold.h>

typedef struct {
    struct sieve_slot *slots;
    unsigned slot_bits;
    uint64_t era;           /* slots of an earlier one are empty */
    uint64_t tried, passed; /* in this era */
} sieve;

/* One of `count` sieves, which share 2 MiB. */
sieve sieve_create(rf_task *task, size_t count);

/* Call it between map tasks: what one task has emitted, another cannot count on. */
void sieve_forget(sieve *seen);

/*
 * Copies a column's values to `fresh`, less the missing and most of those seen before. Returns how
 * many, and adds the missing to `*nulls`. The column is of ints, reals, times or text.
 */
size_t sieve_sift(sieve *seen, const rf_column *column, size_t rows, void *fresh, int64_t *nulls);

#endif
