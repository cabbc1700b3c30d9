/* The records of a chunk, a scanned stretch at a time. */
#ifndef INPUT_CSV_RECORDS_H
#define INPUT_CSV_RECORDS_H

#include "input/csv/dialect.h"
#include "input/input.h"

typedef struct {
    window view;
    csv_dialect dialect;
    const csv_scanner *scanner;

    uint64_t end; /* records that start before this are the chunk's */
    bool leave_tail;

    csv_index index;
    uint64_t offset; /* of the index's text */
    uint64_t lines;  /* of the chunk, before that */
    csv_row next;    /* the first of its records that is not yet taken */

    /* If the index has no record, this broken one is next, or the chunk has ended. */
    record_extent broken;
} csv_records;

/* Moves to the chunk's first record, which may be a guess, and tells where that is. */
bool records_start(csv_records *records, const chunk *part, uint64_t *first);

/* Leaves behind the records that were taken, and scans the next stretch. */
bool records_advance(csv_records *records);

static inline size_t records_limit(const csv_records *records)
{
    return (size_t)MIN(records->end - MIN(records->end, records->offset), UINT32_MAX);
}

static inline bool records_left(const csv_records *records)
{
    return records->next.number < records->index.records &&
           records->next.start < records_limit(records);
}

static inline bool records_broken(const csv_records *records)
{
    return records->broken.state > RECORD_CUT;
}

/* Takes the next record, whatever it holds. `fields` keeps the ranks of later ones right. */
void records_take(csv_records *records, uint32_t fields);

/* Guesses where the first record at or after the line start `line` begins. */
size_t guess_record_start(rf_text text, size_t line, const csv_dialect *dialect, bool final);

#endif
