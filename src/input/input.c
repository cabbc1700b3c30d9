/* Sampling, searching and confirming: the reads that an input makes for its own plan. */
#include "base/error.h"
#include "input/plan.h"
#include "input/reader.h"

#include <inttypes.h>

enum { SAMPLED_FILES = 3, SAMPLED_ROWS = 1024, SAMPLED_BATCHES = 4 };

input *input_create(const file_list *files, const read_options *options, rf_record record)
{
    input *const source = xcalloc(1, sizeof *source);
    source->files = files;
    source->options = options;
    source->record = record;
    return source;
}

void input_destroy(input *source)
{
    if (source == nullptr)
        return;
    reader_destroy(source->surveyor);
    plan_free(source);
    free(source);
}

static void start_file(const input *source, reader *rows, size_t file, bool leave_tail)
{
    reader_start(rows, &(chunk){.end = source->files->files[file].size,
                                .file = (uint32_t)file,
                                .exact = true,
                                .leave_tail = leave_tail});
}

/* For a failure in a file that was read from its start. */
static bool fail_in_file(const input *source, const reader *rows, size_t file)
{
    const char *const path = source->files->files[file].path;
    const uint64_t line = reader_failed_line(rows);
    return line == NO_LINE ? error_prefix("%s", path)
                           : error_prefix("%s, line %" PRIu64, path, line + 1);
}

/* ---- The plan ---- */

/* Reads a file until it has enough rows, counted from where it first met a column. */
static bool look_at_file(const input *source, reader *rows, size_t file, size_t *seen)
{
    size_t count = 0;
    size_t batches = 0;
    *seen = 0;
    do {
        if (!reader_look(rows, &count))
            return fail_in_file(source, rows, file);
        if (reader_found_column(rows)) {
            *seen += count;
            batches++;
        }
    } while (count > 0 && *seen < SAMPLED_ROWS && batches < SAMPLED_BATCHES);
    return true;
}

bool input_sample(input *source, buffer *findings)
{
    if (source->record.kind != RF_RECORD_ROW)
        return true;
    const selection all = {.everything = true, .tolerant = true};
    reader *const rows = reader_create(source, &all, nullptr, nullptr);
    bool ok = true;
    for (size_t file = 0, sampled = 0; ok && file < source->files->count && sampled < SAMPLED_FILES;
         file++) {
        size_t seen = 0;
        start_file(source, rows, file, source->options->growing);
        ok = look_at_file(source, rows, file, &seen);
        sampled += seen > 0;
    }
    reader_findings(rows, findings);
    reader_destroy(rows);
    return ok;
}

bool input_has_column(const input *source, const char *name)
{
    return plan_find(source, text_of(name)) != nullptr;
}

bool input_search(input *source, const char *name, buffer *findings)
{
    if (source->record.kind != RF_RECORD_ROW)
        return true;
    const selection one = {.searched = name, .tolerant = true};
    reader *const rows = reader_create(source, &one, nullptr, nullptr);
    bool ok = true;
    for (size_t file = 0; ok && file < source->files->count && !reader_found_column(rows); file++) {
        size_t seen = 0;
        bool listed = false;
        start_file(source, rows, file, false);
        ok = reader_lists_columns(rows, &listed) || fail_in_file(source, rows, file);
        if (ok && (!listed || reader_found_column(rows)))
            ok = look_at_file(source, rows, file, &seen);
    }
    reader_findings(rows, findings);
    reader_destroy(rows);
    return ok;
}

bool input_learn(input *source, const char *findings, size_t size)
{
    const bool ok = findings_unpack(&source->known, findings, size);
    plan_update(source);
    return ok && (source->column_count <= MAX_COLUMNS ||
                  fail("the input has more columns than the limit of %d", MAX_COLUMNS));
}

void input_knowledge(const input *source, buffer *findings)
{
    findings_pack(&source->known, findings);
}

/* Reads the column again, to name the first cell that could be read two ways. */
static bool fail_ambiguous(const input *source, const selected_column *chosen)
{
    selected_column copy = *chosen;
    const selection one = {.count = 1, .columns = &copy, .refuses_unsure = true};
    reader *const rows = reader_create((input *)source, &one, nullptr, nullptr);
    for (size_t file = 0; file < source->files->count && !failed(); file++) {
        rf_batch batch;
        start_file(source, rows, file, false);
        while (reader_next(rows, &batch) == READ_BATCH) {
        }
        if (failed())
            fail_in_file(source, rows, file);
    }
    reader_destroy(rows);
    return fail("column '%s' can be read in two ways: pass %s", chosen->column.name,
                chosen->how.type == RF_TIME ? "--date-format" : "--decimal");
}

bool input_confirm(const input *source, const selection *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        const selected_column *const chosen = &columns->columns[i];
        const plan_column *const column = plan_find(source, text_of(chosen->column.name));
        if (column != nullptr &&
            reading_for(column->shown, &chosen->request, source->options).ambiguous)
            return fail_ambiguous(source, chosen);
    }
    return true;
}

/* ---- Chunks ---- */

static reader *surveyor(input *source)
{
    static const selection nothing = {.tolerant = true};
    if (source->surveyor == nullptr)
        source->surveyor = reader_create(source, &nothing, nullptr, nullptr);
    return source->surveyor;
}

bool input_traits(input *source, uint32_t file, file_traits *traits)
{
    return reader_traits(surveyor(source), file, traits) ||
           error_prefix("%s", source->files->files[file].path);
}

bool input_survey(input *source, const chunk *part, chunk_survey *survey)
{
    return reader_survey(surveyor(source), part, survey) ||
           error_prefix("%s", source->files->files[part->file].path);
}

bool input_align(input *source, chunk *parts, const chunk_survey *surveys, size_t count)
{
    return reader_align(surveyor(source), parts, surveys, count) ||
           error_prefix("%s", source->files->files[parts[0].file].path);
}
