/* Drives a file's format and the sink, a batch at a time. */
#include "input/reader.h"

#include "base/error.h"
#include "input/batching.h"
#include "input/format.h"

/* After a misfit or a new column it reads on this far, so one fresh start covers those near by. */
enum { BATCHES_AFTER_MISFIT = 32, MANY_NEW_COLUMNS = 64, FORMAT_COUNT = 8 };

typedef struct {
    const format *methods;
    void *state;
} format_state;

struct reader {
    input *source;
    bad_row_handler *on_bad_row;
    void *handler_context;
    format_context context;

    format_state states[FORMAT_COUNT];
    format_state open; /* of the open file, or zeros */
    uint32_t file;

    chunk part;
    bool started;
    bool dropped_rows; /* so `kept` holds the last batch's rows */
    uint16_t kept[BATCH_ROWS];
};

reader *reader_create(input *source, const selection *columns, bad_row_handler *on_bad_row,
                      void *context)
{
    reader *const rows = xcalloc(1, sizeof *rows);
    rows->source = source;
    rows->on_bad_row = on_bad_row;
    rows->handler_context = context;
    rows->context = (format_context){.options = source->options,
                                     .record = source->record,
                                     .sink = sink_create(columns, source->options),
                                     .failed_line = NO_LINE};
    return rows;
}

void reader_destroy(reader *rows)
{
    if (rows == nullptr)
        return;
    for (size_t i = 0; rows->states[i].methods != nullptr; i++)
        rows->states[i].methods->destroy(rows->states[i].state);
    sink_destroy(rows->context.sink);
    free(rows);
}

static const format_state *state_for(reader *rows, uint32_t file)
{
    const input *const source = rows->source;
    const format *const methods =
        format_detect(&source->files->files[file], source->options, source->record);
    if (methods == nullptr)
        return nullptr;
    format_state *found = rows->states;
    while (found->methods != nullptr && found->methods != methods)
        found++;
    if (found->methods == nullptr)
        *found = (format_state){methods, methods->create(&rows->context)};
    return found;
}

static bool open_file(reader *rows, uint32_t file)
{
    if (rows->open.methods != nullptr && rows->file == file)
        return true;
    rows->open = (format_state){};
    rows->context.sink->file = rows->file = file;
    const format_state *const found = state_for(rows, file);
    if (found == nullptr || !found->methods->open(found->state, &rows->source->files->files[file]))
        return false;
    rows->open = *found;
    return true;
}

void reader_start(reader *rows, const chunk *part)
{
    rows->part = *part;
    rows->started = false;
    rows->context.span = (chunk_span){part->begin, part->begin, 0};
    rows->context.progress = 0;
    rows->context.failed_line = NO_LINE;
}

static bool begin_chunk(reader *rows)
{
    rows->started = open_file(rows, rows->part.file) &&
                    rows->open.methods->start(rows->open.state, &rows->part);
    return rows->started;
}

bool reader_look(reader *rows, size_t *count)
{
    *count = 0;
    sink_begin(rows->context.sink);
    if ((rows->started || begin_chunk(rows)) && rows->open.methods->read(rows->open.state, count))
        return true;
    rows->open = (format_state){}; /* in no known state */
    rows->started = false;
    return false;
}

bool reader_lists_columns(reader *rows, bool *listed)
{
    if (!open_file(rows, rows->part.file))
        return false;
    *listed = rows->open.methods != &jsonl_format && rows->open.methods != &libsvm_format;
    return true;
}

bool reader_found_column(const reader *rows)
{
    return rows->context.sink->misfit;
}

/* Ids used as keys bring new columns for ever: those are followed past the chunk, to the limit. */
static read_status look_past_misfit(reader *rows, size_t count)
{
    const sink *const to = rows->context.sink;
    const uint64_t first = rows->context.span.first;
    const uint64_t size = rows->source->files->files[rows->file].size;
    const size_t selected = to->columns->count;
    for (size_t quiet = 0; quiet < BATCHES_AFTER_MISFIT && count > 0;) {
        const size_t known = sink_slot_count(to);
        if (!reader_look(rows, &count)) {
            error_clear(); /* it will be met again */
            break;
        }
        const uint64_t next = rows->context.span.next;
        if (count == 0 && known > selected + MANY_NEW_COLUMNS && rows->part.end < size &&
            next < size) {
            reader_start(rows, &(chunk){next, size, rows->file, true, rows->part.leave_tail});
            count = 1;
        }
        quiet = sink_slot_count(to) > known ? 0 : quiet + 1;
    }
    rows->context.span.first = first;
    return READ_MISFIT;
}

static bool report_bad_rows(reader *rows, size_t count)
{
    const sink *const to = rows->context.sink;
    for (size_t row = 0; to->bad_count > 0 && row < count; row++) {
        if (to->causes[row] == nullptr)
            continue;
        const uint64_t line = rows->open.methods->row_line(rows->open.state, row);
        const bool unsure = to->causes[row] == to->unsure_cause;
        if (unsure || !to->skips_bad_rows) {
            rows->context.failed_line = line;
            const bool droppable = !unsure && !strstr(to->causes[row], "--encoding");
            return fail("%s%s", to->causes[row],
                        droppable ? "; --bad-rows skip drops such rows" : "");
        }
        if (rows->on_bad_row != nullptr)
            rows->on_bad_row(rows->handler_context, line, to->causes[row]);
    }
    return true;
}

read_status reader_next(reader *rows, rf_batch *batch)
{
    sink *const to = rows->context.sink;
    for (;;) {
        size_t count = 0;
        if (!reader_look(rows, &count))
            return READ_FAILED;
        if (to->misfit && !to->columns->refuses_unsure)
            return look_past_misfit(rows, count);
        if (count == 0)
            return READ_END;
        if (!report_bad_rows(rows, count))
            return READ_FAILED;
        rows->dropped_rows = to->bad_count > 0;
        *batch = sink_finish(to, count, rows->kept);
        if (batch->rows > 0)
            return READ_BATCH;
    }
}

chunk_span reader_span(const reader *rows)
{
    return rows->context.span;
}

uint64_t reader_row_offset(const reader *rows, size_t row)
{
    return rows->open.methods->row_offset(rows->open.state,
                                          rows->dropped_rows ? rows->kept[row] : row);
}

uint64_t reader_row_line(const reader *rows, size_t row)
{
    return rows->open.methods->row_line(rows->open.state,
                                        rows->dropped_rows ? rows->kept[row] : row);
}

uint64_t reader_failed_line(const reader *rows)
{
    return rows->context.failed_line;
}

uint64_t reader_progress(const reader *rows)
{
    return rows->context.progress;
}

void reader_findings(const reader *rows, buffer *findings)
{
    sink_findings(rows->context.sink, findings);
}

/* ---- Chunks ---- */

bool reader_traits(reader *rows, uint32_t file, file_traits *traits)
{
    rows->open = (format_state){};
    *traits = (file_traits){};
    const format_state *const found = state_for(rows, file);
    return found != nullptr &&
           found->methods->traits(found->state, &rows->source->files->files[file], traits);
}

/* A format whose guess is never wrong is surveyed by asking where its chunk's first record is. */
bool reader_survey(reader *rows, const chunk *part, chunk_survey *survey)
{
    *survey = (chunk_survey){};
    reader_start(rows, part);
    if (!open_file(rows, part->file))
        return false;
    if (rows->open.methods->survey != nullptr)
        return rows->open.methods->survey(rows->open.state, part, survey);
    if (!begin_chunk(rows))
        return false;
    survey->opaque[0] = rows->context.span.first;
    return true;
}

bool reader_align(reader *rows, chunk *parts, const chunk_survey *surveys, size_t count)
{
    if (count < 2)
        return true;
    if (!open_file(rows, parts[0].file))
        return false;
    if (rows->open.methods->align != nullptr)
        return rows->open.methods->align(rows->open.state, parts, surveys, count);
    for (size_t i = count - 1; i > 0; i--) {
        const uint64_t next = i + 1 < count ? parts[i + 1].begin : parts[i].end;
        parts[i].begin = surveys[i].opaque[0] < parts[i].end ? surveys[i].opaque[0] : next;
        parts[i].end = next;
        parts[i].exact = true;
    }
    parts[0].end = parts[1].begin;
    return true;
}
