/* rankfold run */
#include "cli/commands.h"

#include "base/error.h"
#include "base/wholefile.h"
#include "cli/help.h"
#include "comm/comm.h"
#include "input/files.h"
#include "launch/join.h"
#include "launch/start.h"

/* Starting ranks takes about as long as one core needs for this much input. */
#define WORTH_RANKS (64 * MIB)
#define WORTH_ONE_MORE_RANK (8 * MIB)

/* How many bytes of plain input take as long as one byte of this file. */
static uint64_t weight_of(const char *path)
{
    static const struct {
        const char *suffix;
        uint64_t weight;
    } compressed[] = {{".gz", 8}, {".zst", 8}, {".xz", 32}, {".bz2", 64}};
    for (size_t i = 0; i < COUNT_OF(compressed); i++)
        if (has_suffix(path, compressed[i].suffix))
            return compressed[i].weight;
    return 1;
}

/* Bytes of plain input. An input that cannot be listed is left for the run to report. */
static bool measure_work(const run_config *config, uint64_t *work)
{
    if (config->input_count == 0)
        return run_check(config, work);
    file_list inputs = {};
    const char *const own[] = {config->output.path, config->checkpoint, nullptr};
    for (size_t i = 0; i < config->input_count && !failed(); i++)
        files_add(&inputs, config->inputs[i], own[0] != nullptr ? own : own + 1);
    error_clear();
    for (size_t i = 0; i < inputs.count; i++)
        *work += inputs.files[i].size * weight_of(inputs.files[i].path);
    files_free(&inputs);
    return true;
}

/* The ranks to start, or 0 on failure. */
static int32_t choose_ranks(const run_request *request)
{
    if (request->ranks > 0)
        return request->ranks;
    const int32_t available = launch_available_ranks();
    if (available == 1 || request->ranks == RANKS_ALL || request->plugin->job->external)
        return available;
    uint64_t work = 0;
    if (!measure_work(&request->config, &work))
        return 0;
    return work < WORTH_RANKS ? 1 : (int32_t)MIN(work / WORTH_ONE_MORE_RANK, (uint64_t)available);
}

static bool run_request_on(run_request *request, launcher_state launcher, char *const *arguments)
{
    if (launcher == LAUNCHER_UNUSABLE && request->ranks != 1)
        return launch_fail_unusable();
    if (request_complete(request) && comm_rank() == 0)
        request_check_files(request);
    if (!comm_agree())
        return false;

    if (launcher == LAUNCHER_NONE) {
        const int32_t ranks = choose_ranks(request);
        if (ranks != 1)
            return ranks > 0 &&
                   launch_ranks(ranks, arguments, request->config.checkpoint != nullptr);
    } else if (request->ranks > 0 && request->ranks != comm_size() && comm_rank() == 0) {
        tell_user("-n %d is ignored: the launcher started %d", request->ranks, comm_size());
    }
    if (comm_rank() == 0 && request->config.output.path != nullptr &&
        request_output_file(request) == nullptr)
        launch_take_output();
    return run_job(&request->config);
}

bool command_run(int, char **arguments)
{
    const launcher_state launcher = launch_join();
    run_request request;
    bool done = request_parse(&request, arguments + 1);
    if (done && !request.help)
        done = run_request_on(&request, launcher, arguments);
    else if (done && launch_is_first())
        print_run_help(&request);
    request_free(&request);
    return done;
}
