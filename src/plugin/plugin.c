#include "plugin/plugin.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/wholefile.h"
#include "comm/comm.h"
#include "plugin/cache.h"
#include "plugin/installed.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

static bool fail_unknown_job(const char *job)
{
    string_list names = installed_jobs();
    const char *const nearest = nearest_name(job, (const char *const *)names.items, names.count);
    char *const source = xasprintf("%s.c", job);
    if (access(source, F_OK) == 0)
        fail_usage("no bundled job is named '%s'; did you mean %s?", job, source);
    else if (names.count == 0)
        installed_fail_no_jobs();
    else if (nearest != nullptr)
        fail_usage("unknown job '%s'; did you mean %s?", job, nearest);
    else
        fail_usage("unknown job '%s'; name a .c file, a .so file or one of `rankfold jobs`", job);
    free(source);
    strings_free(&names);
    return false;
}

static bool fetch(const char *job, buffer *image, char **path)
{
    if (has_suffix(job, ".c"))
        return cache_fetch(job, image, path);
    if (has_suffix(job, ".so")) {
        *path = realpath(job, nullptr);
        return (*path != nullptr && read_whole_file(*path, image)) || fail_errno("%s", job);
    }
    *path = installed_job_path(job);
    return (strchr(job, '/') == nullptr && read_whole_file(*path, image)) || fail_unknown_job(job);
}

/*
 * Hashes the segments that get loaded, less the header and the build id, so that the folder, the
 * comments and the debugging information make no difference. False for a damaged file, on which
 * the loader would crash.
 */
static bool fingerprint_code(const buffer *image, uint64_t *fingerprint)
{
    Elf64_Ehdr header;
    unpacker from = unpack(image);
    take_bytes(&from, &header, sizeof header);
    if (from.overrun || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phoff > image->size)
        return false;

    char *const code = xcalloc(image->size, 1);
    size_t end = 0;
    bool whole = true;
    from = (unpacker){.next = image->data + header.e_phoff, .left = image->size - header.e_phoff};
    for (size_t i = 0; whole && i < header.e_phnum; i++) {
        Elf64_Phdr part;
        take_bytes(&from, &part, sizeof part);
        whole = !from.overrun && part.p_offset <= image->size &&
                part.p_filesz <= image->size - part.p_offset;
        if (whole && part.p_type == PT_LOAD) {
            memcpy(code + part.p_offset, image->data + part.p_offset, part.p_filesz);
            end = MAX(end, part.p_offset + part.p_filesz);
        } else if (whole && part.p_type == PT_NOTE) {
            memset(code + part.p_offset, 0, part.p_filesz);
        }
    }
    memset(code, 0, sizeof header);
    *fingerprint = XXH3_64bits(code, end);
    free(code);
    return whole;
}

static bool fail_loading(const char *job, const char *path)
{
    const char *cause = dlerror();
    if (strncmp(cause, path, strlen(path)) == 0)
        cause += strlen(path) + strlen(": ");
    const char *advice = "compile it again on this machine";
    if (strstr(cause, "undefined symbol: rf_") != nullptr)
        advice = "it was built for another version of rankfold, so compile it again";
    else if (strstr(cause, "undefined symbol") != nullptr)
        advice = "name its library in the source, on a line such as `// rankfold: -lgsl`";
    else if (strstr(cause, "cannot open shared object") != nullptr)
        advice = "every node needs that library, in a folder of LD_LIBRARY_PATH";
    return fail("cannot load %s: %s; %s", job, cause, advice);
}

/* From `path` if this node has the same bytes there, since debuggers and profilers read the file;
 * else from memory. It stays mapped to the end, for the sake of leak reports. */
static bool open_library(plugin *loaded, const char *job, const char *path)
{
    const int mode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    buffer local = {};
    if (read_whole_file(path, &local) && local.size == loaded->image.size &&
        memcmp(local.data, loaded->image.data, local.size) == 0)
        loaded->library = dlopen(path, mode);
    buffer_free(&local);
    if (loaded->library != nullptr)
        return true;

    loaded->descriptor = memory_file("plugin", loaded->image.data, loaded->image.size);
    if (loaded->descriptor < 0)
        return fail_errno("cannot load %s", job);
    char copy[64];
    snprintf(copy, sizeof copy, "/proc/%d/fd/%d", getpid(), loaded->descriptor);
    loaded->library = dlopen(copy, mode);
    return loaded->library != nullptr || fail_loading(job, copy);
}

static bool open_job(plugin *loaded, const char *job, const char *path)
{
    if (!fingerprint_code(&loaded->image, &loaded->fingerprint))
        return fail("%s is damaged, or is not a compiled plugin; make it with `rankfold build`",
                    has_suffix(job, ".so") ? job : path);
    if (!open_library(loaded, job, path))
        return false;
    loaded->job = dlsym(loaded->library, "rf_this_job");
    if (loaded->job == nullptr)
        return fail("%s has no RF_JOB(...); `rankfold new NAME` writes an example", job);
    if (loaded->job->version == 0 || loaded->job->version > RF_VERSION)
        return fail("%s was built for version %u of the plugin interface, and this rankfold has "
                    "version %d; compile it again with this rankfold's header",
                    job, loaded->job->version, RF_VERSION);
    return true;
}

static char *job_name(const char *job)
{
    const char *const file = basename(job);
    const char *const dot = strrchr(file, '.');
    return dot == nullptr ? xstrdup(file) : xasprintf("%.*s", (int)(dot - file), file);
}

plugin *plugin_load(const char *job)
{
    plugin *const loaded = xmalloc(sizeof *loaded);
    *loaded = (plugin){.name = job_name(job), .descriptor = -1};
    buffer path = {};
    if (comm_rank() == 0) {
        char *found = nullptr;
        if (fetch(job, &loaded->image, &found))
            buffer_printf(&path, "%s", found);
        free(found);
    }
    comm_broadcast(&path, 0);
    if (path.size > 0) {
        comm_broadcast(&loaded->image, 0);
        open_job(loaded, job, buffer_string(&path));
    }
    buffer_free(&path);
    if (comm_agree())
        return loaded;
    plugin_unload(loaded);
    return nullptr;
}

void plugin_unload(plugin *loaded)
{
    if (loaded == nullptr)
        return;
    if (loaded->library != nullptr)
        dlclose(loaded->library);
    if (loaded->descriptor >= 0)
        close(loaded->descriptor);
    buffer_free(&loaded->image);
    free(loaded->name);
    free(loaded);
}
