/* Named totals: the job's own, and the framework's. */
#ifndef RUN_COUNTERS_H
#define RUN_COUNTERS_H

#include "base/buffer.h"

#define ROWS_READ "rows_read"
#define BYTES_READ "bytes_read"
#define ROWS_SKIPPED "rows_skipped"
#define BYTES_RESUMED "bytes_resumed"

typedef struct {
    char *name;
    int64_t value;
} counter;

/* Sorted by name. Starts as zeros. */
typedef struct {
    counter *items;
    size_t count;
} counters;

void counters_add(counters *set, const char *name, int64_t amount);
void counters_add_all(counters *set, const counters *other);
int64_t counters_get(const counters *set, const char *name);
void counters_free(counters *set);

void counters_pack(const counters *set, buffer *bytes);
void counters_unpack(counters *set, unpacker *from); /* adds to it */

/* Makes every rank's set the sum of all. Collective. */
void counters_share(counters *set);

#endif
