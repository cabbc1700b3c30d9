#include "launch/batch.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/join.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* The warning comes a tenth of the time limit before its end, within these bounds. */
    LEAST_WARNING_SECONDS = 10,
    USUAL_WARNING_SECONDS = 120,
    MOST_WARNING_SECONDS = 600,
    /* Ends a job with a task that no time limit is long enough for. */
    MOST_RESTARTS = 100
};

/* The last value of an option, given as -xV, -x V, --name=V or --name V; "" for a bare flag. Like
 * sbatch, takes any start of the name that is at least `unique` long. */
static const char *find_option(char *const *words, char letter, const char *name, size_t unique)
{
    const char *value = nullptr;
    for (; words != nullptr && *words != nullptr; words++) {
        const char *const word = *words;
        const size_t size = strcspn(word, "=");
        const char *const following = words[1] != nullptr ? words[1] : "";
        if (word[0] == '-' && letter != 0 && word[1] == letter)
            value = word[2] != '\0' ? word + 2 : following;
        else if (size >= unique && strncmp(word, name, size) == 0)
            value = word[size] == '=' ? word + size + 1 : following;
    }
    return value;
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
static int64_t read_minutes(const char *limit)
{
    const char *const dash = strchr(limit, '-');
    int64_t parts[3] = {};
    size_t count = 0;
    char *at = (char *)(dash != nullptr ? dash + 1 : limit);
    do
        parts[count++] = strtol(at, &at, 10) % INT32_MAX;
    while (count < COUNT_OF(parts) && *at++ == ':');
    if (dash != nullptr)
        return (strtol(limit, nullptr, 10) % INT32_MAX * 24 + parts[0]) * 60 + parts[1];
    return count == 3 ? parts[0] * 60 + parts[1] + (parts[2] > 0) : parts[0] + (parts[1] > 0);
}

void batch_read_options(batch_options *options)
{
    char *const *const words = options->words.items;
    options->dependent = find_option(words, 'd', "--dependency", strlen("--dep")) != nullptr;
    options->test_only = find_option(words, 0, "--test-only", strlen("--te")) != nullptr;
    options->requeue = find_option(words, 0, "--no-requeue", strlen("--no-r")) == nullptr &&
                       getenv("SBATCH_NO_REQUEUE") == nullptr;
    options->array = find_option(words, 'a', "--array", strlen("--ar"));
    if (options->array == nullptr)
        options->array = getenv("SBATCH_ARRAY_INX");
    const char *limit = find_option(words, 't', "--time", strlen("--time"));
    if (limit == nullptr)
        limit = getenv("SBATCH_TIMELIMIT");
    options->minutes = limit != nullptr ? read_minutes(limit) : 0;
}

char *batch_expand(const char *path, const char *index)
{
    buffer expanded = {};
    for (const char *mark; (mark = strstr(path, "%a")) != nullptr; path = mark + 2)
        buffer_printf(&expanded, "%.*s%s", (int)(mark - path), path, index);
    buffer_printf(&expanded, "%s", path);
    buffer_string(&expanded);
    return expanded.data;
}

static void put_path(buffer *script, const char *path, bool array)
{
    buffer word = {};
    shell_put_word(&word, path);
    /* Inside a quoted word, the quotes close around the variable. */
    const char *const index =
        word.data[0] == '\'' ? "'\"$SLURM_ARRAY_TASK_ID\"'" : "\"$SLURM_ARRAY_TASK_ID\"";
    char *const expanded = batch_expand(buffer_string(&word), array ? index : "%a");
    buffer_printf(script, " %s", expanded);
    free(expanded);
    buffer_free(&word);
}

static void put_header(buffer *script, const batch_options *options, const char *name)
{
    buffer_printf(script, "#!/bin/bash\n#SBATCH --job-name=rankfold-");
    for (; *name != '\0'; name++)
        buffer_put(script, isalnum((unsigned char)*name) ? name : "_", 1);
    const int64_t warning =
        options->minutes <= 0
            ? USUAL_WARNING_SECONDS
            : MIN(MAX(options->minutes * 6, LEAST_WARNING_SECONDS), MOST_WARNING_SECONDS);
    buffer_printf(script, "\n#SBATCH --signal=B:USR1@%" PRId64 "\n#SBATCH --open-mode=append\n%s",
                  warning, options->requeue ? "#SBATCH --requeue\n" : "");
    buffer_printf(script, "# For: sbatch");
    shell_put_words(script, options->words.items);
    buffer_printf(script, "\n\n");
}

static void put_command(buffer *script, const batch_run *run, bool array)
{
    char *const folder = getcwd(nullptr, 0);
    buffer_printf(script, "cd");
    put_path(script, folder != nullptr ? folder : ".", false);
    buffer_printf(script, " || exit\n");
    free(folder);
    buffer_printf(script, "output_state() { stat -L -c '%%i %%z' --");
    put_path(script, run->output, array);
    buffer_printf(script, " 2>/dev/null; }\nbefore=$(output_state)\n");
    if (run->launcher != nullptr)
        buffer_printf(script, "export RANKFOLD_LAUNCHER=%s\n", run->launcher);
    buffer_printf(script, "\n# USR1 warns of the time limit. On either signal the run saves its "
                          "work and stops.\n"
                          "trap 'warned=1; kill -USR1 \"$run\" 2>/dev/null' USR1\n"
                          "trap 'warned=; kill -TERM \"$run\" 2>/dev/null' TERM\n"
                          "warned=\n");
    shell_put_word(script, program_self());
    shell_put_words(script, STRINGS("run", (char *)run->job, "-n", "all"));
    shell_put_words(script, run->options);
    buffer_printf(script, " \\\n    -o");
    put_path(script, run->output, array);
    buffer_printf(script, " --checkpoint");
    put_path(script, run->checkpoint, array);
    if (run->inputs != nullptr)
        buffer_printf(script, " \\\n    --");
    for (char *const *input = run->inputs; input != nullptr && *input != nullptr; input++)
        put_path(script, *input, array);
    buffer_printf(script, " &\n"
                          "run=$!\n"
                          "while kill -0 \"$run\" 2>/dev/null; do wait \"$run\"; done\n"
                          "wait \"$run\"\n"
                          "status=$?\n"
                          "# srun can report success when no task started.\n"
                          "if ((status == 0)) && [[ $(output_state) == \"$before\" ]]; then\n"
                          "    echo 'rankfold: the launcher ended, but no result was written' >&2\n"
                          "    status=1\n"
                          "fi\n");
}

static void put_clean_up(buffer *script, const char *snapshot, bool array)
{
    buffer_printf(script, "\nsnapshot=");
    shell_put_word(script, snapshot);
    if (array)
        buffer_printf(
            script, "\nif ((status == 0)); then\n"
                    "    : >\"$snapshot/done.$SLURM_ARRAY_TASK_ID\"\n"
                    "    finished=(\"$snapshot\"/done.*)\n"
                    "    ((${#finished[@]} < SLURM_ARRAY_TASK_COUNT)) || rm -rf -- \"$snapshot\"\n"
                    "fi\n");
    else
        buffer_printf(script, "\n((status != 0)) || rm -rf -- \"$snapshot\"\n");
}

void batch_write_script(const batch_options *options, const batch_run *run, buffer *script)
{
    put_header(script, options, run->name);
    put_command(script, run, options->array != nullptr);
    if (options->requeue)
        buffer_printf(script,
                      "\n# Above 128, the signal came before the run could catch it.\n"
                      "if [[ $warned ]] && ((status == %d || status > 128)) &&\n"
                      "    ((${SLURM_RESTART_COUNT:-0} < %d)); then\n"
                      "    scontrol requeue \"%s\"\n"
                      "fi\n",
                      STATUS_STOPPED, MOST_RESTARTS,
                      options->array != nullptr ? "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
                                                : "$SLURM_JOB_ID");
    if (run->snapshot != nullptr)
        put_clean_up(script, run->snapshot, options->array != nullptr);
    buffer_printf(script, "exit \"$status\"\n");
}

/* Passes on what sbatch prints, "ID" or "ID;CLUSTER", at once: with --wait it then stays. */
static bool print_id(int descriptor)
{
    FILE *const printed = fdopen(descriptor, "r");
    bool any = false;
    char line[256];
    while (printed != nullptr && fgets(line, sizeof line, printed) != nullptr) {
        any = any || isdigit((unsigned char)line[0]);
        printf("%.*s\n", (int)strcspn(line, ";\n"), line);
        fflush(stdout);
    }
    if (printed != nullptr)
        fclose(printed);
    return any;
}

/* sbatch hands its environment to the new job, where the tasks and memory of the job that we are
 * inside would pass for its own. */
static void forget_enclosing_job(void)
{
    unsetenv(INSIDE_JOB_VARIABLE);
    if (getenv("SLURM_JOB_ID") == nullptr)
        return;
    string_list variables = {};
    strings_add_all(&variables, environ);
    for (size_t i = 0; i < variables.count; i++) {
        char *const name = variables.items[i];
        name[strcspn(name, "=")] = '\0';
        if (fnmatch("@(SLURM_!(CONF*|CLUSTERS|JWT)|PMIX_!(MCA_*)|PMI_*|OMPI_COMM_*)", name,
                    FNM_EXTMATCH) == 0)
            unsetenv(name);
    }
    strings_free(&variables);
}

bool batch_submit(const batch_options *options, const char *script, bool *queued)
{
    forget_enclosing_job();
    string_list command = {};
    strings_add_all(&command, STRINGS("sbatch", "--parsable"));
    strings_add_all(&command, options->words.items);
    int ends[2] = {-1, -1};
    const pid_t sbatch =
        pipe2(ends, O_CLOEXEC) == 0
            ? process_start(command.items, (process_options){.input = script}, ends[1])
            : -1;
    strings_free(&command);
    if (sbatch < 0)
        return fail_errno("cannot run sbatch");
    close(ends[1]);
    const bool has_id = print_id(ends[0]);
    const int status = process_wait(sbatch);
    *queued = has_id || (status == 0 && !options->test_only);
    if (status == 0)
        return true;
    if (!*queued)
        return fail("sbatch refused the job; its message is above");
    return fail_with(status == STATUS_USAGE || status == STATUS_STOPPED ? (exit_status)status
                                                                        : STATUS_FAILED,
                     "the job ended with status %d; see its log, by default slurm-ID.out", status);
}
