/* The one pass of `describe` over its input. */
#ifndef JOBS_DESCRIBE_PROFILE_H
#define JOBS_DESCRIBE_PROFILE_H

#include <rankfold.h>

/*
 * The tables that it gives. All but the last are keyed by a column's index.
 *   INTS, REALS          min, max. Times are ints
 *   TEXTS                min, max, distinct. Arrays are the text of their bytes
 *   DISTINCT_NUMBERS     distinct, for the columns of INTS and REALS
 *   TALLIES              nulls, then the fields of `demands`
 *   MEANS                one row: the row count, then the mean of each column of numbers
 */
enum { INTS, REALS, TEXTS, DISTINCT_NUMBERS, TALLIES, MEANS, TABLE_COUNT };

static inline bool is_number(rf_type type)
{
    return type == RF_INT || type == RF_REAL;
}

static inline bool is_array(rf_type type)
{
    return type == RF_VECTOR || type == RF_SPARSE;
}

static inline size_t range_table(rf_type type)
{
    return type == RF_REAL ? REALS : type == RF_INT || type == RF_TIME ? INTS : TEXTS;
}

void profile(rf_task *task, rf_input *input, rf_schema columns, rf_data *results[TABLE_COUNT]);

#endif
