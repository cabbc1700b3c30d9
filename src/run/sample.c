/* rf_sample: some rows from all over an input, and from them a guess at how many it has. */
#include "base/digest.h"
#include "comm/comm.h"
#include "run/data.h"
#include "run/inputs.h"

enum { SAMPLED_PLACES = 8 };
#define SAMPLED_BYTES (64 * KIB)
#define ROWS_A_FILE ((uint64_t)4096) /* of one that cannot be split */
/* Enough to read a place in text to its end: part way, a reader knows its bytes only roughly. */
#define ROWS_A_PLACE SAMPLED_BYTES

typedef struct {
    rf_input *source;
    reader *rows;
    share taken;
    uint64_t bytes;
} sampler;

/* A place that does not read is passed over: the stage itself will say what is wrong with it. */
static void sample_chunk(sampler *work, const chunk *part, uint64_t most_rows)
{
    reader_start(work->rows, part);
    const uint64_t before = work->taken.rows;
    rf_batch batch;
    read_status status = READ_BATCH;
    while (work->taken.rows - before < most_rows &&
           (status = reader_next(work->rows, &batch)) == READ_BATCH)
        share_add(&work->taken, &batch);
    if (status == READ_END)
        work->bytes += part->end - part->begin;
    else if (work->taken.rows > before)
        work->bytes += reader_progress(work->rows);
    if (status == READ_FAILED)
        error_clear();
}

static void sample_files(sampler *work)
{
    const uint64_t stride = MAX(SAMPLED_BYTES, work->source->bytes / SAMPLED_PLACES);
    uint64_t next = 0; /* into the current file */
    for (uint32_t file = 0; file < work->source->files.count; file++) {
        const uint64_t size = work->source->files.files[file].size;
        file_traits traits = {};
        if (next < size && !input_traits(work->source->plan, file, &traits))
            return;
        const bool splits = traits.splits && !traits.needs_survey;
        if (next < size && !splits)
            sample_chunk(work, &(chunk){.end = size, .file = file, .exact = true}, ROWS_A_FILE);
        for (; next < size; next += stride)
            if (splits)
                sample_chunk(
                    work, &(chunk){next, MIN(size, next + SAMPLED_BYTES), file, next == 0, false},
                    ROWS_A_PLACE);
        next -= size;
    }
}

static void ignore_bad_row(void *, uint64_t, const char *)
{
}

const rf_batch *rf_sample(rf_task *task, rf_input *source, const char *reads, uint64_t *rows)
{
    task_enter_collective(task, "rf_sample");
    selection *const columns = inputs_select(task, source, reads);
    sampler work = {.source = source};
    if (comm_rank() == 0) {
        work.rows = reader_create(source->plan, columns, ignore_bad_row, nullptr);
        sample_files(&work);
        reader_destroy(work.rows);
    }
    rf_data *const sample = data_create(task, selection_schema(columns), source->files_digest);
    selection_destroy(columns);
    sample->rows = work.taken;
    data_count_rows(sample);
    *rows = comm_max(work.bytes > 0 ? (uint64_t)llround((double)sample->total_rows *
                                                        (double)source->bytes / (double)work.bytes)
                                    : 0);
    return rf_gather(task, sample);
}
