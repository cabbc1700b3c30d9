/*
 * What a file format implements. A format finds the records of a chunk and puts their values in a
 * sink (input/sink.h), which knows the selection, converts, gathers evidence and drops bad rows.
 * Sampling and searching are ordinary reads into a sink that wants other columns.
 *
 * Messages leave out the file and the line.
 */
#ifndef INPUT_FORMAT_H
#define INPUT_FORMAT_H

#include "input/input.h"
#include "input/sink.h"

/* Shared by a reader and its formats. It outlives their states. */
typedef struct {
    const read_options *options;
    rf_record record;
    sink *sink;

    /* Kept up to date by the format. Before `start` they are {begin, begin, 0}, 0 and NO_LINE. */
    chunk_span span;      /* as reader_span, but `first` is set by `start` */
    uint64_t progress;    /* as reader_progress */
    uint64_t failed_line; /* of a failure that is not a bad row */
} format_context;

typedef struct {
    /* A state serves any number of files and chunks, one at a time, and reuses its buffers. */
    void *(*create)(format_context *context);
    void (*destroy)(void *state);

    /* Called in place of `open`, for every file of a run: it should read as little as it can. */
    bool (*traits)(void *state, const input_file *file, file_traits *traits);

    /* Leaves any earlier file. Chunks of the same file then follow with no further `open`. A format
     * whose files list their columns calls sink_column here. */
    bool (*open)(void *state, const input_file *file);

    /* Chunks come in any order, the last one perhaps unfinished. If no record starts in it, set
     * span.first to any offset at or past its end: there is no need to look for the next record. */
    bool (*start)(void *state, const chunk *part);

    /* Puts up to sink_capacity rows, bad ones included, in the sink, and counts them in `*rows`:
     * 0 only at the chunk's end. Text that was put must stay as it is until the next call. */
    bool (*read)(void *state, size_t *rows);

    /* Of a row of the last `read`, bad ones counted. Rows are mostly asked for in rising order. */
    uint64_t (*row_offset)(void *state, size_t row);
    uint64_t (*row_line)(void *state, size_t row); /* or NO_LINE */

    /* As input_survey and input_align, after `open`. Both are nullptr if `start` is never wrong. */
    bool (*survey)(void *state, const chunk *part, chunk_survey *survey);
    bool (*align)(void *state, chunk *parts, const chunk_survey *surveys, size_t count);
} format;

extern const format csv_format;
extern const format jsonl_format; /* one array of records too */
extern const format libsvm_format;
extern const format hdf5_format;

/* RF_RECORD_LINES and both kinds of block; with RF_RECORD_ROW, a table of one column, `line`. */
extern const format lines_format;
extern const format bytes_format; /* RF_RECORD_BYTES */
extern const format path_format;  /* RF_RECORD_FILE */

/* By the record, --format, the extension, and then the content. nullptr on failure. */
const format *format_detect(const input_file *file, const read_options *options, rf_record record);

#endif
