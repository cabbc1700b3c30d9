#include "run/chunks.h"

#include "comm/comm.h"

#define LEAST_CHUNK (64 * KIB)
#define USUAL_CHUNK MIB
#define LARGEST_CHUNK (32 * MIB)
#define LEAST_TAKEN (4 * KIB)
#define MOST_SURVEYED ((uint64_t)1 << 20)

/* Small inputs get enough chunks for a workstation, and large ones enough for a cluster. */
static uint64_t chunk_size(const rf_task *task, const rf_input *source)
{
    const run_config *const config = task->config;
    if (config->chunk_size > 0 || source->source.chunk_size > 0)
        return config->chunk_size > 0 ? config->chunk_size : source->source.chunk_size;
    /* An external job may start a program for each task. */
    const uint64_t usual = task->job->external ? LARGEST_CHUNK : USUAL_CHUNK;
    const uint64_t size = MAX(MIN(source->bytes / 64, usual), source->bytes / 8192);
    return MAX(LEAST_CHUNK, MIN(size, LARGEST_CHUNK));
}

static uint64_t tasks_in(const stretch *part)
{
    return part->end - part->begin <= part->step ? 1
                                                 : (part->end - part->begin - 1) / part->step + 1;
}

static void add_stretch(chunk_plan *plan, stretch added)
{
    added.first_task = plan->tasks;
    plan->tasks += tasks_in(&added);
    plan->bytes += added.end - added.begin;
    *ARRAY_PUSH(plan->stretches, plan->count) = added;
}

static bool add_gap(chunk_plan *plan, rf_input *source, stretch gap)
{
    file_traits traits = {};
    const bool cut = gap.end - gap.begin > gap.step;
    if (cut && !input_traits(source->plan, gap.file, &traits))
        return false;
    gap.needs_survey = traits.splits && (gap.needs_survey || traits.needs_survey);
    gap.too_long = cut && !traits.splits;
    if (!traits.splits)
        gap.step = UINT64_MAX;
    else if (gap.needs_survey)
        gap.step = MAX(gap.step, source->bytes / MOST_SURVEYED);
    add_stretch(plan, gap);
    return true;
}

/* `gap` has the file, and how to cut it. */
static bool plan_file(chunk_plan *plan, rf_input *source, const ledger *done, stretch gap)
{
    const ledger spans = ledger_of_file(done, gap.file);
    const uint64_t size = source->files.files[gap.file].size;
    for (size_t i = 0; i < spans.count; i++) {
        gap.end = spans.spans[i].first;
        if (gap.begin < gap.end && !add_gap(plan, source, gap))
            return false;
        gap.begin = spans.spans[i].next;
        gap.resumed = spans.spans[i].unfinished ? spans.spans[i].reached : (task_progress){};
    }
    gap.end = size;
    return (gap.begin >= size && spans.count > 0 && gap.resumed.rows == 0) ||
           add_gap(plan, source, gap);
}

static void share_plan(chunk_plan *plan)
{
    buffer bytes = {};
    buffer_put(&bytes, plan->stretches, plan->count * sizeof(stretch));
    comm_broadcast(&bytes, 0);
    chunks_free(plan);
    for (size_t at = 0; at < bytes.size; at += sizeof(stretch))
        add_stretch(plan, *(const stretch *)(bytes.data + at));
    buffer_free(&bytes);
}

static chunk chunk_of(const stretch *part, uint64_t index)
{
    const uint64_t begin = part->begin + index * part->step;
    return (chunk){.begin = begin,
                   .end = begin + MIN(part->step, part->end - begin),
                   .file = part->file,
                   .exact = index == 0,
                   .leave_tail = part->leave_tail};
}

/* Each rank surveys its share of the chunks; rank 0 gets them all, in order. */
static bool survey(const chunk_plan *plan, rf_input *source, uint64_t count, buffer *all)
{
    const uint64_t first = count * (uint64_t)comm_rank() / (uint64_t)comm_size();
    const uint64_t end = count * (uint64_t)(comm_rank() + 1) / (uint64_t)comm_size();
    buffer mine = {};
    uint64_t number = 0;
    for (const stretch *part = plan->stretches; part < plan->stretches + plan->count; part++) {
        for (uint64_t i = 0; part->needs_survey && i < tasks_in(part) && !failed(); i++, number++) {
            const chunk surveyed = chunk_of(part, i);
            if (first <= number && number < end)
                input_survey(source->plan, &surveyed, buffer_extend(&mine, sizeof(chunk_survey)));
        }
    }
    comm_gather(&mine, all);
    buffer_free(&mine);
    return comm_agree();
}

static void add_aligned(chunk_plan *plan, rf_input *source, const stretch *part,
                        const chunk_survey *surveys)
{
    const size_t count = tasks_in(part);
    chunk *const parts = xcalloc(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = chunk_of(part, i);
    input_align(source->plan, parts, surveys, count);
    for (size_t i = 0; i < count && !failed(); i++)
        if (parts[i].begin < parts[i].end)
            add_stretch(plan, (stretch){.begin = parts[i].begin,
                                        .end = parts[i].end,
                                        .step = UINT64_MAX,
                                        .file = part->file,
                                        .leave_tail = part->leave_tail});
    free(parts);
}

static bool make_exact(chunk_plan *plan, rf_input *source)
{
    uint64_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        count += plan->stretches[i].needs_survey ? tasks_in(&plan->stretches[i]) : 0;
    if (count == 0)
        return true;

    buffer surveys = {};
    chunk_plan exact = {};
    const bool surveyed = survey(plan, source, count, &surveys);
    const chunk_survey *next = (const chunk_survey *)surveys.data;
    for (size_t i = 0; surveyed && comm_rank() == 0 && i < plan->count && !failed(); i++) {
        const stretch *const part = &plan->stretches[i];
        if (part->needs_survey)
            add_aligned(&exact, source, part, next);
        else
            add_stretch(&exact, *part);
        next += part->needs_survey ? tasks_in(part) : 0;
    }
    buffer_free(&surveys);
    chunks_free(plan);
    *plan = exact;
    share_plan(plan);
    return comm_agree();
}

bool chunks_plan(chunk_plan *plan, const rf_task *task, rf_input *source, const ledger *done)
{
    stretch gap = {.step = chunk_size(task, source),
                   .needs_survey = source->exact || task->job->external,
                   .leave_tail = task->config->incremental};
    for (; comm_rank() == 0 && gap.file < source->files.count && !failed(); gap.file++)
        plan_file(plan, source, done, gap);
    if (!comm_agree())
        return false;
    share_plan(plan);
    const bool planned = make_exact(plan, source);
    plan->tasks_at_once =
        task->job->external || plan->count == plan->tasks ? 1 : MAX(1, LEAST_TAKEN / gap.step);
    return planned;
}

void chunks_free(chunk_plan *plan)
{
    free(plan->stretches);
    *plan = (chunk_plan){};
}

const stretch *chunks_find(const chunk_plan *plan, uint64_t number, chunk *part)
{
    size_t first = 0;
    for (size_t end = plan->count; end - first > 1;) {
        const size_t middle = (first + end) / 2;
        if (plan->stretches[middle].first_task <= number)
            first = middle;
        else
            end = middle;
    }
    const stretch *const found = &plan->stretches[first];
    *part = chunk_of(found, number - found->first_task);
    return found;
}
