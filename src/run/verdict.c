#include "run/verdict.h"

#include "base/digest.h"
#include "comm/comm.h"
#include "run/progress.h"

#include <inttypes.h>

/* What rank 0 has heard from all. */
typedef struct {
    ledger *done;
    buffer findings, tail_findings;
    trouble first;
    exit_status status;
    const char *message;
    rf_text troubled_findings;
} hearing;

static void pack_findings(const reader *rows, const buffer *loaded, buffer *bytes)
{
    buffer findings = {};
    if (loaded != nullptr)
        buffer_put(&findings, loaded->data, loaded->size);
    if (rows != nullptr)
        reader_findings(rows, &findings);
    buffer_put_sized(bytes, findings.data, findings.size);
    buffer_free(&findings);
}

static void pack_report(const file_mapper *reading, buffer *bytes)
{
    const mapper *const work = reading->work;
    buffer spans = {};
    ledger_pack(&work->saved.done, &spans);
    ledger_pack(&work->lasting.done, &spans);
    ledger_pack(&work->provisional.done, &spans);
    buffer_put_sized(bytes, spans.data, spans.size);
    buffer_free(&spans);
    /* Loaded findings may come from any chunk, so they wait until all are confirmed. */
    pack_findings(reading->rows,
                  reading->met.kind == TROUBLE_NONE ? &work->saved.findings : nullptr, bytes);
    pack_findings(reading->tails, nullptr, bytes);
    buffer_put(bytes, &reading->met, sizeof reading->met);
    buffer_put_u64(bytes, error_status());
    buffer_put_string(bytes, error_message());
    buffer_put_sized(bytes, reading->notes.data, reading->notes.size);
}

static bool comes_first(const trouble *met, const trouble *first)
{
    if (first->kind == TROUBLE_NONE ||
        (met->kind == TROUBLE_CRASHED) != (first->kind == TROUBLE_CRASHED))
        return first->kind == TROUBLE_NONE || met->kind == TROUBLE_CRASHED;
    return met->number < first->number;
}

static void hear_report(hearing *heard, unpacker *from, buffer *notes)
{
    ledger_unpack(heard->done, take_sized(from));
    const rf_text findings = take_sized(from);
    const rf_text tail_findings = take_sized(from);
    trouble met;
    take_bytes(from, &met, sizeof met);
    const exit_status status = (exit_status)take_u64(from);
    const char *const message = take_string(from);
    const rf_text noted = take_sized(from);
    buffer_put(notes, noted.data, noted.size);
    buffer_put(&heard->findings, findings.data, findings.size);
    buffer_put(&heard->tail_findings, tail_findings.data, tail_findings.size);
    if (met.kind != TROUBLE_NONE && comes_first(&met, &heard->first)) {
        heard->first = met;
        heard->status = status;
        heard->message = message;
        heard->troubled_findings = met.in_tail ? tail_findings : findings;
    }
}

static bool file_is_tiled(const rf_input *source, const ledger *done, uint32_t file,
                          bool may_be_unread)
{
    const ledger spans = ledger_of_file(done, file);
    uint64_t lines = 0;
    const uint64_t reach = ledger_reach(&spans, UINT64_MAX, &lines);
    return reach == source->files.files[file].size || (may_be_unread && reach == 0);
}

static bool files_are_tiled(const rf_input *source, const ledger *done, uint32_t count,
                            bool may_be_unread)
{
    for (uint32_t file = 0; file < count; file++)
        if (!file_is_tiled(source, done, file, may_be_unread))
            return false;
    return true;
}

static bool start_is_confirmed(const hearing *heard, uint64_t *lines_before)
{
    const ledger spans = ledger_of_file(heard->done, heard->first.part.file);
    return ledger_reach(&spans, heard->first.first, lines_before) == heard->first.first;
}

static map_outcome report_failure(const rf_input *source, const hearing *heard, bool confirmed,
                                  uint64_t lines_before)
{
    const trouble *const met = &heard->first;
    const char *const path = source->files.files[met->part.file].path;
    fail_with(heard->status, "%s", heard->message);
    if (met->kind == TROUBLE_CRASHED)
        error_prefix("%s, bytes %" PRIu64 " to %" PRIu64, path, met->part.begin, met->part.end);
    else if (met->line != NO_LINE && confirmed)
        error_prefix("%s:%" PRIu64, path, lines_before + met->line + 1);
    else
        error_prefix("%s", path);
    return MAP_FAILED;
}

static map_outcome guess_was_wrong(rf_task *task, rf_input *source)
{
    if (source->exact) {
        fail("the chunks of the input do not meet; was a file changed during the run?");
        return MAP_FAILED;
    }
    source->exact = true;
    return inputs_remember(task, source, &(buffer){}) ? MAP_AGAIN : MAP_FAILED;
}

static map_outcome judge_trouble(rf_task *task, rf_input *source, const hearing *heard,
                                 buffer *learned)
{
    const trouble *const met = &heard->first;
    uint64_t lines_before = 0;
    const bool confirmed = start_is_confirmed(heard, &lines_before);
    if (met->kind == TROUBLE_CRASHED ||
        (met->kind == TROUBLE_FAILED && (confirmed || source->exact || task->job->external)))
        return report_failure(source, heard, confirmed, lines_before);
    if (!source->exact &&
        !(confirmed && files_are_tiled(source, heard->done, met->part.file, true)))
        return guess_was_wrong(task, source);
    buffer_put(learned, heard->troubled_findings.data, heard->troubled_findings.size);
    source->rests_on_tail |= met->in_tail;
    return inputs_remember(task, source, learned) ? MAP_AGAIN : MAP_FAILED;
}

static uint64_t knowledge_digest(const input *plan)
{
    buffer known = {};
    uint64_t digest = 0;
    input_knowledge(plan, &known);
    digest_bytes(&digest, known.data, known.size);
    buffer_free(&known);
    return digest;
}

static bool tails_add_to_plan(const rf_input *source, const hearing *heard)
{
    if (heard->tail_findings.size == 0)
        return false;
    input_learn(source->plan, heard->findings.data, heard->findings.size);
    const uint64_t before = knowledge_digest(source->plan);
    input_learn(source->plan, heard->tail_findings.data, heard->tail_findings.size);
    return knowledge_digest(source->plan) != before;
}

static map_outcome judge(file_mapper *reading, const buffer *reports, ledger *all, buffer *learned)
{
    rf_task *const task = reading->work->task;
    rf_input *const source = reading->source;
    hearing heard = {.done = all};
    buffer notes = {};
    for (unpacker from = unpack(reports); from.left > 0;)
        hear_report(&heard, &from, &notes);
    ledger_sort(all);

    map_outcome outcome = MAP_FAILED;
    if (heard.first.kind != TROUBLE_NONE) {
        outcome = judge_trouble(task, source, &heard, learned);
    } else if (!files_are_tiled(source, all, (uint32_t)source->files.count, false)) {
        outcome = guess_was_wrong(task, source);
    } else if (inputs_remember(task, source, &heard.findings)) {
        buffer_put(learned, heard.findings.data, heard.findings.size);
        buffer_put(learned, heard.tail_findings.data, heard.tail_findings.size);
        source->rests_on_tail |= tails_add_to_plan(source, &heard);
        outcome = MAP_DONE;
        if (notes.size > 0)
            progress_note("%.*s", (int)notes.size - 1, notes.data);
    }
    buffer_free(&heard.findings);
    buffer_free(&heard.tail_findings);
    buffer_free(&notes);
    return outcome;
}

/* The mapping stands only if what was learned leaves the columns as they were read. */
static map_outcome learn(const file_mapper *reading, map_outcome outcome, const buffer *findings)
{
    input *const plan = reading->source->plan;
    const uint64_t before = knowledge_digest(plan);
    if (!input_learn(plan, findings->data, findings->size))
        return MAP_FAILED;
    selection *const now = inputs_select_again(reading->source, reading->work->stage->reads);
    if (now == nullptr)
        return MAP_FAILED;
    const bool same = selection_fingerprint(now) == selection_fingerprint(reading->columns);
    if (same && outcome == MAP_DONE)
        input_confirm(plan, now);
    else if (findings->size > 0 && outcome == MAP_AGAIN && knowledge_digest(plan) == before)
        fail("the input contradicts its read plan, but gives no better one; please report this");
    selection_destroy(now);
    return failed() ? MAP_FAILED : same ? outcome : MAP_AGAIN;
}

map_outcome verdict_reach(file_mapper *reading, bool stopped, ledger *all)
{
    /* A failure outside a task, such as of a save, needs no confirming. When stopping, one inside a
     * task cannot be confirmed, and the resumed run will meet it again. */
    const bool in_task = reading->met.kind != TROUBLE_NONE;
    buffer report = {};
    buffer reports = {};
    pack_report(reading, &report);
    if (in_task)
        error_clear();
    const bool crashed = comm_max(reading->met.kind == TROUBLE_CRASHED) != 0;
    map_outcome outcome = !comm_agree() ? MAP_FAILED : stopped && !crashed ? MAP_STOPPED : MAP_DONE;

    buffer learned = {};
    if (outcome == MAP_DONE) {
        comm_gather(&report, &reports);
        outcome =
            (map_outcome)comm_max(comm_rank() == 0 ? judge(reading, &reports, all, &learned) : 0);
        comm_broadcast(&learned, 0);
        reading->source->exact = comm_max(reading->source->exact) != 0;
        if (outcome != MAP_FAILED)
            outcome = learn(reading, outcome, &learned);
        if (!comm_agree())
            outcome = MAP_FAILED;
    }
    buffer_free(&report);
    buffer_free(&reports);
    buffer_free(&learned);
    return outcome;
}
