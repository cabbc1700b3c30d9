/* Reads files in memory as a run would, and writes down all that comes out. */
#ifndef TESTS_READING_H
#define TESTS_READING_H

#include "base/columns.h"
#include "base/error.h"
#include "base/print.h"
#include "input/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_TRIAL_FILES = 4 };

typedef struct {
    read_options options;
    const column_request *requests; /* nullptr for every column */
    size_t request_count;
    bool show_lines;

    input_file files[MOST_TRIAL_FILES];
    int descriptors[MOST_TRIAL_FILES];
    file_list list;
    input *source;
    selection *columns;
    reader *rows;

    uint64_t lines_before;
    size_t wrong_guesses;
    buffer dump; /* "a:int|b:text\n1|x\n", with _ for missing and "!LINE cause" for a bad row */
} trial;

static inline void trial_add_file(trial *run, const char *data, size_t size)
{
    const int descriptor = run->descriptors[run->list.count] = memfd_create("trial", 0);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size)
        abort();
    run->files[run->list.count++] =
        (input_file){.path = xasprintf("/proc/self/fd/%d", descriptor), .size = size};
    run->list.files = run->files;
}

static inline void trial_free(trial *run)
{
    reader_destroy(run->rows);
    selection_destroy(run->columns);
    input_destroy(run->source);
    for (size_t i = 0; i < run->list.count; i++) {
        close(run->descriptors[i]);
        free(run->files[i].path);
    }
    buffer_free(&run->dump);
    error_clear();
}

static inline void dump_bad_row(void *context, uint64_t line, const char *cause)
{
    trial *const run = context;
    buffer_printf(&run->dump, "!%" PRIu64 " %s\n", run->lines_before + line + 1, cause);
}

static inline void dump_value(buffer *dump, rf_value value)
{
    char *const text = buffer_reserve(dump, RF_PRINT_SIZE);
    if (value.type == RF_TEXT && !rf_missing(value.text))
        buffer_put(dump, value.text.data, value.text.size);
    else if (value.type == RF_REAL && !rf_missing(value.real))
        dump->size += print_real(value.real, text);
    else if ((value.type == RF_INT || value.type == RF_TIME) && !rf_missing(value.integer))
        dump->size += (value.type == RF_INT ? print_int : print_time)(value.integer, text);
    else
        buffer_put(dump, "_", 1);
}

static inline void dump_batch(trial *run, const rf_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        if (run->show_lines)
            buffer_printf(&run->dump, "%" PRIu64 "@%" PRIu64 " ",
                          run->lines_before + reader_row_line(run->rows, row) + 1,
                          reader_row_offset(run->rows, row));
        for (size_t i = 0; i < batch->column_count; i++) {
            dump_value(&run->dump, column_value(&batch->columns[i], row));
            buffer_put(&run->dump, i + 1 < batch->column_count ? "|" : "\n", 1);
        }
    }
}

static inline bool trial_learn(trial *run, buffer *findings)
{
    const bool ok = input_learn(run->source, findings->data, findings->size);
    buffer_free(findings);
    return ok;
}

static inline bool trial_select(trial *run)
{
    static const column_request everything = {};
    reader_destroy(run->rows);
    selection_destroy(run->columns);
    run->columns = run->requests != nullptr
                       ? input_select(run->source, run->requests, run->request_count)
                       : input_select(run->source, &everything, 1);
    run->rows = run->columns != nullptr
                    ? reader_create(run->source, run->columns, dump_bad_row, run)
                    : nullptr;
    return run->rows != nullptr;
}

static inline bool trial_begin(trial *run)
{
    buffer findings = {};
    run->source = input_create(&run->list, &run->options, (rf_record){});
    bool ok = input_sample(run->source, &findings);
    ok = trial_learn(run, &findings) && ok;
    for (size_t i = 0; ok && i < run->request_count; i++) {
        if (run->requests[i].name == nullptr ||
            input_has_column(run->source, run->requests[i].name))
            continue;
        ok = input_search(run->source, run->requests[i].name, &findings);
        ok = trial_learn(run, &findings) && ok;
    }
    return ok && trial_select(run);
}

/* READ_BATCH stands for chunks that do not tile the file. */
static inline read_status trial_read_chunks(trial *run, const chunk *parts, size_t count)
{
    uint64_t position = 0;
    run->lines_before = 0;
    for (size_t i = 0; i < count; i++) {
        rf_batch batch;
        read_status status = READ_BATCH;
        reader_start(run->rows, &parts[i]);
        while ((status = reader_next(run->rows, &batch)) == READ_BATCH)
            dump_batch(run, &batch);
        const chunk_span span = reader_span(run->rows);
        if (status == READ_END && span.first == span.next)
            continue;
        if (span.first != position)
            return READ_BATCH;
        if (status == READ_FAILED && reader_failed_line(run->rows) != NO_LINE)
            error_prefix("line %" PRIu64, run->lines_before + reader_failed_line(run->rows) + 1);
        if (status != READ_END)
            return status;
        position = span.next;
        run->lines_before += span.lines;
    }
    return position == run->files[parts[0].file].size ? READ_END : READ_BATCH;
}

static inline read_status trial_read_exactly(trial *run, chunk *parts, size_t count)
{
    chunk_survey *const surveys = xcalloc(count, sizeof *surveys);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = input_survey(run->source, &parts[i], &surveys[i]);
    ok = ok && input_align(run->source, parts, surveys, count);
    free(surveys);
    return ok ? trial_read_chunks(run, parts, count) : READ_FAILED;
}

/* In a first chunk of `first` bytes and others of `step`. */
static inline read_status trial_read_file(trial *run, uint32_t file, uint64_t first, uint64_t step)
{
    const uint64_t size = run->files[file].size;
    file_traits traits = {};
    if (!input_traits(run->source, file, &traits))
        return READ_FAILED;
    chunk *parts = nullptr;
    size_t count = 0;
    uint64_t begin = 0;
    do {
        const uint64_t end =
            traits.splits ? begin + MIN(count == 0 ? first : step, size - begin) : size;
        *ARRAY_PUSH(parts, count) = (chunk){begin, end, file, begin == 0, false};
        begin = end;
    } while (begin < size);

    const size_t mark = run->dump.size;
    read_status status = trial_read_chunks(run, parts, count);
    if (status == READ_BATCH) {
        error_clear();
        run->wrong_guesses++;
        run->dump.size = mark;
        trial_select(run); /* what a wrong guess showed is not evidence */
        status = trial_read_exactly(run, parts, count);
    }
    free(parts);
    if (status == READ_BATCH)
        abort(); /* exact chunks always tile */
    return status;
}

static inline uint64_t trial_knowledge(const trial *run)
{
    buffer findings = {};
    input_knowledge(run->source, &findings);
    const uint64_t hash = XXH3_64bits(findings.data, findings.size);
    buffer_free(&findings);
    return hash;
}

/* The dump, or "error: " and the message. */
static inline const char *trial_read(trial *run, uint64_t first, uint64_t step)
{
    read_status status = run->source != nullptr || trial_begin(run) ? READ_MISFIT : READ_FAILED;
    while (status == READ_MISFIT) {
        const rf_schema schema = selection_schema(run->columns);
        run->dump.size = 0;
        for (size_t i = 0; i < schema.count; i++)
            buffer_printf(&run->dump, "%s:%s%c", schema.fields[i].name,
                          type_name(schema.fields[i].type), i + 1 < schema.count ? '|' : '\n');
        status = READ_END;
        for (uint32_t file = 0; status == READ_END && file < run->list.count; file++)
            status = trial_read_file(run, file, first, step);
        if (status == READ_FAILED)
            break;
        buffer findings = {};
        const uint64_t before = selection_fingerprint(run->columns);
        const uint64_t known = trial_knowledge(run);
        reader_findings(run->rows, &findings);
        if (!trial_learn(run, &findings) || !trial_select(run))
            break;
        if (selection_fingerprint(run->columns) != before)
            status = READ_MISFIT;
        else if (status == READ_MISFIT && trial_knowledge(run) == known)
            abort(); /* a misfit always teaches something */
    }
    if (failed() || !input_confirm(run->source, run->columns)) {
        run->dump.size = 0;
        buffer_printf(&run->dump, "error: %s", error_message());
        error_clear();
    }
    return buffer_string(&run->dump);
}

#endif
