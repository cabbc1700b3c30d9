/* Single values as text, where the writers agree on it. */
#ifndef OUTPUT_CELLS_H
#define OUTPUT_CELLS_H

#include "base/buffer.h"

/* Sixteen bytes, compared at once. A comparison gives -1 in each lane where it holds. */
typedef int8_t lanes __attribute__((vector_size(16)));

/* The first `size` bytes of padded text, or its first 16; `keep` is -1 in their lanes. */
static inline lanes load_lanes(const char *text, size_t size, lanes *keep)
{
    static const int8_t ramp[2 * sizeof(lanes)] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                   -1, -1, -1, -1, -1, -1, -1, -1};
    lanes bytes;
    memcpy(&bytes, text, sizeof bytes);
    memcpy(keep, ramp + sizeof bytes - (size < sizeof bytes ? size : sizeof bytes), sizeof bytes);
    return bytes;
}

static inline bool any_lane(lanes found)
{
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

/* As in a libsvm file: "3:0.5 7:1". */
void put_sparse(buffer *to, rf_sparse row);

/* Writes %XX for NUL, for bytes that are not UTF-8, for the characters in `also`, and for a % that
 * would read as an escape. */
void put_percent_escaped(buffer *to, rf_text text, const char *also);

/* Any value for people to read, cut to at most `limit` terminal columns, with control characters as
 * escapes. With `date`, a time is only its day. Returns the columns that it takes. */
size_t put_display(buffer *to, const rf_value *value, bool date, size_t limit);

/* With commas between the thousands. */
void put_count(buffer *to, uint64_t count);

/* "3 rows", or "first 40 of 1,234 rows". */
void put_row_count(buffer *to, uint64_t rows, uint64_t limit);

bool all_midnights(const int64_t *times, size_t count);

#endif
