#include "run/checkpoint/journal.h"

#include "base/clock.h"
#include "base/digest.h"
#include "comm/comm.h"
#include "run/checkpoint/folder.h"
#include "run/log.h"
#include "run/signals.h"
#include "store/budget.h"

#define JOURNAL_FILES "journal-"

typedef enum { ROWS_NOT_SAVED, ROWS_IN_JOURNAL, ROWS_IN_FILES } rows_place;

typedef struct {
    uint64_t step;
    uint64_t map_state;
    rf_data **tables;
    size_t count;
    counters totals;
} waiting_step;

typedef struct {
    uint64_t step;
    saved_name file;
} saved_step;

struct journal {
    waiting_step *waiting;
    size_t waiting_count;
    double save_began, save_ended;

    /* On rank 0. A long iteration's files would not all fit in memory, so one is held at a time. */
    saved_step *saved;
    size_t saved_count;
    saved_name held_file;
    buffer held; /* each step's number, its description, and its rows in the journal */
};

static void hold_file(rf_task *task, journal *steps, const saved_name *file)
{
    if (strcmp(steps->held_file.text, file->text) == 0)
        return;
    steps->held_file = *file;
    const saved_status status = saved_read(task->saved, file->text, &steps->held, nullptr, 0);
    if (status != SAVED_READ)
        steps->held.size = 0;
    if (status == SAVED_DAMAGED) {
        checkpoint_report_damage(task->saved);
        saved_remove(task->saved, file->text);
    }
}

journal *journal_open(rf_task *task)
{
    journal *const steps = xcalloc(1, sizeof *steps);
    steps->save_began = steps->save_ended = clock_seconds();
    buffer names = {};
    if (comm_rank() == 0)
        saved_list(task->saved, JOURNAL_FILES, &names);
    for (size_t at = 0; at < names.size; at += sizeof(saved_name)) {
        hold_file(task, steps, (const saved_name *)(names.data + at));
        for (unpacker from = unpack(&steps->held); from.left > 0;) {
            *ARRAY_PUSH(steps->saved, steps->saved_count) =
                (saved_step){take_u64(&from), steps->held_file};
            take_sized(&from);
            take_sized(&from);
        }
    }
    buffer_free(&names);
    return steps;
}

void journal_drop_waiting(journal *steps)
{
    for (size_t i = 0; steps != nullptr && i < steps->waiting_count; i++) {
        free((void *)steps->waiting[i].tables);
        counters_free(&steps->waiting[i].totals);
    }
    if (steps != nullptr)
        steps->waiting_count = 0;
}

void journal_close(journal *steps)
{
    if (steps == nullptr)
        return;
    journal_drop_waiting(steps);
    free(steps->waiting);
    free(steps->saved);
    buffer_free(&steps->held);
    free(steps);
}

void journal_forget_and_restart(rf_task *task)
{
    if (comm_rank() == 0)
        saved_remove(task->saved, JOURNAL_FILES);
    task->journal->saved_count = 0;
    task_leave_driver(task, LEFT_TO_RESTART);
}

static saved_name share_name(uint64_t table, uint64_t rank)
{
    digest_number(&table, rank);
    return saved_prefix("rows", table);
}

/* Takes over whole shares of the ranks that saved them, in order. False if one is damaged. */
static bool load_shares(rf_task *task, rf_data *data, uint64_t table, uint64_t old_ranks)
{
    bool whole = true;
    buffer head = {};
    for (uint64_t old = 0; old < old_ranks && whole; old++) {
        if (old * (uint64_t)comm_size() / old_ranks != (uint64_t)comm_rank())
            continue;
        run_set set = {};
        whole = saved_read(task->saved, share_name(table, old).text, &head, &set, 1) == SAVED_READ;
        run_cursor cursor = {.records = set.runs, .consume = true};
        for (record item; whole && set.count > 0 && run_next(&cursor, &item);)
            share_add_packed(&data->rows, item.value);
        run_cursor_free(&cursor);
        run_set_free(&set);
    }
    buffer_free(&head);
    return comm_sum(!whole) == 0;
}

static bool recall_table(rf_task *task, rf_data *data, unpacker *description, unpacker *rows)
{
    const rows_place place = (rows_place)take_u64(description);
    const uint64_t table = take_u64(description);
    const uint64_t old_ranks = take_u64(description);
    data->keyed = take_u64(description) != 0;
    data->total_rows = take_u64(description);
    data->total_bytes = take_u64(description);
    data->absent = place == ROWS_NOT_SAVED;
    if (data->absent)
        return true;
    if (place == ROWS_IN_JOURNAL)
        share_add_bytes(&data->rows, take_sized(rows));
    else if (!load_shares(task, data, table, old_ranks))
        return false;
    data_count_rows(data);
    if (place == ROWS_IN_FILES && old_ranks != (uint64_t)comm_size() && !data->keyed) {
        share even = {};
        data_spread(task, &data, 1, &even);
        share_free(&data->rows);
        data->rows = even;
        data_count_rows(data);
    }
    return true;
}

static void find_step(rf_task *task, uint64_t step, buffer *description, unpacker *rows)
{
    journal *const steps = task->journal;
    size_t at = 0;
    while (at < steps->saved_count && steps->saved[at].step != step)
        at++;
    if (at == steps->saved_count)
        return;
    hold_file(task, steps, &steps->saved[at].file);
    for (unpacker from = unpack(&steps->held); from.left > 0;) {
        const bool found = take_u64(&from) == step;
        const rf_text described = take_sized(&from);
        const rf_text held = take_sized(&from);
        if (found) {
            buffer_put(description, described.data, described.size);
            *rows = (unpacker){.next = held.data, .left = held.size};
            return;
        }
    }
}

bool journal_recall(rf_task *task, uint64_t step, rf_data *const *tables, size_t count,
                    counters *totals)
{
    if (task->journal == nullptr)
        return false;
    buffer description = {};
    unpacker rows = {};
    find_step(task, step, &description, &rows);
    comm_broadcast(&description, 0);
    const bool found = description.size > 0;
    bool whole = true;
    unpacker from = unpack(&description);
    for (size_t i = 0; i < count && found && whole; i++)
        whole = recall_table(task, tables[i], &from, &rows);
    if (found && whole && totals != nullptr)
        counters_unpack(totals, &from);
    buffer_free(&description);
    task_agree(task);
    if (!whole) {
        checkpoint_report_damage(task->saved);
        journal_forget_and_restart(task);
    }
    return found;
}

static void save_table(rf_task *task, rf_data *data, uint64_t table, buffer *description,
                       buffer *rows)
{
    const rows_place place = data->gathered && (data->released || data->total_bytes <= MIB)
                                 ? ROWS_IN_JOURNAL
                             : data->released ? ROWS_NOT_SAVED
                                              : ROWS_IN_FILES;
    if (place == ROWS_IN_JOURNAL)
        buffer_put_sized(rows, data->packed.data, data->packed.size);
    else if (place == ROWS_IN_FILES && !failed())
        saved_write(task->saved, share_name(table, (uint64_t)comm_rank()).text, &(buffer){},
                    &(run_list){&data->rows.batches, 1}, 1);
    buffer_free(&data->packed);
    data->awaits_journal = false;
    const uint64_t facts[] = {
        place, table, (uint64_t)comm_size(), data->keyed, data->total_rows, data->total_bytes};
    buffer_put(description, facts, sizeof facts);
}

/* `table` names each file of rows, and differs from that of any other save. */
static void save_step(rf_task *task, const waiting_step *step, uint64_t *table, buffer *head)
{
    buffer description = {};
    buffer rows = {};
    for (size_t i = 0; i < step->count; i++)
        save_table(task, step->tables[i], ++*table, &description, &rows);
    counters_pack(&step->totals, &description);
    buffer_put_u64(head, step->step);
    buffer_put_sized(head, description.data, description.size);
    buffer_put_sized(head, rows.data, rows.size);
    buffer_free(&description);
    buffer_free(&rows);
}

static void save_waiting(rf_task *task)
{
    journal *const steps = task->journal;
    if (steps->waiting_count == 0)
        return;
    log_phase(task->log, PHASE_SAVE);
    steps->save_began = clock_seconds();
    buffer head = {};
    uint64_t table = comm_max(comm_rank() == 0 ? unique_number() : 0);
    for (size_t i = 0; i < steps->waiting_count; i++)
        save_step(task, &steps->waiting[i], &table, &head);
    if (comm_agree() && comm_rank() == 0 &&
        saved_write(task->saved, saved_unique_name("journal", 0).text, &head, nullptr, 0))
        for (size_t i = 0; i < steps->waiting_count; i++)
            if (steps->waiting[i].map_state != 0)
                saved_remove(task->saved, saved_prefix("map", steps->waiting[i].map_state).text);
    buffer_free(&head);
    journal_drop_waiting(steps);
    steps->save_ended = clock_seconds();
    log_phase(task->log, PHASE_PLAN);
    task_agree(task);
}

void journal_stop(rf_task *task)
{
    save_waiting(task);
    fail_with(STATUS_STOPPED, "stopped, with the work so far saved in %s; the same command resumes",
              task->config->checkpoint);
    task_leave_driver(task, LEFT_TOGETHER);
}

static uint64_t waiting_bytes(const journal *steps)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < steps->waiting_count; i++)
        for (size_t j = 0; j < steps->waiting[i].count; j++)
            bytes += steps->waiting[i].tables[j]->packed.size;
    return bytes;
}

void journal_record(rf_task *task, uint64_t step, rf_data *const *tables, size_t count,
                    const counters *totals, uint64_t map_state)
{
    journal *const steps = task->journal;
    if (steps == nullptr)
        return;
    waiting_step *const added = ARRAY_PUSH(steps->waiting, steps->waiting_count);
    *added =
        (waiting_step){step, map_state, (rf_data **)xcalloc(count, sizeof(rf_data *)), count, {}};
    for (size_t i = 0; i < count; i++) {
        added->tables[i] = tables[i];
        tables[i]->awaits_journal = true;
    }
    if (totals != nullptr)
        counters_add_all(&added->totals, totals);

    enum { GO_ON, SAVE, STOP };
    const bool due = checkpoint_due(task->saved, steps->save_began, steps->save_ended) ||
                     waiting_bytes(steps) > budget_for_buffers();
    const uint64_t wanted = comm_max(stop_requested() ? STOP : due ? SAVE : GO_ON);
    if (wanted == STOP)
        journal_stop(task);
    if (wanted == SAVE)
        save_waiting(task);
}
