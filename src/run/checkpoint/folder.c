#include "run/checkpoint/folder.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/error.h"
#include "comm/comm.h"
#include "run/checkpoint/file.h"
#include "run/checkpoint/job_digest.h"
#include "run/progress.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUR_FILES ".rankfold-"
#define LOCK_NAME ".rankfold.lock"
#define PARTIAL ".part"
#define DEFAULT_INTERVAL 60.0
#define WORK_TO_SAVING 25 /* by default, so that saving takes at most 4% of the time */

struct checkpoint {
    const run_config *config;
    int folder;
    int lock;
    char ours[sizeof OUR_FILES + 17];
    buffer kept; /* saved_names */
};

static bool lock_folder(checkpoint *saved)
{
    const char *const path = saved->config->checkpoint;
    saved->lock = openat(saved->folder, LOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (saved->lock < 0)
        return fail_errno("cannot write to the checkpoint %s", path);
    /* Some cluster file systems have no locks; there the output's own check has to do. A run that
     * ended just now has unlinked the lock, which then holds nobody off. */
    struct stat status;
    if ((flock(saved->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        fstat(saved->lock, &status) == 0 && status.st_nlink > 0)
        return true;
    close(saved->lock);
    saved->lock = -1;
    return fail(
        "another run is using the checkpoint %s; wait for it, or choose another --checkpoint",
        path);
}

static bool open_folder(checkpoint *saved)
{
    const char *const path = saved->config->checkpoint;
    if (comm_rank() == 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
        return fail_errno("cannot make the checkpoint folder %s", path);
    saved->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return saved->folder >= 0 ||
           fail_errno("cannot open the checkpoint folder %s, which all ranks must share", path);
}

checkpoint *checkpoint_open(const run_config *config)
{
    checkpoint *const saved = xmalloc(sizeof *saved);
    *saved = (checkpoint){.config = config, .folder = -1, .lock = -1};
    if (comm_rank() == 0 && open_folder(saved))
        lock_folder(saved);
    if (comm_agree() && comm_rank() != 0)
        open_folder(saved);
    if (comm_agree())
        return saved;
    checkpoint_close(saved);
    return nullptr;
}

void checkpoint_close(checkpoint *saved)
{
    if (saved == nullptr)
        return;
    if (saved->lock >= 0) {
        unlinkat(saved->folder, LOCK_NAME, 0);
        rmdir(saved->config->checkpoint); /* only if nothing is left in it */
        close(saved->lock);
    }
    if (saved->folder >= 0)
        close(saved->folder);
    buffer_free(&saved->kept);
    free(saved);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

typedef void file_visitor(const checkpoint *saved, const char *file, void *context);

static void visit_files(const checkpoint *saved, const char *prefix, file_visitor *visit,
                        void *context)
{
    struct dirent **entries = nullptr;
    const int count = scandirat(saved->folder, ".", &entries, nullptr, alphasort);
    for (int i = 0; i < count; i++) {
        if (starts_with(entries[i]->d_name, prefix))
            visit(saved, entries[i]->d_name, context);
        free(entries[i]);
    }
    free((void *)entries);
}

static void count_by_owner(const checkpoint *saved, const char *file, void *counts)
{
    ((size_t *)counts)[starts_with(file, saved->ours)]++;
}

static saved_name claim_name(const run_config *config)
{
    uint64_t digest = 0;
    digest_string(&digest, config->output.path);
    return saved_prefix("output", digest);
}

static void match_claim(const checkpoint *saved, const char *file, void *found)
{
    *(bool *)found |= strstr(file, claim_name(saved->config).text) != nullptr;
}

bool checkpoint_owns_output(const run_config *config)
{
    const checkpoint saved = {
        .config = config,
        .folder =
            comm_rank() == 0 ? open(config->checkpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1};
    bool found = false;
    if (saved.folder >= 0) {
        visit_files(&saved, OUR_FILES, match_claim, &found);
        close(saved.folder);
    }
    return comm_max(found) != 0;
}

void checkpoint_claim_output(checkpoint *saved)
{
    const saved_name name = claim_name(saved->config);
    char *const whole = xasprintf("%s%s", saved->ours, name.text);
    /* Without it, the next run only asks for --overwrite. */
    const int file = openat(saved->folder, whole, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file >= 0)
        close(file);
    free(whole);
    checkpoint_keep(saved, name.text);
}

void checkpoint_begin(checkpoint *saved)
{
    const uint64_t job = comm_max(comm_rank() == 0 ? job_digest(saved->config) : 0);
    snprintf(saved->ours, sizeof saved->ours, OUR_FILES "%016" PRIx64 "-", job);
    saved->kept.size = 0;
    size_t counts[2] = {};
    if (comm_rank() == 0)
        visit_files(saved, OUR_FILES, count_by_owner, counts);
    if (counts[false] > 0 && counts[true] == 0)
        progress_note("The release, the plugin or an option has changed since %s was saved: "
                      "starting over.",
                      saved->config->checkpoint);
}

void checkpoint_keep(checkpoint *saved, const char *prefix)
{
    snprintf(buffer_extend(&saved->kept, sizeof(saved_name)), sizeof(saved_name), "%s", prefix);
}

static void remove_unless_kept(const checkpoint *saved, const char *file, void *)
{
    const saved_name *const kept = (const saved_name *)saved->kept.data;
    const bool may_stay =
        saved->config->incremental && starts_with(file, saved->ours) && !strstr(file, PARTIAL);
    for (size_t i = 0; may_stay && i < saved->kept.size / sizeof *kept; i++)
        if (starts_with(file + strlen(saved->ours), kept[i].text))
            return;
    unlinkat(saved->folder, file, 0);
}

static void remove_work(const checkpoint *saved, const char *file, void *unused)
{
    if (strstr(file, "-input-") == nullptr && strstr(file, "-output-") == nullptr)
        remove_unless_kept(saved, file, unused);
}

void checkpoint_clean(checkpoint *saved)
{
    /* In this order, a kill half way leaves a checkpoint that still makes sense. */
    visit_files(saved, OUR_FILES, remove_work, nullptr);
    visit_files(saved, OUR_FILES, remove_unless_kept, nullptr);
}

bool checkpoint_due(const checkpoint *saved, double began, double ended)
{
    const double given = saved->config->checkpoint_every;
    return clock_seconds() - ended >=
           (given >= 0 ? given : fmax(DEFAULT_INTERVAL, WORK_TO_SAVING * (ended - began)));
}

uint64_t unique_number(void)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        fail_errno("cannot get a random number");
    return number;
}

saved_name saved_prefix(const char *kind, uint64_t subject)
{
    saved_name name = {{}};
    snprintf(name.text, sizeof name.text, "%s-%016" PRIx64 "-", kind, subject);
    return name;
}

saved_name saved_unique_name(const char *kind, uint64_t subject)
{
    saved_name name = saved_prefix(kind, subject);
    snprintf(strchr(name.text, '\0'), sizeof "0123456789abcdef", "%016" PRIx64, unique_number());
    return name;
}

static void list_whole_file(const checkpoint *saved, const char *file, void *names)
{
    if (strstr(file, PARTIAL) == nullptr)
        strncpy(memset(buffer_extend(names, sizeof(saved_name)), 0, sizeof(saved_name)),
                file + strlen(saved->ours), sizeof(saved_name) - 1);
}

void saved_list(const checkpoint *saved, const char *prefix, buffer *names)
{
    char *const whole = xasprintf("%s%s", saved->ours, prefix);
    visit_files(saved, whole, list_whole_file, names);
    free(whole);
}

static void remove_file(const checkpoint *saved, const char *file, void *)
{
    unlinkat(saved->folder, file, 0);
}

void saved_remove(const checkpoint *saved, const char *prefix)
{
    char *const whole = xasprintf("%s%s", saved->ours, prefix);
    visit_files(saved, whole, remove_file, nullptr);
    free(whole);
}

bool saved_write(const checkpoint *saved, const char *name, const buffer *head,
                 const run_list *lists, size_t count)
{
    char *const whole = xasprintf("%s%s", saved->ours, name);
    char *const partial = xasprintf("%s" PARTIAL "%016" PRIx64, whole, unique_number());
    const int file = openat(saved->folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    /* Runs that failed to spill or to be read back are short, and must not be saved as whole. */
    const bool written = file >= 0 && checked_file_write(file, head, lists, count) && !failed() &&
                         fdatasync(file) == 0 &&
                         renameat(saved->folder, partial, saved->folder, whole) == 0 &&
                         (fsync(saved->folder) == 0 || errno == EINVAL);
    if (!written) {
        fail_errno("cannot save to the checkpoint %s", saved->config->checkpoint);
        unlinkat(saved->folder, partial, 0);
    }
    if (file >= 0)
        close(file);
    free(partial);
    free(whole);
    return written;
}

saved_status saved_read(const checkpoint *saved, const char *name, buffer *head, run_set *sets,
                        size_t count)
{
    char *const whole = xasprintf("%s%s", saved->ours, name);
    const int file = openat(saved->folder, whole, O_RDONLY | O_CLOEXEC);
    saved_status status = file < 0 && errno == ENOENT ? SAVED_MISSING : SAVED_FAILED;
    if (file >= 0) {
        status = checked_file_read(file, head, sets, count);
        close(file);
    } else if (status == SAVED_FAILED) {
        fail_errno("cannot open it");
    }
    if (status == SAVED_FAILED)
        error_prefix("%s/%s", saved->config->checkpoint, whole);
    free(whole);
    return status;
}

void checkpoint_report_damage(const checkpoint *saved)
{
    progress_note("The checkpoint %s is damaged: doing that work again.",
                  saved->config->checkpoint);
}
