/* The parts of a request that depend on the machine and its files. */
#include "cli/request.h"

#include "base/error.h"
#include "base/wholefile.h"
#include "comm/comm.h"
#include "launch/machine.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { BUDGET_PERCENT = 70 };

const char *request_output_file(const run_request *request)
{
    const char *const path = request->config.output.path;
    return path != nullptr && strcmp(path, "-") != 0 ? path : nullptr;
}

static bool is_writable_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) && access(path, W_OK | X_OK) == 0;
}

/* Spilling to memory would free none. */
static bool is_folder_on_disk(const char *path)
{
    struct statfs system;
    return is_writable_folder(path) && statfs(path, &system) == 0 && system.f_type != TMPFS_MAGIC &&
           system.f_type != RAMFS_MAGIC;
}

static const char *default_scratch(run_request *request)
{
    const char *temporary = getenv("TMPDIR");
    if (temporary == nullptr || !is_writable_folder(temporary))
        temporary = "/tmp";
    if (is_folder_on_disk(temporary))
        return temporary;
    const char *const result = request_output_file(request);
    char *const folder = path_folder(result != nullptr ? result : "");
    const char *const beside = arena_printf(&request->texts, "%s", folder);
    free(folder);
    return is_folder_on_disk(beside) ? beside : temporary;
}

bool request_complete(run_request *request)
{
    run_config *const config = &request->config;
    if (config->memory == 0)
        config->memory = machine_memory() / 100 * BUDGET_PERCENT / (uint64_t)comm_host_size();
    if (config->scratch == nullptr)
        config->scratch = default_scratch(request);
    else if (!is_writable_folder(config->scratch))
        return fail_errno("--scratch %s", config->scratch);

    if (config->incremental && config->checkpoint == nullptr) {
        if (request_output_file(request) == nullptr)
            return fail_usage("%s keeps its state beside the output; give -o FILE, or --checkpoint "
                              "DIR",
                              config->watch > 0 ? "--watch" : "--incremental");
        config->checkpoint = arena_printf(&request->texts, "%s.ckpt", config->output.path);
    }
    if (config->checkpoint_every >= 0 && config->checkpoint == nullptr)
        return fail_usage("--checkpoint-every needs --checkpoint DIR");
    return true;
}

bool request_check_files(const run_request *request)
{
    const rf_option *const options = request->plugin->job->options;
    for (size_t i = 0; options != nullptr && options[i].name != nullptr; i++) {
        const char *const path = request->job_options[i];
        if (options[i].type == RF_OPTION_FILE && path != nullptr && access(path, R_OK) != 0)
            return fail_errno("--%s %s", options[i].name, path);
    }
    return true;
}
