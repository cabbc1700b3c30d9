/*
 * Files to chunks to column batches. Nothing here communicates: ranks stay in step by exchanging
 * findings and surveys, which are plain bytes.
 *
 * The read plan (which columns exist, their types, how numbers and dates are spelled) is a function
 * of the findings learned so far. Findings only add up: learning is commutative, associative and
 * idempotent, and they name columns by name, never by file, so they outlive a file list. What is
 * particular to a file (format, delimiter, header) depends on that file alone, and a reader works
 * it out on opening it.
 */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "base/buffer.h"
#include "input/files.h"
#include "input/options.h"

/* ---- The plan ---- */

typedef struct input input;

/* Reads nothing. `files` and `options` must outlive it. */
input *input_create(const file_list *files, const read_options *options, rf_record record);
void input_destroy(input *source);

/* Appends findings from the first rows of the first few files. */
bool input_sample(input *source, buffer *findings);

/* Whether the plan has a column of this name, in any letter case. */
bool input_has_column(const input *source, const char *name);

/* Looks through all the files for a column that the sample lacked, and appends any findings. */
bool input_search(input *source, const char *name, buffer *findings);

/* Takes in any concatenation of findings. They are stored in checkpoints, and carry a version. */
bool input_learn(input *source, const char *findings, size_t size);

/* Appends all that has been learned, as findings. */
void input_knowledge(const input *source, buffer *findings);

typedef struct {
    const char *name; /* nullptr for every column */
    rf_type type;     /* 0 to infer. A declared type never widens: its misfits are bad rows */
    uint32_t width;
    bool number; /* infer, but only between int and real */
} column_request;

/* Requested columns, resolved under the plan as it stood. */
typedef struct selection selection;

/* Fails on an unknown column, naming the nearest. Records other than rows ignore `requests`. An
 * input with no header and no rows has whatever column is asked for. */
selection *input_select(input *source, const column_request *requests, size_t count);
void selection_destroy(selection *columns);
rf_schema selection_schema(const selection *columns);

/* Equal for two selections that read any cell alike. One that changes after learning means that
 * what was read under it must be read again. */
uint64_t selection_fingerprint(const selection *columns);

/* Once all of the input's findings are learned: fails if a selected column is still ambiguous. */
bool input_confirm(const input *source, const selection *columns);

/* ---- Chunks ---- */

/*
 * A chunk owns the records whose first byte is in [begin, end), and a file's first chunk also owns
 * its header. Every byte belongs to some record: a blank line is one that gives no row. Formats
 * that are not laid out by record, such as HDF5, map byte ranges to rows in proportion.
 */
typedef struct {
    uint64_t begin;
    uint64_t end;
    uint32_t file;
    bool exact;      /* `begin` is known to start a record; otherwise the reader guesses */
    bool leave_tail; /* stop before a last record that has no line end yet */
} chunk;

typedef struct {
    bool splits;       /* else it is only read as one chunk, from 0 to its size */
    bool appends;      /* bytes added at its end are more records */
    bool needs_survey; /* its records' starts cannot be guessed */
} file_traits;

bool input_traits(input *source, uint32_t file, file_traits *traits);

/* What a chunk's bytes do to a parser, from each state that it might be in at `begin`. */
typedef struct {
    uint64_t opaque[8];
} chunk_survey;

bool input_survey(input *source, const chunk *part, chunk_survey *survey);

/*
 * Makes consecutive chunks of one file exact, given their surveys. The first is exact already.
 * Moves each other `begin` up to a record's start and each `end` to the next `begin`, which may
 * leave a chunk empty.
 */
bool input_align(input *source, chunk *parts, const chunk_survey *surveys, size_t count);

/* ---- Reading ---- */

typedef struct reader reader;

/* Lines are counted from 0 at the chunk's first record: the caller knows what came before. */
#define NO_LINE UINT64_MAX

/* Told of each row that --bad-rows skip drops. */
typedef void bad_row_handler(void *context, uint64_t line, const char *cause);

reader *reader_create(input *source, const selection *columns, bad_row_handler *on_bad_row,
                      void *context);
void reader_destroy(reader *rows);

/* Cheap for a chunk in which no record starts, and for one that follows the last. */
void reader_start(reader *rows, const chunk *part);

typedef enum {
    READ_BATCH,  /* at least one row, with padded text, until the next call */
    READ_END,    /* of the chunk */
    READ_MISFIT, /* the data contradicts the selection: learn the findings, select and start again,
                  * even if the selection comes out the same */
    READ_FAILED  /* the message leaves out the file and line, which the caller puts in front */
} read_status;

read_status reader_next(reader *rows, rf_batch *batch);

/*
 * The bytes of the chunk's records. The chunks of a file were read rightly if and only if their
 * spans tile it. `first` holds after any reader_next; the rest after READ_END. A chunk with no
 * record has first == next, and one of a file that does not split has all of its bytes.
 */
typedef struct {
    uint64_t first;
    uint64_t next;
    uint64_t lines;
} chunk_span;

chunk_span reader_span(const reader *rows);

/* Of a row of the last batch: see rf_offset. Need not be fast. */
uint64_t reader_row_offset(const reader *rows, size_t row);
uint64_t reader_row_line(const reader *rows, size_t row); /* or NO_LINE */

uint64_t reader_failed_line(const reader *rows); /* or NO_LINE */

/* How many of the chunk's bytes, as they are on disk, have been consumed. */
uint64_t reader_progress(const reader *rows);

/* Appends what all the chunks so far have shown. */
void reader_findings(const reader *rows, buffer *findings);

#endif
