#include "run/map_files.h"

#include "base/clock.h"
#include "comm/board.h"
#include "run/log.h"
#include "store/share.h"

#include <inttypes.h>

/* After a failure, how long an earlier file may go on, in case it holds an earlier one. */
#define GRACE_SECONDS 2.0

static const input_file *file_of(const file_mapper *reading)
{
    return &reading->source->files.files[reading->part.file];
}

static bool is_whole_file(const file_mapper *reading)
{
    return reading->part.begin == 0 && reading->part.end == file_of(reading)->size;
}

static void note_bad_row(void *context, uint64_t line, const char *cause)
{
    file_mapper *const reading = context;
    if (reading->reached.bad_rows++ < reading->resumed.bad_rows)
        return;
    outlets *const out = reading->work->out;
    const size_t table = reading->work->table_count;
    const int64_t number = line == NO_LINE ? RF_MISSING_INT : (int64_t)line;
    const rf_value row[] = {rf_string_(file_of(reading)->path),
                            rf_int_((int64_t)reading->part.begin), rf_int_(number),
                            rf_string_(cause)};
    builder_add_row(&out->tables[table].pending, row);
    if (builder_is_full(&out->tables[table].pending))
        outlets_settle_table(out, table);
    reading->rows_skipped++;
}

static void report_progress(file_mapper *reading, uint64_t bytes)
{
    bytes = MIN(bytes, reading->part.end - reading->part.begin);
    if (bytes > reading->reported)
        board_add_done(bytes - reading->reported);
    reading->reported = MAX(bytes, reading->reported);
}

/* Enters what the task has done since it started, or was last entered, in the ledger. */
static void enter_span(file_mapper *reading, span done)
{
    outlets *const out = reading->work->out;
    done.file = reading->part.file;
    done.has_bad_rows = reading->reached.bad_rows > 0;
    done.from_row = reading->from_row;
    done.reached =
        (task_progress){reading->reached.rows, reading->reached.bad_rows, out->next.ordinal};
    if (done.first == done.next && reading->part.begin > 0)
        return;
    ledger_add(&out->done, done);
    const rf_record_kind kind = reading->source->source.record.kind;
    if (kind != RF_RECORD_LINE_BLOCK && kind != RF_RECORD_WORD_BLOCK)
        counters_add(&out->counted, ROWS_READ, reading->rows_read);
    counters_add(&out->counted, ROWS_SKIPPED, reading->rows_skipped);
    counters_add(&out->counted, BYTES_READ, (int64_t)(done.next - done.first));
    reading->rows_read = reading->rows_skipped = 0;
    reading->from_row = reading->reached.rows;
}

/* A file that cannot be split may take hours, so it can be saved at any batch. Other files may
 * grow, and their last block of lines with them, so a count of their rows would not mark a place.
 */
static bool can_pause(const file_mapper *reading)
{
    const mapper *const work = reading->work;
    return reading->too_long && work->stage->end == nullptr && work->out == &work->lasting &&
           reading->reached.rows > reading->from_row;
}

static bool pause_task(file_mapper *reading)
{
    if (!mapper_end_task(reading->work))
        return false;
    enter_span(reading, (span){.unfinished = true});
    return true;
}

/* Earlier chunks of a file that was split must end: only they can confirm the failed
 * one's start. */
static bool must_give_way(file_mapper *reading, uint64_t stop)
{
    if (reading->number >= stop)
        return true;
    if (reading->stop_seen == 0)
        reading->stop_seen = clock_seconds();
    return is_whole_file(reading) && clock_seconds() - reading->stop_seen > GRACE_SECONDS;
}

/* After each batch. False if the task ends here. */
static bool keep_going(file_mapper *reading)
{
    mapper *const work = reading->work;
    const uint64_t stop = mapper_poll();
    if (stop == STOP_REQUESTED && can_pause(reading)) {
        work->abandoned = pause_task(reading);
        return false;
    }
    const bool waits_for_end = work->stage->end != nullptr && !mapper_has_emitted(work);
    if (stop == STOP_REQUESTED ? waits_for_end || reading->reached.rows <= reading->resumed.rows
                               : stop != NO_STOP && must_give_way(reading, stop)) {
        work->abandoned = true;
        work->spoiled |= stop != STOP_REQUESTED;
        return false;
    }
    return !can_pause(reading) || !segments_due(&work->saved) ||
           (pause_task(reading) && mapper_save_if_due(work));
}

/* Passes over the rows that an earlier run has mapped. */
static bool feed(file_mapper *reading, const rf_batch *batch)
{
    const uint64_t before = reading->reached.rows;
    reading->reached.rows += batch->rows;
    if (reading->reached.rows <= reading->resumed.rows)
        return true;
    const size_t passed = before < reading->resumed.rows ? reading->resumed.rows - before : 0;
    rf_batch rest = *batch;
    if (passed > 0)
        rest = batch_slice(batch, passed, batch->rows - passed,
                           rf_alloc(reading->work->task, batch->column_count * sizeof(rf_column)));
    reading->work->rows_passed = passed;
    reading->rows_read += (int64_t)rest.rows;
    return mapper_feed(reading->work, &rest);
}

static void note_trouble(file_mapper *reading, const reader *rows, read_status status)
{
    mapper *const work = reading->work;
    work->spoiled = true;
    reading->met =
        (trouble){.kind = work->task->crashed     ? TROUBLE_CRASHED
                          : status == READ_MISFIT ? TROUBLE_MISFIT
                                                  : TROUBLE_FAILED,
                  .in_tail = rows == reading->tails,
                  .number = reading->number,
                  .part = reading->part,
                  .first = reader_span(rows).first,
                  .line = status == READ_FAILED ? reader_failed_line(rows) : work->failed_line};
    board_lower_stop(reading->number + 1);
}

static void leave_out_tail(file_mapper *reading)
{
    buffer_printf(&reading->notes,
                  "The last %" PRIu64
                  " bytes of %s look half written, and are left for the next run: %s.\n",
                  reading->part.end - reading->part.begin, file_of(reading)->path, error_message());
    error_clear();
    enter_span(reading, (span){.first = reading->part.begin, .next = reading->part.end});
}

/* False if this rank is to take no more tasks. */
static bool map_chunk(file_mapper *reading, reader *rows)
{
    mapper *const work = reading->work;
    const bool is_tail = rows == reading->tails;
    reading->reached = (task_progress){};
    reading->from_row = reading->resumed.rows;
    reading->reported = is_tail ? UINT64_MAX : 0;
    work->file = file_of(reading)->path;
    work->rows = rows;
    mapper_begin_task(work,
                      (position){reading->part.file, reading->part.begin, reading->resumed.emitted},
                      is_tail);
    reader_start(rows, &reading->part);

    rf_batch batch;
    read_status status = READ_BATCH;
    while ((status = reader_next(rows, &batch)) == READ_BATCH && feed(reading, &batch) &&
           keep_going(reading))
        report_progress(reading, reader_progress(rows));
    if (status == READ_FAILED && is_tail && !work->mapped) {
        leave_out_tail(reading);
        return true;
    }
    if (status != READ_END || !mapper_end_task(work)) {
        if (!work->abandoned)
            note_trouble(reading, rows, status);
        return false;
    }
    const chunk_span read = reader_span(rows);
    enter_span(reading, (span){.first = read.first, .next = read.next, .lines = read.lines});
    report_progress(reading, UINT64_MAX);
    return true;
}

static bool map_tail(file_mapper *reading)
{
    const chunk_span read = reader_span(reading->rows);
    const uint64_t size = file_of(reading)->size;
    /* A chunk that ran to its end stopped at a record that starts at or after that. */
    if (!reading->part.leave_tail || read.next >= reading->part.end ||
        read.next < reading->part.begin)
        return true;
    reading->part =
        (chunk){.begin = read.next, .end = size, .file = reading->part.file, .exact = true};
    reading->resumed = (task_progress){};
    return map_chunk(reading, reading->tails);
}

static bool run_task(file_mapper *reading)
{
    rf_task *const task = reading->work->task;
    const stretch *const planned = chunks_find(&reading->plan, reading->number, &reading->part);
    reading->resumed = planned->resumed;
    reading->too_long = planned->too_long;
    const double started = clock_seconds();
    if (!map_chunk(reading, reading->rows))
        return false;
    log_chunk(task->log, file_of(reading)->path, reading->part.begin,
              reading->part.end - reading->part.begin, clock_seconds() - started);
    if (!map_tail(reading))
        return false;
    if (mapper_save_if_due(reading->work))
        return true;
    board_lower_stop(reading->number + 1);
    return false;
}

void map_chunks(file_mapper *reading)
{
    reading->rows = reader_create(reading->source->plan, reading->columns, note_bad_row, reading);
    if (reading->work->task->config->incremental)
        reading->tails =
            reader_create(reading->source->plan, reading->columns, note_bad_row, reading);
    reading->work->saved.rows = reading->rows;
    for (;;) {
        reading->number = board_take(reading->plan.tasks_at_once);
        for (uint64_t left = reading->plan.tasks_at_once; left > 0; left--, reading->number++)
            if (reading->number >= reading->plan.tasks || reading->number >= mapper_poll() ||
                !run_task(reading))
                return;
    }
}
