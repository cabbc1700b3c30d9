#include "output/output.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "output/export.h"
#include "output/hdf5/file.h"
#include "output/staging.h"
#include "output/terminal.h"

#include <signal.h>
#include <strings.h>
#include <unistd.h>

typedef enum { TO_TERMINAL, TO_STANDARD_OUTPUT, TO_EXPORT, TO_HDF5 } output_kind;

struct output {
    output_options options;
    output_kind kind;
    export_format format;
    staged_file *file; /* on rank 0 */
};

static bool choose_kind(output *target)
{
    static const struct {
        const char *ending;
        output_kind kind;
        export_format format;
    } endings[] = {{".h5", TO_HDF5, 0},
                   {".hdf5", TO_HDF5, 0},
                   {".csv", TO_EXPORT, EXPORT_CSV},
                   {".tsv", TO_EXPORT, EXPORT_TSV},
                   {".jsonl", TO_EXPORT, EXPORT_JSONL},
                   {".txt", TO_EXPORT, EXPORT_TXT}};

    const char *const path = target->options.path;
    if (path == nullptr || strcmp(path, "-") == 0) {
        target->kind = path == nullptr ? TO_TERMINAL : TO_STANDARD_OUTPUT;
        target->format = EXPORT_CSV;
        return true;
    }
    const char *const ending = strrchr(path, '.');
    for (size_t i = 0; i < COUNT_OF(endings) && ending != nullptr; i++)
        if (strcasecmp(ending, endings[i].ending) == 0) {
            target->kind = endings[i].kind;
            target->format = endings[i].format;
            return true;
        }
    return fail_usage("-o %s: the name must end in .h5, .csv, .tsv, .jsonl or .txt, or be - for "
                      "CSV on standard output",
                      path);
}

output *output_open(const output_options *options)
{
    output *const target = xcalloc(1, sizeof *target);
    target->options = *options;
    if (choose_kind(target) && target->kind >= TO_EXPORT && comm_rank() == 0)
        target->file = staging_open(options->path, options->overwrite);
    if (comm_agree())
        return target;
    output_close(target);
    return nullptr;
}

void output_close(output *target)
{
    if (target == nullptr)
        return;
    staging_close(target->file);
    free(target);
}

/* The one table that text can hold: `result`, else the first. */
static const output_table *main_table(const output_table *tables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(tables[i].name, "result") == 0)
            return &tables[i];
    return tables;
}

static void name_tables_left_out(const output_table *tables, size_t count)
{
    const output_table *const kept = main_table(tables, count);
    buffer names = {};
    for (const output_table *table = tables; table < tables + count; table++)
        if (table != kept)
            buffer_printf(&names, "%s%s", names.size > 0 ? ", " : "", table->name);
    if (count > 1 && comm_rank() == 0)
        tell_user("this is table %s; left out: %s (-o FILE.h5 keeps every table)", kept->name,
                  buffer_string(&names));
    buffer_free(&names);
}

static bool write_file(output *target, const hdf5_contents *contents)
{
    destination to = {.name = target->options.path, .descriptor = -1};
    buffer path = {};
    if (comm_rank() == 0) {
        to.descriptor = staging_begin(target->file);
        buffer_printf(&path, "%s", staging_partial(target->file));
    }
    comm_broadcast(&path, 0);
    to.path = buffer_string(&path);

    if (comm_agree()) {
        if (target->kind == TO_HDF5)
            hdf5_write(&to, contents, &target->options);
        else if (contents->count > 0)
            export_write(&to, main_table(contents->tables, contents->count), target->format);
        destination_leave(&to);
    }
    comm_agree();
    if (comm_rank() == 0)
        staging_end(target->file);
    buffer_free(&path);
    return comm_agree();
}

static bool write_standard_output(const output *target, const output_table *table)
{
    if (target->kind == TO_TERMINAL)
        return terminal_write(table, TERMINAL_ROWS);
    destination to = {.name = "standard output", .descriptor = STDOUT_FILENO};
    export_write(&to, table, target->format);
    return comm_agree();
}

bool output_write(output *target, const output_table *tables, size_t count,
                  const run_record *(*describe_run)(void *context), void *context)
{
    /* A file past `ulimit -f` is to be an error like any other, and not the end of the process. */
    void (*const on_large_file)(int) = signal(SIGXFSZ, SIG_IGN);
    const bool written =
        target->kind >= TO_EXPORT
            ? write_file(target, &(hdf5_contents){tables, count, describe_run, context})
            : count == 0 || write_standard_output(target, main_table(tables, count));
    signal(SIGXFSZ, on_large_file);
    if (written && target->kind != TO_HDF5)
        name_tables_left_out(tables, count);
    return written;
}
