/*
 * Reads bytes as a run would, in chunks of one size, and writes down all that it gives. Every chunk
 * size must give the same transcript: the unit tests and the fuzzers hold the formats to that.
 *
 * A transcript has a line for each row, "LINE: CELL|CELL", and then one for each bad row,
 * "LINE! CAUSE". A failure replaces it all, with "failed: MESSAGE".
 */
#ifndef TESTS_FORMATS_H
#define TESTS_FORMATS_H

#include "base/columns.h"
#include "base/error.h"
#include "base/wholefile.h"
#include "input/input.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    read_options options;
    rf_record record;
    column_request columns[4]; /* none for all */
    bool aligned;              /* survey the chunks even if the format need not */
    bool leave_tail;
} reading_setup;

typedef struct {
    const reading_setup *setup;
    input *source;
    buffer rows;
    buffer bad_rows;
    uint64_t lines; /* of the chunks before */
} transcript;

static inline void write_cell(buffer *out, rf_value value)
{
    if (value.type == RF_TEXT && !rf_missing(value.text))
        buffer_put(out, value.text.data, value.text.size);
    else if (value.type == RF_REAL && !rf_missing(value.real))
        buffer_printf(out, "%.15g", value.real);
    else if ((value.type == RF_INT || value.type == RF_TIME) && !rf_missing(value.integer))
        buffer_printf(out, "%" PRId64, value.integer);
    else if (value.type != RF_VECTOR && value.type != RF_SPARSE)
        buffer_printf(out, "~");
    for (size_t i = 0; value.type == RF_VECTOR && i < value.vector.size; i++)
        buffer_printf(out, "<%g>", value.vector.values[i]);
    for (size_t i = 0; value.type == RF_SPARSE && i < value.sparse.size; i++)
        buffer_printf(out, "<%u %g>", value.sparse.indexes[i], value.sparse.values[i]);
}

/* Where blocks are cut is not defined, so they are only joined. */
static inline void write_batch(transcript *out, const reader *rows, const rf_batch *batch)
{
    const rf_record_kind kind = out->setup->record.kind;
    const bool blocks = kind == RF_RECORD_LINE_BLOCK || kind == RF_RECORD_WORD_BLOCK;
    for (size_t row = 0; row < batch->rows; row++) {
        const uint64_t line = reader_row_line(rows, row);
        if (!blocks)
            buffer_printf(&out->rows, "%" PRIu64 ": ",
                          line == NO_LINE ? reader_row_offset(rows, row) : out->lines + line + 1);
        for (size_t column = 0; column < batch->column_count; column++) {
            buffer_put(&out->rows, "|", column > 0);
            write_cell(&out->rows, column_value(&batch->columns[column], row));
        }
        buffer_put(&out->rows, "\n", !blocks);
    }
}

static inline void write_bad_row(void *context, uint64_t line, const char *cause)
{
    transcript *const out = context;
    buffer_printf(&out->bad_rows, "%" PRIu64 "! %s\n", line == NO_LINE ? 0 : out->lines + line + 1,
                  cause);
}

static inline read_status read_chunks(transcript *out, reader *rows, const chunk *parts,
                                      size_t count)
{
    uint64_t next = 0;
    for (size_t i = 0; i < count; i++) {
        rf_batch batch;
        read_status status;
        reader_start(rows, &parts[i]);
        while ((status = reader_next(rows, &batch)) == READ_BATCH)
            write_batch(out, rows, &batch);
        if (status == READ_FAILED && reader_failed_line(rows) != NO_LINE)
            error_prefix("line %" PRIu64, out->lines + reader_failed_line(rows) + 1);
        if (status != READ_END)
            return status;
        const chunk_span span = reader_span(rows);
        assert(span.first == span.next || span.first == next);
        next = span.first < span.next ? span.next : next;
        out->lines += span.lines;
    }
    assert(next == parts[count - 1].end || out->setup->leave_tail);
    if (out->setup->leave_tail)
        buffer_printf(&out->rows, "tail at %" PRIu64 "\n", next);
    return READ_END;
}

static inline chunk *cut_chunks(transcript *out, uint64_t size, uint64_t step, size_t *count)
{
    file_traits traits;
    if (!input_traits(out->source, 0, &traits))
        return nullptr;
    step = traits.splits ? step : size + 1;
    *count = size > 0 ? (size - 1) / step + 1 : 1;
    chunk *const parts = xcalloc(*count, sizeof *parts);
    chunk_survey *const surveys = xcalloc(*count, sizeof *surveys);
    const bool surveyed = traits.splits && (traits.needs_survey || out->setup->aligned);
    for (size_t i = 0; i < *count; i++) {
        parts[i] = (chunk){i * step, MIN((i + 1) * step, size), 0, i == 0, out->setup->leave_tail};
        if (surveyed && !failed())
            input_survey(out->source, &parts[i], &surveys[i]);
    }
    if (surveyed && !failed())
        input_align(out->source, parts, surveys, *count);
    free(surveys);
    return parts;
}

static inline read_status read_once(transcript *out, const chunk *parts, size_t count)
{
    size_t wanted = 1;
    while (out->setup->columns[wanted].name != nullptr)
        wanted++;
    selection *const columns = input_select(out->source, out->setup->columns, wanted);
    if (columns == nullptr)
        return READ_FAILED;
    out->rows.size = out->bad_rows.size = out->lines = 0;
    const rf_schema schema = selection_schema(columns);
    for (size_t i = 0; out->setup->record.kind == RF_RECORD_ROW && i < schema.count; i++)
        buffer_printf(&out->rows, "%s %s%s", schema.fields[i].name,
                      type_name(schema.fields[i].type), i + 1 < schema.count ? "|" : "\n");
    reader *const rows = reader_create(out->source, columns, write_bad_row, out);
    const read_status status = read_chunks(out, rows, parts, count);
    buffer findings = {};
    reader_findings(rows, &findings);
    if (status == READ_MISFIT)
        input_learn(out->source, findings.data, findings.size);
    buffer_free(&findings);
    reader_destroy(rows);
    selection_destroy(columns);
    return status;
}

/* The caller frees the transcript. */
static inline buffer transcribe(rf_text bytes, const reading_setup *setup, uint64_t chunk_size)
{
    const int descriptor = memory_file("input", bytes.data, bytes.size);
    input_file file = {.path = xasprintf("/proc/self/fd/%d", descriptor), .size = bytes.size};
    const file_list files = {.files = &file, .count = 1};
    transcript out = {setup, input_create(&files, &setup->options, setup->record), {}, {}, 0};
    buffer findings = {};
    size_t count = 0;
    chunk *parts = nullptr;
    error_clear();
    if (input_sample(out.source, &findings) &&
        input_learn(out.source, findings.data, findings.size))
        parts = cut_chunks(&out, bytes.size, chunk_size, &count);
    while (!failed() && read_once(&out, parts, count) == READ_MISFIT)
        continue;
    buffer_put(&out.rows, out.bad_rows.data, out.bad_rows.size);
    if (failed()) {
        const bool names_file = strncmp(error_message(), file.path, strlen(file.path)) == 0;
        out.rows.size = 0;
        buffer_printf(&out.rows, "failed: %s",
                      error_message() + (names_file ? strlen(file.path) + strlen(", ") : 0));
    }
    buffer_string(&out.rows);
    buffer_free(&out.bad_rows);
    buffer_free(&findings);
    input_destroy(out.source);
    free(parts);
    free(file.path);
    close(descriptor);
    return out.rows;
}

/* Stops the process unless chunks, read with no vector scanner of ours, give what the whole file
 * does. */
static inline void require_same_in_chunks(rf_text bytes, const reading_setup *setup, uint64_t size)
{
    buffer whole = transcribe(bytes, setup, bytes.size + 1);
    setenv("RANKFOLD_SCANNER", "portable", true);
    buffer split = transcribe(bytes, setup, size);
    unsetenv("RANKFOLD_SCANNER");
    if (whole.size != split.size || memcmp(whole.data, split.data, whole.size) != 0) {
        fprintf(stderr, "whole:\n%s\nin chunks of %" PRIu64 ":\n%s\n", whole.data, size,
                split.data);
        abort();
    }
    buffer_free(&whole);
    buffer_free(&split);
}

/* The first two bytes of a fuzzer's input choose how the rest is read. */
static inline void fuzz_format(const uint8_t *data, size_t size, reading_setup setup)
{
    if (size < 2)
        return;
    setup.options.skip_bad_rows = data[0] & 1;
    setup.aligned = data[0] & 2;
    setup.leave_tail = (data[0] & 12) == 12;
    setup.options.has_skip = (data[0] & 48) == 48;
    setup.options.skip = 2;
    require_same_in_chunks((rf_text){(const char *)data + 2, size - 2}, &setup, 1 + data[1] % 32);
}

#endif
