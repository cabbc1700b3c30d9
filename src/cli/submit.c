/* rankfold submit */
#include "cli/commands.h"

#include "base/error.h"
#include "base/wholefile.h"
#include "cli/help.h"
#include "launch/batch.h"

#include <unistd.h>

#define USAGE "rankfold submit [SBATCH-OPTION...] -- JOB [OPTION...] [INPUT...]"

typedef struct {
    batch_options sbatch;
    bool dry_run;
    const char *launcher;
    run_request request;
    batch_run run;
} submission;

static void print_submit_help(void)
{
    printf(
        "Usage: " USAGE "\n"
        "\n"
        "Checks the job, queues it with sbatch and prints its id. The job needs -o FILE. It\n"
        "checkpoints to FILE.ckpt, and near its time limit saves and requeues itself.\n"
        "With --array, %%a is the task's index in the inputs and in -o.\n"
        "\n"
        "Before the --, besides sbatch's own options:\n"
        "  --dry-run                   print the batch script, and queue nothing\n"
        "  --launcher mpirun|srun      what starts the ranks (default: mpirun, if there is one)\n"
        "\n"
        "Examples:\n"
        "  rankfold submit -N 4 -t 2:00:00 -- wordcount books/ -o words.h5\n"
        "  rankfold submit --array 1990-1999 -n 8 -- flights 'flights/%%a.csv' -o 'year-%%a.h5'\n");
}

/* Reads up to the "--", and gives what follows it, or nullptr. */
static char **read_own_options(submission *job, char **words)
{
    static const char launcher_is[] = "--launcher=";
    for (; *words != nullptr && strcmp(*words, "--") != 0; words++) {
        if (strcmp(*words, "--dry-run") == 0)
            job->dry_run = true;
        else if (strcmp(*words, "--launcher") == 0 && words[1] != nullptr)
            job->launcher = *++words;
        else if (strncmp(*words, launcher_is, strlen(launcher_is)) == 0)
            job->launcher = *words + strlen(launcher_is);
        else
            strings_add(&job->sbatch.words, *words);
    }
    batch_read_options(&job->sbatch);
    if (*words == nullptr)
        fail_usage("submit needs -- before the job: " USAGE);
    else if (job->launcher != nullptr && strcmp(job->launcher, "mpirun") != 0 &&
             strcmp(job->launcher, "srun") != 0)
        fail_usage("--launcher '%s': it takes mpirun or srun", job->launcher);
    return failed() ? nullptr : words + 1;
}

static bool describe_run(submission *job)
{
    run_request *const request = &job->request;
    const char *const result = request_output_file(request);
    if (result == nullptr)
        return fail_usage("submit needs -o FILE after the job, to keep the result in");
    if (request->config.checkpoint == nullptr)
        request->config.checkpoint = arena_printf(&request->texts, "%s.ckpt", result);
    if (job->sbatch.array != nullptr &&
        (strstr(result, "%a") == nullptr || strstr(request->config.checkpoint, "%a") == nullptr))
        return fail_usage("with --array, %s needs %%a in its name, or the tasks would share it",
                          strstr(result, "%a") == nullptr ? "-o" : "--checkpoint");
    job->run = (batch_run){.name = request->plugin->name,
                           .job = request->job,
                           .launcher = job->launcher,
                           .options = request->other_words.items,
                           .inputs = request->inputs.items,
                           .output = result,
                           .checkpoint = request->config.checkpoint};
    return true;
}

/* A path as the array's first task will see it. */
static const char *for_first_task(submission *job, const char *path)
{
    if (job->sbatch.array == nullptr)
        return path;
    arena *const texts = &job->request.texts;
    char *const expanded =
        batch_expand(path, arena_printf(texts, "%ld", strtol(job->sbatch.array, nullptr, 10)));
    const char *const kept = arena_printf(texts, "%s", expanded);
    free(expanded);
    return kept;
}

/* Finds now what would otherwise fail after hours in the queue. */
static bool check_run(submission *job)
{
    run_request *const request = &job->request;
    run_config *const config = &request->config;
    const char **const inputs = arena_alloc(&request->texts, config->input_count * sizeof *inputs);
    for (size_t i = 0; i < config->input_count; i++)
        inputs[i] = for_first_task(job, config->inputs[i]);
    config->inputs = inputs;
    config->output.path = for_first_task(job, config->output.path);
    config->checkpoint = for_first_task(job, config->checkpoint);
    config->scratch = nullptr; /* it may exist only on the nodes */
    if (!request_complete(request))
        return false;

    output_options writing = config->output;
    writing.overwrite =
        writing.overwrite || (config->incremental && !access(config->checkpoint, F_OK));
    output *const target = output_open(&writing);
    if (target == nullptr)
        return false;
    output_close(target);
    uint64_t input_bytes = 0;
    return job->sbatch.dependent ||
           (request_check_files(request) && run_check(config, &input_bytes));
}

/* Copies the plugin to a hidden folder beside the output, which the nodes can reach. */
static bool take_snapshot(submission *job)
{
    run_request *const request = &job->request;
    char *const beside = path_folder(request->config.output.path);
    char *const folder = arena_printf(&request->texts, "%s%s/.rankfold-job-XXXXXX",
                                      beside[0] == '-' ? "./" : "", beside);
    free(beside);
    if (mkdtemp(folder) == nullptr)
        return fail_errno("cannot keep a copy of the job in %s", folder);
    job->run.snapshot = folder;
    job->run.job = arena_printf(&request->texts, "%s/%s.so", folder, request->plugin->name);
    const buffer *const image = &request->plugin->image;
    return write_new_file(job->run.job, image->data, image->size) ||
           fail_errno("cannot write %s", job->run.job);
}

static bool queue(submission *job)
{
    char *const sbatch = program_find("sbatch");
    if (sbatch == nullptr)
        return fail("sbatch was not found; submit from a Slurm cluster's login node, or use "
                    "`rankfold run` here");
    free(sbatch);
    bool queued = false;
    if (take_snapshot(job)) {
        buffer script = {};
        batch_write_script(&job->sbatch, &job->run, &script);
        batch_submit(&job->sbatch, buffer_string(&script), &queued);
        buffer_free(&script);
    }
    if (!queued && job->run.snapshot != nullptr) {
        unlink(job->run.job);
        rmdir(job->run.snapshot);
    }
    return !failed();
}

static bool print_script(const submission *job)
{
    buffer script = {};
    batch_write_script(&job->sbatch, &job->run, &script);
    fputs(buffer_string(&script), stdout);
    buffer_free(&script);
    return true;
}

bool command_submit(int count, char **arguments)
{
    if (count > 1 && asks_for_help(arguments[1])) {
        print_submit_help();
        return true;
    }
    submission job = {};
    char **const run_words = read_own_options(&job, arguments + 1);
    bool done = run_words != nullptr && request_parse(&job.request, run_words);
    if (done && job.request.help)
        print_run_help(&job.request);
    else if (done)
        done = describe_run(&job) && check_run(&job) &&
               (job.dry_run ? print_script(&job) : queue(&job));
    request_free(&job.request);
    strings_free(&job.sbatch.words);
    return done;
}
