#include "reduce/splitters.h"

#include "comm/comm.h"

enum { SAMPLES_A_RANK = 256, HOT_SAMPLES = SAMPLES_A_RANK / 8 };

/* Any start of a group's key is a valid splitter, so long ones are cut. */
#define LONGEST_SAMPLE ((size_t)1024)

/* Takes the key at every `stride` bytes of the run, from `next` on. */
static void sample_run(const exchange_sets *moved, const run *records, uint64_t next,
                       uint64_t stride, buffer *samples)
{
    buffer space = {};
    uint64_t start = 0;
    for (size_t i = 0; i < records->block_count; start += records->blocks[i++].size) {
        const run_block *const block = &records->blocks[i];
        const char *const bytes =
            next < start + block->size ? run_block_bytes(block, &space) : nullptr;
        for (const char *at = bytes; at != nullptr && next < start + block->size;) {
            const record item = record_at(at);
            at = record_end(item);
            for (; next < start + (uint64_t)(at - bytes); next += stride) {
                const size_t size =
                    moved->group_size ? moved->group_size(moved->context, item.key) : item.key.size;
                buffer_put_sized(samples, item.key.data, MIN(size, LONGEST_SAMPLE));
            }
        }
    }
    buffer_free(&space);
}

static void sample_runs(const exchange_sets *moved, uint64_t stride, buffer *samples)
{
    /* Runs often hold like keys at like places, so each starts its samples at another phase. */
    const double golden = 0.6180339887498949;
    double phase = golden * comm_rank();
    for (const run_set *set = moved->sets; set < moved->sets + moved->count; set++) {
        for (size_t i = 0; i < set->count; i++) {
            phase = fmod(phase + golden * comm_size(), 1);
            sample_run(moved, &set->runs[i], (uint64_t)(phase * (double)stride), stride, samples);
        }
    }
}

static void list_keys(splitter_list *list)
{
    for (unpacker from = unpack(&list->bytes); from.left > 0;)
        *ARRAY_PUSH(list->keys, list->count) = take_sized(&from);
}

static int by_key(const void *a, const void *b)
{
    return key_compare(*(const rf_text *)a, *(const rf_text *)b);
}

/* Rank 0 picks keys from all the samples, in order, for every rank. */
static splitter_list pick_keys(const exchange_sets *moved, uint64_t total_bytes,
                               void (*pick)(const rf_text *samples, size_t count, buffer *picked))
{
    buffer mine = {};
    splitter_list samples = {};
    sample_runs(moved, total_bytes / ((size_t)comm_size() * SAMPLES_A_RANK) + 1, &mine);
    comm_gather(&mine, &samples.bytes);
    buffer_free(&mine);

    splitter_list chosen = {};
    list_keys(&samples);
    if (samples.count > 0) {
        qsort(samples.keys, samples.count, sizeof *samples.keys, by_key);
        pick(samples.keys, samples.count, &chosen.bytes);
    }
    splitters_free(&samples);
    comm_broadcast(&chosen.bytes, 0);
    list_keys(&chosen);
    return chosen;
}

static void pick_evenly(const rf_text *samples, size_t count, buffer *picked)
{
    const size_t ranks = (size_t)comm_size();
    for (size_t rank = 1; rank < ranks; rank++) {
        const rf_text key = samples[count * rank / ranks];
        buffer_put_sized(picked, key.data, key.size);
    }
}

static void pick_frequent(const rf_text *samples, size_t count, buffer *picked)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && key_compare(samples[end], samples[first]) == 0)
            end++;
        if (end - first >= HOT_SAMPLES && samples[first].size < LONGEST_SAMPLE)
            buffer_put_sized(picked, samples[first].data, samples[first].size);
    }
}

splitter_list splitters_choose(const exchange_sets *moved, uint64_t total_bytes)
{
    return pick_keys(moved, total_bytes, pick_evenly);
}

splitter_list splitters_hot_groups(const exchange_sets *moved, uint64_t total_bytes)
{
    return pick_keys(moved, total_bytes, pick_frequent);
}

void splitters_free(splitter_list *list)
{
    free(list->keys);
    buffer_free(&list->bytes);
}
