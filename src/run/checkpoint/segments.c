#include "run/checkpoint/segments.h"

#include "base/clock.h"
#include "comm/comm.h"
#include "run/checkpoint/folder.h"
#include "run/progress.h"
#include "store/budget.h"

/* With this many, a rank merges all that it holds into one segment that replaces them. */
enum { MOST_SEGMENTS = 8 };

/* A segment's head starts with the names of those that it replaces. */
static bool is_replaced(const buffer *replaced, const char *name)
{
    for (size_t at = 0; at < replaced->size; at += sizeof(saved_name))
        if (strcmp(replaced->data + at, name) == 0)
            return true;
    return false;
}

static saved_status list_current(const segments *saved, buffer *current)
{
    const checkpoint *const folder = saved->task->saved;
    buffer names = {};
    buffer head = {};
    buffer replaced = {};
    saved_status status = SAVED_READ;
    saved_list(folder, saved_prefix("map", saved->state).text, &names);
    for (size_t at = 0; at < names.size && status == SAVED_READ; at += sizeof(saved_name)) {
        status = saved_read(folder, names.data + at, &head, nullptr, 0);
        unpacker from = unpack(&head);
        const rf_text older = take_sized(&from);
        buffer_put(&replaced, older.data, status == SAVED_READ ? older.size : 0);
    }
    for (size_t at = 0; at < names.size && status == SAVED_READ; at += sizeof(saved_name)) {
        if (is_replaced(&replaced, names.data + at))
            saved_remove(folder, names.data + at);
        else
            buffer_put(current, names.data + at, sizeof(saved_name));
    }
    buffer_free(&names);
    buffer_free(&head);
    buffer_free(&replaced);
    return status;
}

/*
 * In an incremental run, new files shift the numbers of those after them. Reads the segment's own
 * numbers and paths, and gives the new number of each old one; nullptr if none has changed.
 */
static uint32_t *read_renumbering(const file_list *files, unpacker *from)
{
    uint32_t *numbers = xcalloc(files != nullptr ? files->count + 1 : 1, sizeof *numbers);
    bool changed = false;
    uint32_t now = 0;
    for (uint64_t left = take_u64(from); left > 0 && files != nullptr; left--) {
        const uint64_t number = take_u64(from);
        const uint32_t old = (uint32_t)MIN(number, files->count);
        const char *const path = take_string(from);
        for (now = MAX(now, old); now < files->count && strcmp(files->files[now].path, path) != 0;)
            now++;
        numbers[old] = now;
        changed |= now != old;
    }
    if (changed)
        return numbers;
    free(numbers);
    return nullptr;
}

static void renumber_run(run *records, const uint32_t *numbers)
{
    run renumbered = {};
    buffer key = {};
    run_cursor cursor = {.records = records, .consume = true};
    for (record item; run_next(&cursor, &item);) {
        memcpy(buffer_resize(&key, item.key.size), item.key.data, item.key.size);
        char *const place = key.data + key.size - POSITION_SIZE;
        key_set_position_file(place, numbers[key_position_file(place)]);
        run_put(&renumbered, (record){{key.data, key.size}, item.value});
    }
    buffer_free(&key);
    run_cursor_free(&cursor);
    run_free(records);
    run_seal(&renumbered);
    *records = renumbered;
}

/* SAVED_MISSING if what it holds is out of date. */
static saved_status take_over(segments *saved, const buffer *head, run_set *sets, outlets *into)
{
    unpacker from = unpack(head);
    take_sized(&from);
    const bool uses_positions = take_u64(&from) != 0;
    uint32_t *const numbers = read_renumbering(saved->files, &from);
    const size_t first_span = saved->done.count;
    ledger_unpack(&saved->done, take_sized(&from));
    counters_unpack(&saved->counted, &from);
    const rf_text findings = take_sized(&from);
    buffer_put(&saved->findings, findings.data, findings.size);
    saved->uses_positions |= uses_positions;

    for (size_t i = first_span; numbers != nullptr && i < saved->done.count; i++)
        saved->done.spans[i].file = numbers[saved->done.spans[i].file];
    for (size_t i = 0; i < into->count * RUN_KINDS; i++) {
        collector *const rows = &into->tables[i / RUN_KINDS].rows;
        for (size_t j = 0; j < sets[i].count; j++) {
            if (numbers != nullptr && table_has_positions(rows->plan))
                renumber_run(&sets[i].runs[j], numbers);
            run_set_add(&rows->runs[i % RUN_KINDS], &sets[i].runs[j]);
        }
    }
    const bool stale = numbers != nullptr && uses_positions;
    free(numbers);
    return stale ? SAVED_MISSING : SAVED_READ;
}

static saved_status load_one(segments *saved, const char *name, outlets *into)
{
    const size_t count = into->count * RUN_KINDS;
    run_set *const sets = xcalloc(count, sizeof *sets);
    buffer head = {};
    saved_status status = saved_read(saved->task->saved, name, &head, sets, count);
    if (status == SAVED_READ)
        status = take_over(saved, &head, sets, into);
    else if (status == SAVED_MISSING)
        status = SAVED_DAMAGED;
    buffer_put(&saved->names, name, sizeof(saved_name));
    for (size_t i = 0; i < count; i++)
        run_set_free(&sets[i]);
    free(sets);
    buffer_free(&head);
    return status;
}

static void mark_runs_saved(segments *saved, const outlets *held)
{
    for (size_t i = 0; i < held->count * RUN_KINDS; i++)
        saved->run_counts[i] = held->tables[i / RUN_KINDS].rows.runs[i % RUN_KINDS].count;
    saved->save_ended = clock_seconds();
}

static void forget_loaded(segments *saved, outlets *into)
{
    for (size_t i = 0; i < into->count * RUN_KINDS; i++)
        run_set_free(&into->tables[i / RUN_KINDS].rows.runs[i % RUN_KINDS]);
    ledger_free(&saved->done);
    counters_free(&saved->counted);
    saved->names.size = saved->findings.size = 0;
    if (comm_rank() == 0)
        saved_remove(saved->task->saved, saved_prefix("map", saved->state).text);
}

bool segments_load(segments *saved, outlets *into, ledger *all)
{
    if (saved->task == nullptr)
        return true;
    buffer names = {};
    saved_status status = comm_rank() == 0 ? list_current(saved, &names) : SAVED_READ;
    comm_broadcast(&names, 0);
    const size_t step = (size_t)comm_size() * sizeof(saved_name);
    for (size_t at = (size_t)comm_rank() * sizeof(saved_name);
         at < names.size && status == SAVED_READ; at += step)
        status = load_one(saved, names.data + at, into);

    buffer mine = {};
    names.size = 0;
    ledger_pack(&saved->done, &mine);
    comm_allgather(&mine, &names);
    ledger_unpack(all, (rf_text){names.data, names.size});
    ledger_sort(all);
    buffer_free(&mine);
    buffer_free(&names);

    status = (saved_status)comm_max(status);
    if (!comm_agree())
        return false;
    const bool is_sound = ledger_is_sound(all);
    if (status == SAVED_MISSING)
        progress_note("A new input comes before old ones, and the job numbers its rows: recounting "
                      "everything.");
    else if (status == SAVED_DAMAGED || !is_sound)
        checkpoint_report_damage(saved->task->saved);
    if (status != SAVED_READ || !is_sound) {
        forget_loaded(saved, into);
        ledger_free(all);
    }
    saved->run_counts = xcalloc(into->count * RUN_KINDS, sizeof(size_t));
    mark_runs_saved(saved, into);
    saved->save_began = saved->save_ended;
    return true;
}

void segments_free(segments *saved)
{
    buffer_free(&saved->names);
    buffer_free(&saved->findings);
    ledger_free(&saved->done);
    counters_free(&saved->counted);
    free(saved->run_counts);
}

bool segments_due(const segments *saved)
{
    return saved->task != nullptr &&
           checkpoint_due(saved->task->saved, saved->save_began, saved->save_ended);
}

static void put_files(buffer *head, const file_list *files, const ledger *sorted)
{
    buffer named = {};
    uint64_t count = 0;
    for (size_t i = 0; files != nullptr && i < sorted->count; i++) {
        const uint32_t file = sorted->spans[i].file;
        if (i > 0 && sorted->spans[i - 1].file == file)
            continue;
        buffer_put_u64(&named, file);
        buffer_put_string(&named, files->files[file].path);
        count++;
    }
    buffer_put_u64(head, count);
    buffer_put(head, named.data, named.size);
    buffer_free(&named);
}

static void put_head(buffer *head, const segments *saved, ledger *done, const counters *counted,
                     bool replacing)
{
    ledger_sort(done);
    buffer_put_sized(head, saved->names.data, replacing ? saved->names.size : 0);
    buffer_put_u64(head, saved->uses_positions);
    put_files(head, saved->files, done);
    buffer_put_sized(head, done->spans, done->count * sizeof(span));
    counters_pack(counted, head);

    buffer findings = {};
    buffer_put(&findings, saved->findings.data, replacing ? saved->findings.size : 0);
    if (saved->rows != nullptr)
        reader_findings(saved->rows, &findings);
    buffer_put_sized(head, findings.data, findings.size);
    buffer_free(&findings);
}

/* Rewriting what has spilled would cost more than many files do, unless they are there to stay. */
static bool should_replace(const segments *saved, const outlets *from)
{
    uint64_t old_bytes = 0;
    for (size_t i = 0; i < from->count * RUN_KINDS; i++)
        old_bytes += run_set_bytes(&from->tables[i / RUN_KINDS].rows.runs[i % RUN_KINDS]);
    const size_t count = saved->names.size / sizeof(saved_name);
    return count >= MOST_SEGMENTS &&
           (saved->task->config->incremental || old_bytes < budget_for_runs());
}

static run_list *unsaved_runs(const segments *saved, outlets *from, bool replacing)
{
    run_list *const lists = xcalloc(from->count * RUN_KINDS, sizeof *lists);
    for (size_t i = 0; i < from->count * RUN_KINDS; i++) {
        collector *const rows = &from->tables[i / RUN_KINDS].rows;
        run_set *const set = &rows->runs[i % RUN_KINDS];
        if (replacing)
            merge_down(set, rows->plan->rules[i % RUN_KINDS], 1);
        const size_t first = replacing ? 0 : saved->run_counts[i];
        if (set->count > first)
            lists[i] = (run_list){set->runs + first, set->count - first};
    }
    return lists;
}

bool segments_save(segments *saved, outlets *from)
{
    if (saved->task == nullptr || from->done.count == 0)
        return true;
    saved->save_began = clock_seconds();
    const bool replacing = should_replace(saved, from);
    for (size_t i = 0; i < from->done.count; i++)
        ledger_add(&saved->done, from->done.spans[i]);
    counters_add_all(&saved->counted, &from->counted);

    buffer head = {};
    const saved_name name = saved_unique_name("map", saved->state);
    run_list *const lists = unsaved_runs(saved, from, replacing);
    put_head(&head, saved, replacing ? &saved->done : &from->done,
             replacing ? &saved->counted : &from->counted, replacing);
    const bool written =
        saved_write(saved->task->saved, name.text, &head, lists, from->count * RUN_KINDS);
    for (; written && replacing && saved->names.size > 0; saved->names.size -= sizeof name)
        saved_remove(saved->task->saved, saved->names.data + saved->names.size - sizeof name);
    buffer_put(&saved->names, &name, sizeof name);

    ledger_free(&from->done);
    counters_free(&from->counted);
    mark_runs_saved(saved, from);
    buffer_free(&head);
    free(lists);
    return written;
}
