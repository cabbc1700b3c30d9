/* Which parts of a stage's input have been mapped. */
#ifndef RUN_LEDGER_H
#define RUN_LEDGER_H

#include "base/buffer.h"

/* How far into a file that is one task the mapping has come. */
typedef struct {
    uint64_t rows;
    uint64_t bad_rows;
    uint64_t emitted;
} task_progress;

/* Bytes of a file; or, in file 0, rows of kept data or partitions of a join. Saved as it is. */
typedef struct {
    uint32_t file;
    uint16_t unfinished; /* only the rows up to `reached` are done, and `next` is 0 */
    uint16_t has_bad_rows;
    uint64_t first;
    uint64_t next;
    uint64_t lines;
    uint64_t from_row; /* where an earlier, unfinished span left off */
    task_progress reached;
} span;

/* Starts as zeros. */
typedef struct {
    span *spans;
    size_t count;
} ledger;

/* Extends the last span instead, if this one simply follows it. */
void ledger_add(ledger *done, span added);
void ledger_pack(const ledger *done, buffer *bytes);
void ledger_unpack(ledger *done, rf_text bytes); /* adds to it */
void ledger_free(ledger *done);

/* What follows needs a sorted ledger. */
void ledger_sort(ledger *done);

/* The spans of one file. */
ledger ledger_of_file(const ledger *done, uint32_t file);

/* Whether no part is there twice, and no unfinished span lacks those before it. */
bool ledger_is_sound(const ledger *done);

/* Where those of one file's spans that start before `end` reach, and their lines; UINT64_MAX if
 * they have a gap or an overlap. */
uint64_t ledger_reach(const ledger *file, uint64_t end, uint64_t *lines);

/* Of one file's spans, the first that ends after `place`, or nullptr. */
const span *ledger_from(const ledger *file, uint64_t place);

#endif
