#include "run/inputs.h"

#include "base/declaration.h"
#include "base/digest.h"
#include "comm/comm.h"
#include "run/checkpoint/input_state.h"

#include <sys/stat.h>

void input_free(rf_input *source)
{
    input_destroy(source->plan);
    files_free(&source->files);
    buffer_free(&source->lasting);
    free(source->ends);
    free(source);
}

static bool refuse_output_as_input(const run_config *config, const file_list *files)
{
    struct stat existing;
    if (config->output.path == nullptr || stat(config->output.path, &existing) != 0)
        return true;
    for (size_t i = 0; i < files->count; i++)
        if (files->files[i].device == existing.st_dev && files->files[i].inode == existing.st_ino)
            return fail_usage("the output %s is also an input, and an input is never overwritten",
                              config->output.path);
    return true;
}

static bool list_files(const run_config *config, const char *path, file_list *files)
{
    const char *own[3] = {};
    size_t own_count = 0;
    if (config->output.path != nullptr)
        own[own_count++] = config->output.path;
    own[own_count] = config->checkpoint;

    const char *const *const patterns = path != nullptr ? &path : config->inputs;
    const size_t count = path != nullptr ? 1 : config->input_count;
    if (count == 0)
        return fail_usage("job %s needs an input: a file, a folder or a glob",
                          config->plugin->name);
    for (size_t i = 0; i < count; i++)
        if (!files_add(files, patterns[i], own))
            return false;
    return refuse_output_as_input(config, files);
}

static uint64_t digest_files(const file_list *files)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < files->count; i++) {
        digest_string(&digest, files->files[i].path);
        digest_number(&digest, files->files[i].size);
        digest_number(&digest, (uint64_t)files->files[i].modified_ns);
    }
    return digest;
}

bool inputs_have_changed(const run_config *config, const rf_input *source)
{
    file_list now = {};
    const bool changed = !list_files(config, source->source.path, &now) ||
                         digest_files(&now) != source->files_digest;
    error_clear();
    files_free(&now);
    return changed;
}

uint64_t inputs_work(rf_input *source)
{
    enum { USUAL_COMPRESSION = 8 };
    file_traits first = {.splits = true};
    if (source->files.count > 0)
        input_traits(source->plan, 0, &first);
    return source->bytes * (first.splits ? 1 : USUAL_COMPRESSION);
}

static void share_files(rf_task *task, rf_input *source)
{
    buffer bytes = {};
    if (comm_rank() == 0)
        list_files(task->config, source->source.path, &source->files);
    task_agree(task);
    files_pack(&source->files, &bytes);
    comm_broadcast(&bytes, 0);
    unpacker from = unpack(&bytes);
    if (comm_rank() != 0)
        files_unpack(&source->files, &from);
    buffer_free(&bytes);

    source->files_digest = digest_files(&source->files);
    for (size_t i = 0; i < source->files.count; i++)
        source->bytes += source->files.files[i].size;
}

/* All ranks learn rank 0's findings, which are then freed. */
static void share_findings(rf_task *task, rf_input *source, buffer *findings)
{
    comm_broadcast(findings, 0);
    if (!failed())
        input_learn(source->plan, findings->data, findings->size);
    buffer_free(findings);
    task_agree(task);
}

static void make_plan(rf_task *task, rf_input *source)
{
    buffer findings = {};
    source->plan = input_create(&source->files, &source->options, source->source.record);
    if (comm_rank() == 0 && input_sample(source->plan, &findings) && task->saved != nullptr &&
        input_state_resume(task, source))
        buffer_put(&findings, source->lasting.data, source->lasting.size);
    share_findings(task, source, &findings);
    source->generation = comm_max(source->generation);
    source->exact = comm_max(source->exact) != 0;
}

static rf_input *add_input(rf_task *task, const rf_source *wanted, uint64_t number)
{
    rf_input *const source = xmalloc(sizeof *source);
    *source = (rf_input){.number = number, .source = *wanted, .options = task->config->reading};
    source->options.growing = task->config->incremental;
    *ARRAY_PUSH(task->inputs, task->input_count) = source;
    if (wanted->path != nullptr)
        source->source.path = arena_printf(&task->pool, "%s", wanted->path);
    if (wanted->table != nullptr)
        source->options = (read_options){.format = FORMAT_HDF5,
                                         .table = arena_printf(&task->pool, "%s", wanted->table)};
    share_files(task, source);
    make_plan(task, source);
    if (wanted->path == nullptr)
        inputs_check_types(task);
    return source;
}

rf_input *rf_open(rf_task *task, const rf_source *wanted)
{
    task_enter_collective(task, "rf_open");
    const uint64_t shape[] = {wanted->record.kind, wanted->record.size, wanted->record.header,
                              wanted->chunk_size};
    uint64_t number = 0;
    digest_string(&number, wanted->path);
    digest_string(&number, wanted->table);
    digest_bytes(&number, shape, sizeof shape);
    task->driver.used_inputs |= wanted->path == nullptr;
    for (size_t i = 0; i < task->input_count; i++)
        if (task->inputs[i]->number == number)
            return task->inputs[i];
    return add_input(task, wanted, number);
}

bool inputs_remember(rf_task *task, rf_input *source, const buffer *findings)
{
    if (task->saved == nullptr)
        return true;
    if (source->rests_on_tail) /* a reader's findings repeat those of its plan */
        return input_state_save(task, source);
    input *const merged = input_create(&source->files, &source->options, source->source.record);
    const bool learned = input_learn(merged, source->lasting.data, source->lasting.size) &&
                         input_learn(merged, findings->data, findings->size);
    source->lasting.size = 0;
    input_knowledge(merged, &source->lasting);
    input_destroy(merged);
    return learned && input_state_save(task, source);
}

static bool parse_reads(const char *reads, arena *pool, column_request **requests, size_t *count)
{
    declaration list = declaration_start("reads", reads != nullptr ? reads : "*", pool);
    *requests = arena_zeroed(pool, declaration_capacity(&list) * sizeof **requests);
    *count = 0;
    while (declaration_has_item(&list)) {
        column_request *const request = &(*requests)[(*count)++];
        rf_field declared = {};
        if (!take_keyword(&list, "*") && (request->name = take_name(&list)) == nullptr)
            return declaration_expected(&list, "a column's name");
        request->number = take_keyword(&list, "number");
        if (!request->number)
            take_type(&list, &declared);
        request->type = declared.type;
        request->width = declared.width;
    }
    return !failed();
}

selection *inputs_select_again(rf_input *source, const char *reads)
{
    arena pool = {};
    column_request *requests = nullptr;
    size_t count = 0;
    selection *const columns = parse_reads(reads, &pool, &requests, &count)
                                   ? input_select(source->plan, requests, count)
                                   : nullptr;
    arena_free(&pool);
    return columns;
}

selection *inputs_select(rf_task *task, rf_input *source, const char *reads)
{
    column_request *requests = nullptr;
    size_t count = 0;
    parse_reads(reads, &task->pool, &requests, &count);
    task_agree(task);
    for (size_t i = 0; i < count && source->source.record.kind == RF_RECORD_ROW; i++) {
        if (requests[i].name == nullptr || input_has_column(source->plan, requests[i].name))
            continue;
        buffer findings = {};
        if (comm_rank() == 0)
            input_search(source->plan, requests[i].name, &findings);
        share_findings(task, source, &findings);
        if (!input_has_column(source->plan, requests[i].name))
            break;
    }
    selection *const columns = input_select(source->plan, requests, count);
    if (comm_agree())
        return columns;
    selection_destroy(columns);
    task_leave_driver(task, LEFT_TOGETHER);
}

void inputs_check_types(rf_task *task)
{
    const read_options *const options = &task->config->reading;
    for (size_t i = 0; i < options->type_count && task->input_count > 0; i++) {
        bool known = false;
        for (size_t j = 0; j < task->input_count; j++)
            known |= input_has_column(task->inputs[j]->plan, options->types[i].column);
        if (!known)
            selection_destroy(inputs_select(task, task->inputs[0],
                                            quote_name(&task->pool, options->types[i].column)));
    }
}

rf_schema schema_copy(arena *pool, rf_schema schema)
{
    rf_field *const fields = arena_alloc(pool, schema.count * sizeof *fields);
    for (size_t i = 0; i < schema.count; i++) {
        fields[i] = schema.fields[i];
        fields[i].name = arena_string(pool, fields[i].name, strlen(fields[i].name));
    }
    return (rf_schema){schema.count, fields};
}

rf_schema rf_columns(rf_task *task, rf_input *source, const char *reads)
{
    task_enter_collective(task, "rf_columns");
    selection *const columns = inputs_select(task, source, reads);
    const rf_schema schema = schema_copy(&task->pool, selection_schema(columns));
    selection_destroy(columns);
    digest_string(&task->driver.seen, declare_columns(&task->pool, schema));
    return schema;
}
