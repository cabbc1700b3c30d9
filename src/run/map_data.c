#include "run/map_data.h"

#include "comm/board.h"
#include "comm/comm.h"
#include "reduce/join.h"
#include "run/data.h"
#include "run/log.h"
#include "run/progress.h"

/* Between two points at which the work can be saved. */
#define ROWS_A_TASK ((uint64_t)1 << 16)

static bool end_task(mapper *work, uint64_t first, uint64_t next)
{
    if (!mapper_end_task(work))
        return false;
    ledger_add(&work->out->done, (span){.first = first, .next = next});
    return mapper_save_if_due(work) && mapper_poll() == NO_STOP;
}

/* After each batch of a task that is not over. */
static bool keep_going(mapper *work)
{
    const uint64_t stop = mapper_poll();
    if (stop == NO_STOP || (stop == STOP_REQUESTED && mapper_has_emitted(work)))
        return true;
    mapper_drop_task(work);
    return false;
}

typedef struct {
    mapper *work;
    const ledger *done;
    rf_column *slice;
    uint64_t row;        /* the next, in the whole table */
    uint64_t task_start; /* equal to `row` between tasks */
} share_walk;

static bool end_rows(share_walk *walk)
{
    const uint64_t first = walk->task_start;
    walk->task_start = walk->row;
    return first == walk->row || end_task(walk->work, first, walk->row);
}

static bool map_batch(share_walk *walk, const rf_batch *batch)
{
    mapper *const work = walk->work;
    const uint64_t first = walk->row;
    const uint64_t end = first + batch->rows;
    while (walk->row < end) {
        const span *const saved = ledger_from(walk->done, walk->row);
        if (saved != nullptr && saved->first <= walk->row) {
            if (!end_rows(walk))
                return false;
            walk->task_start = walk->row = MIN(end, saved->next);
            continue;
        }
        const uint64_t until = saved != nullptr ? MIN(end, saved->first) : end;
        const rf_batch slice =
            batch_slice(batch, walk->row - first, until - walk->row, walk->slice);
        if (walk->task_start == walk->row)
            mapper_begin_task(work, (position){.offset = walk->row}, false);
        work->first_row = walk->row;
        walk->row = until;
        if (!mapper_feed(work, &slice))
            return false;
    }
    board_add_done(batch->rows);
    return work->stage->end == nullptr && walk->row - walk->task_start >= ROWS_A_TASK
               ? end_rows(walk)
               : keep_going(work);
}

static void map_share(mapper *work, const ledger *done)
{
    rf_data *const data = work->stage->data;
    share_walk walk = {work, done, xcalloc(data->schema.count, sizeof(rf_column)), data->first_row,
                       data->first_row};
    share_cursor cursor;
    share_open(&cursor, &data->rows, data->schema, nullptr);
    const rf_batch *batch = nullptr;
    while ((batch = share_next(&cursor)) != nullptr && map_batch(&walk, batch))
        continue;
    if (batch == nullptr && !failed())
        end_rows(&walk);
    share_close(&cursor);
    free(walk.slice);
}

static bool map_partition(mapper *work, join *joined, uint64_t number)
{
    mapper_begin_task(work, (position){.offset = number}, false);
    work->first_row = number << 38; /* rising, with room for any partition's rows */
    for (const rf_batch *batch = nullptr; (batch = join_next_rows(joined)) != nullptr;
         work->first_row += batch->rows)
        if (!mapper_feed(work, batch) || !keep_going(work))
            return false;
    board_add_done(work->stage->data->total_rows / join_partition_count(joined));
    return !failed() && end_task(work, number, number + 1);
}

static void map_join(mapper *work, join *joined, const ledger *done)
{
    for (uint64_t number = 0; join_next_partition(joined, &number);) {
        const span *const saved = ledger_from(done, number);
        if ((saved == nullptr || saved->first > number) && !map_partition(work, joined, number))
            return;
    }
}

static join_side side_of(rf_data *data)
{
    return (join_side){data->schema, &data->rows, data->first_row, data->total_rows,
                       data->total_bytes};
}

map_outcome map_data(mapper *work, const char *name, const ledger *done)
{
    const rf_stage *const stage = work->stage;
    join *joined = nullptr;
    progress_stage(name, stage->data->total_rows, false);
    if (stage->join != nullptr) {
        const join_side left = side_of(stage->data);
        const join_side right = side_of(stage->join->right);
        log_phase(work->task->log, PHASE_EXCHANGE);
        progress_activity("partitioning");
        joined = join_create(&left, &right, stage->join->key_count, stage->join->keep_unmatched);
    }
    board_open();
    log_phase(work->task->log, PHASE_MAP);
    if (joined != nullptr)
        map_join(work, joined, done);
    else
        map_share(work, done);
    join_destroy(joined);
    if (failed())
        board_lower_stop(STOP_REQUESTED + 1);
    const bool stopped = mapper_close(work);
    return !comm_agree() ? MAP_FAILED : stopped ? MAP_STOPPED : MAP_DONE;
}
