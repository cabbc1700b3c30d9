#include "run/mapper.h"

#include "comm/board.h"
#include "comm/comm.h"
#include "run/log.h"
#include "run/progress.h"
#include "run/signals.h"

#include <unistd.h>

void mapper_init(mapper *work, rf_task *task, const rf_stage *stage, const table_plan *plans,
                 size_t plan_count)
{
    *work = (mapper){.task = task, .stage = stage, .plans = plans};
    outlets_init(&work->lasting, plans, plan_count);
    outlets_init(&work->provisional, plans, plan_count);
    work->out = &work->lasting;
}

void mapper_free(mapper *work)
{
    outlets_free(&work->lasting);
    outlets_free(&work->provisional);
    segments_free(&work->saved);
    counters_free(&work->counted);
}

void mapper_begin_task(mapper *work, position first, bool provisional)
{
    work->out = provisional ? &work->provisional : &work->lasting;
    work->out->next = first;
    work->task->counting = &work->counted;
    work->failed_line = NO_LINE;
    work->mapped = false;
    work->rows_passed = 0;
}

static void call_map(void *argument)
{
    mapper *const work = argument;
    if (work->stage->map != nullptr)
        work->stage->map(work->task, work->batch);
    else
        rf_emit_batch(work->task, 0, work->batch);
}

static void call_end(void *argument)
{
    mapper *const work = argument;
    work->stage->end(work->task);
}

static void settle(void *work)
{
    outlets_settle(((mapper *)work)->out);
}

static bool call(mapper *work, callback_kind kind, void (*body)(void *))
{
    work->task->mapping = work;
    const bool returned = task_guard(work->task, kind, body, work);
    work->task->mapping = nullptr;
    return returned && !failed();
}

bool mapper_feed(mapper *work, const rf_batch *batch)
{
    work->batch = batch;
    work->mapped = true;
    return call(work, IN_MAP, call_map);
}

bool mapper_end_task(mapper *work)
{
    work->batch = nullptr;
    if (work->stage->end != nullptr && work->mapped && !call(work, IN_END, call_end))
        return false;
    counters_add_all(&work->out->counted, &work->counted);
    counters_free(&work->counted);
    return call(work, IN_REDUCER, settle); /* it may call a user's combiner */
}

void mapper_drop_task(mapper *work)
{
    work->abandoned = true;
    work->spoiled |= work->out == &work->lasting && mapper_has_emitted(work);
}

bool mapper_has_emitted(const mapper *work)
{
    bool emitted = work->out->next.ordinal > 0;
    for (size_t i = 0; i < work->out->count; i++)
        emitted |= work->out->tables[i].pending.rows > 0;
    return emitted;
}

uint64_t mapper_poll(void)
{
    if (stop_requested())
        board_lower_stop(STOP_REQUESTED);
    progress_update(board_done());
    return board_stop();
}

static void flush(void *work)
{
    outlets_flush(&((mapper *)work)->lasting);
    segments_save(&((mapper *)work)->saved, &((mapper *)work)->lasting);
}

bool mapper_save(mapper *work)
{
    log_phase(work->task->log, PHASE_SAVE);
    return task_guard(work->task, IN_REDUCER, flush, work) && !failed();
}

bool mapper_save_if_due(mapper *work)
{
    if (!segments_due(&work->saved))
        return true;
    const bool saved = mapper_save(work);
    log_phase(work->task->log, PHASE_MAP);
    return saved;
}

void mapper_follow_others(mapper *work, uint64_t total)
{
    enum { NAP_MICROSECONDS = 100 };
    if (comm_rank() != 0 || comm_size() == 1)
        return;
    log_phase(work->task->log, PHASE_WAIT);
    while (mapper_poll() == NO_STOP && board_done() < total)
        usleep(NAP_MICROSECONDS);
}

bool mapper_close(mapper *work)
{
    /* At once, before waiting for the others: after TERM there may be only a second. */
    const bool stopping = mapper_poll() == STOP_REQUESTED;
    if (stopping && !failed() && !work->spoiled)
        mapper_save(work);
    log_phase(work->task->log, PHASE_WAIT);
    board_close();
    const bool stopped = comm_max(stopping || stop_requested()) != 0;
    if (stopped && !stopping && !failed() && !work->spoiled)
        mapper_save(work);
    return stopped;
}
