#include "cli/saved_table.h"

#include "base/error.h"
#include "base/memory.h"

static void rewind_saved(void *source, const bool *)
{
    const saved_table *const saved = source;
    reader_start(saved->rows, &(chunk){.end = saved->files.files[0].size, .exact = true});
}

static const rf_batch *next_saved(void *source)
{
    saved_table *const saved = source;
    const char *const path = saved->files.files[0].path;
    const read_status status = reader_next(saved->rows, &saved->batch);
    if (status == READ_FAILED)
        error_prefix("%s", path);
    else if (status == READ_MISFIT)
        fail("%s: a value does not fit its column's type; try `rankfold run convert`", path);
    return status == READ_BATCH ? &saved->batch : nullptr;
}

static bool select_all(saved_table *saved)
{
    buffer findings = {};
    saved->source = input_create(&saved->files, &saved->options, (rf_record){});
    if (input_sample(saved->source, &findings) &&
        input_learn(saved->source, findings.data, findings.size))
        saved->columns = input_select(saved->source, &(column_request){}, 1);
    buffer_free(&findings);
    return saved->columns != nullptr;
}

bool saved_open(saved_table *saved, const char *path, const char *group)
{
    *saved = (saved_table){.options = {.format = FORMAT_HDF5, .table = group}};
    if (!files_add(&saved->files, path, (const char *const[]){nullptr}))
        return false;
    if (saved->files.count != 1)
        return fail_usage("%s is not one file", path);
    if (!hdf5_choose_table(saved->files.files[0].path, group, &saved->chosen))
        return error_prefix("%s", path);
    if (!select_all(saved))
        return false;
    saved->rows = reader_create(saved->source, saved->columns, nullptr, nullptr);
    saved->table = (output_table){.name = saved->chosen.path,
                                  .schema = selection_schema(saved->columns),
                                  .rows = saved->chosen.rows,
                                  .rewind = rewind_saved,
                                  .next = next_saved,
                                  .source = saved};
    return saved->rows != nullptr;
}

void saved_close(saved_table *saved)
{
    reader_destroy(saved->rows);
    selection_destroy(saved->columns);
    input_destroy(saved->source);
    files_free(&saved->files);
    free(saved->chosen.path);
}
