/* The smallest type that holds a column's values with no loss. */
#ifndef JOBS_DESCRIBE_NARROWEST_H
#define JOBS_DESCRIBE_NARROWEST_H

#include <rankfold.h>

/* What values demand of a type, beyond their range. A column demands the most that any
 * part does. */
typedef struct {
    int64_t has_fraction; /* of a number, or of a day */
    int64_t needs_double;
    int64_t longest; /* text, in bytes */
} demands;

void demands_add(demands *so_far, const rf_column *column, size_t rows);

/* For a column with at least one value. `min` and `max` are used for numbers only. */
const char *narrowest_type(rf_task *task, rf_type type, demands needs, rf_value min, rf_value max);

#endif
