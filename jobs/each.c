/* Runs one command for each input file, or for each line. */
#include "common/shell.h"

#include <inttypes.h>

enum { RESULT_TABLE, FAILURES_TABLE };

/* Linux takes no longer argument. */
enum { LONGEST_ITEM = 128 * 1024 - 1 };

/* In the spool of a task's results, this is followed by the item and then its output. */
typedef struct {
    size_t item_size;
    size_t output_size;
    int64_t status;
} outcome;

typedef struct {
    shell shell;
    const char *script;
    char *item;
    spool results; /* held back until the task ends, since a stop may abandon it */
} farm;

static void *setup(rf_task *task)
{
    farm *const job = rf_alloc(task, sizeof *job);
    job->item = rf_alloc(task, LONGEST_ITEM + 1);
    return job;
}

static void teardown(void *context)
{
    farm *const job = context;
    shell_destroy(&job->shell);
    spool_free(&job->results);
}

static void copy_spool(rf_task *task, spool *from, spool *into)
{
    for (uint64_t offset = 0; offset < spool_size(from);) {
        const rf_text lines = spool_read_lines(task, from, &offset);
        if (into != nullptr)
            spool_write(task, into, lines.data, lines.size);
        else
            shell_pass_on(lines);
    }
}

static void run_items(rf_task *task, const rf_batch *in)
{
    farm *const job = rf_context(task);
    for (size_t row = 0; row < in->rows; row++) {
        const rf_text item = rf_texts(in, 0)[row];
        if (item.size == 0)
            continue;
        if (item.size > LONGEST_ITEM || memchr(item.data, '\0', item.size) != nullptr)
            rf_fail_row(task, row, "this line cannot be an argument: it has a NUL or over %d bytes",
                        LONGEST_ITEM);
        memcpy(job->item, item.data, item.size);
        job->item[item.size] = '\0';

        const int status =
            shell_run(task, &job->shell, &(command){.script = job->script, .argument = job->item});
        if (status != 0)
            rf_provisional(task); /* so that the next run tries it again */
        copy_spool(task, &job->shell.errors, nullptr);
        const outcome done = {item.size, spool_size(&job->shell.output), status};
        spool_write(task, &job->results, (const char *)&done, sizeof done);
        spool_write(task, &job->results, item.data, item.size);
        copy_spool(task, &job->shell.output, &job->results);
    }
}

static void emit_results(rf_task *task)
{
    spool *const results = &((farm *)rf_context(task))->results;
    for (uint64_t offset = 0; offset < spool_size(results);) {
        outcome done;
        memcpy(&done, spool_read(task, results, offset, sizeof done).data, sizeof done);
        offset += sizeof done;
        const rf_text both = spool_read(task, results, offset, done.item_size + done.output_size);
        offset += both.size;

        const rf_text item = {both.data, done.item_size};
        rf_text output = {both.data + item.size, done.output_size};
        output.size -= output.size > 0 && output.data[output.size - 1] == '\n';
        rf_emit_to(task, RESULT_TABLE, item, done.status, output);
        if (done.status != 0)
            rf_emit_to(task, FAILURES_TABLE, item);
    }
    spool_clear(results);
}

/* The ways of other tools to place an item would run here too, and quietly do something else. */
static void check_placement(rf_task *task, const char *typed)
{
    const bool has_function = strstr(typed, "()") != nullptr;
    char quote = '\0';
    for (const char *at = typed; *at != '\0'; at++) {
        const bool starts_word =
            quote == '\0' && (at == typed || strchr(" \t\n;", at[-1]) != nullptr);
        if (starts_word && *at == '#') {
            at += strcspn(at, "\n");
            if (at[strspn(at, " \t\r\n")] == '\0')
                rf_fail_usage(
                    task, "--command cannot end in a comment, since the item is its last argument");
        } else if (*at == '\\' && quote != '\'' && at[1] != '\0') {
            at++;
        } else if (*at == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else if (!has_function && ((quote == '\0' && strncmp(at, "{}", 2) == 0) ||
                                     (quote != '\'' && strncmp(at, "$1", 2) == 0))) {
            rf_fail_usage(task,
                          "--command has %.2s, but the item is added as its last argument; to put "
                          "it elsewhere, define a function: 'f() { COMMAND \"$1\" ...; }; f'",
                          at);
        }
    }
}

/* The command with "$@" behind it, which must be an argument and not a command of its own. */
static const char *script_for(rf_task *task, const char *typed)
{
    size_t size = strlen(typed);
    while (size > 0 && strchr(" \t\r\n", typed[size - 1]) != nullptr)
        size--;
    if (size == 0)
        rf_fail_usage(task, "--command is empty");
    if (strchr(";&|", typed[size - 1]) != nullptr && (size < 2 || typed[size - 2] != '\\'))
        rf_fail_usage(task, "--command cannot end in '%c', since the item is its last argument",
                      typed[size - 1]);
    check_placement(task, typed);
    return rf_format(task, "%.*s \"$@\"", (int)size, typed);
}

static void note_failures(rf_task *task, rf_data *failures, uint64_t items)
{
    const rf_batch *const summary = rf_gather(task, failures);
    const int64_t failed = rf_ints(summary, 0)[0];
    const rf_text example = rf_texts(summary, 1)[0];
    if (failed > 0)
        rf_note(task, true,
                "the command failed for %" PRId64 " of %" PRIu64
                " items, such as '%.*s'; see the column `status`",
                failed, items, (int)example.size, example.data);
}

static void drive(rf_task *task)
{
    farm *const job = rf_context(task);
    teardown(job);
    job->shell = shell_create(task);
    job->script = script_for(task, rf_option_text(task, "command"));

    const rf_source lines = {.record = RF_LINES(1), .chunk_size = 1}, files = {.record = RF_FILES};
    rf_data *results[2];
    rf_run(task,
           &(rf_stage){.name = "each",
                       .input = rf_open(task, rf_option_flag(task, "lines") ? &lines : &files),
                       .map = run_items,
                       .end = emit_results,
                       .tables = RF_TABLES({.values = "input text, status int, output text"},
                                           {.name = "failures",
                                            .values = "input text",
                                            .reduce = "count() as failed, min(input) as example"})},
           results);
    note_failures(task, results[FAILURES_TABLE], rf_data_rows(task, results[RESULT_TABLE]));
    rf_publish(task, "result", results[RESULT_TABLE]);
}

/* clang-format off */
RF_JOB(.summary = "Run a command for each file or line, spread over the ranks", .revision = "rankfold each 1",
       .setup = setup, .teardown = teardown, .drive = drive, .external = true,
       .options = RF_OPTIONS(
           {.name = "command", .argument = "CMD", .required = true,
            .help = "a shell command; the file's path or the line is its last argument"},
           {.name = "lines", .type = RF_OPTION_FLAG,
            .help = "run it for each line of the inputs that is not empty"},
           {.name = "retries", .type = RF_OPTION_INT, .argument = "N",
            .help = "how many more times to try an item that fails", .fallback = "0"}));
/* clang-format on */
