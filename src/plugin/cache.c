#include "plugin/cache.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wholefile.h"
#include "plugin/compiler.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { CACHE_FORMAT = 1, KEPT_SECONDS = 30 * 24 * 60 * 60 };

typedef struct {
    compilation plan;
    arena paths;
    const char *folder; /* nullptr if there is no home */
    uint64_t command;
} cache_entry;

static const char *cache_folder(arena *paths)
{
    const char *const caches = getenv("XDG_CACHE_HOME");
    const char *const home = getenv("HOME");
    if (caches != nullptr && caches[0] == '/')
        return arena_printf(paths, "%s/rankfold", caches);
    return home != nullptr && home[0] == '/' ? arena_printf(paths, "%s/.cache/rankfold", home)
                                             : nullptr;
}

static uint64_t hash_command(const compilation *plan)
{
    static const char *const search_paths[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"};
    buffer facts = {};
    buffer_put_string(&facts, plan->folder);
    for (size_t i = 0; i < plan->command.count; i++)
        buffer_put_string(&facts, plan->command.items[i]);
    for (size_t i = 0; i < COUNT_OF(search_paths); i++) {
        const char *const value = getenv(search_paths[i]);
        buffer_put_string(&facts, value != nullptr ? value : "");
    }
    struct stat compiler = {};
    stat(plan->command.items[0], &compiler);
    buffer_put_u64(&facts, (uint64_t)compiler.st_size);
    buffer_put(&facts, &compiler.st_mtim, sizeof compiler.st_mtim);
    const uint64_t hash = XXH3_64bits_withSeed(facts.data, facts.size, CACHE_FORMAT);
    buffer_free(&facts);
    return hash;
}

static const char *list_path(cache_entry *entry)
{
    return arena_printf(&entry->paths, "%s/%016" PRIx64 ".used", entry->folder, entry->command);
}

/* Where the plugin made of the listed files, as they are now, belongs. nullptr if one is gone. */
static const char *object_path(cache_entry *entry, const buffer *list)
{
    uint64_t hash = entry->command;
    buffer contents = {};
    bool readable = list->size > 0;
    for (unpacker from = unpack(list); readable && from.left > 0;) {
        readable = read_whole_file(take_string(&from), &contents);
        hash = XXH3_64bits_withSeed(contents.data, contents.size, hash);
    }
    buffer_free(&contents);
    return readable ? arena_printf(&entry->paths, "%s/%.64s-%016" PRIx64 ".so", entry->folder,
                                   basename(entry->plan.source), hash)
                    : nullptr;
}

static const char *look_up(cache_entry *entry, buffer *image)
{
    buffer list = {};
    const char *path = nullptr;
    if (entry->folder != nullptr && read_whole_file(list_path(entry), &list))
        path = object_path(entry, &list);
    buffer_free(&list);
    return path != nullptr && read_whole_file(path, image) && image->size > 0 ? path : nullptr;
}

static void remove_old_entries(const char *folder)
{
    DIR *const listing = opendir(folder);
    if (listing == nullptr)
        return;
    for (const struct dirent *file; (file = readdir(listing)) != nullptr;) {
        struct stat status;
        if (fstatat(dirfd(listing), file->d_name, &status, 0) == 0 &&
            status.st_mtime < time(nullptr) - KEPT_SECONDS)
            unlinkat(dirfd(listing), file->d_name, 0);
    }
    closedir(listing);
}

static bool changed_since(const string_list *files, struct timespec start)
{
    for (size_t i = 0; i < files->count; i++) {
        struct stat status;
        if (stat(files->items[i], &status) != 0 || status.st_ctim.tv_sec > start.tv_sec ||
            (status.st_ctim.tv_sec == start.tv_sec && status.st_ctim.tv_nsec > start.tv_nsec))
            return true;
    }
    return false;
}

/* Moves a new plugin into the cache and gives its path there, or nullptr. One whose files were
 * edited after `start` may not be what they say now, and is not kept. */
static const char *store(cache_entry *entry, const char *built, const string_list *used,
                         struct timespec start)
{
    buffer list = {};
    for (size_t i = 0; i < used->count; i++)
        buffer_put_string(&list, used->items[i]);
    const char *path = object_path(entry, &list);
    if (path != nullptr && (changed_since(used, start) || rename(built, path) != 0))
        path = nullptr;
    if (path != nullptr && write_new_file(built, list.data, list.size))
        rename(built, list_path(entry));
    buffer_free(&list);
    remove_old_entries(entry->folder);
    return path;
}

/* A new folder to compile in, or nullptr. */
static const char *make_workshop(arena *paths, const char *parent)
{
    return parent == nullptr || parent[0] != '/'
               ? nullptr
               : mkdtemp(arena_printf(paths, "%s/rankfold-XXXXXX", parent));
}

static const char *compile(cache_entry *entry, buffer *image)
{
    if (entry->folder != nullptr) {
        char *const parent = path_folder(entry->folder);
        mkdir(parent, 0700);
        mkdir(entry->folder, 0700);
        free(parent);
    }
    const char *workshop = make_workshop(&entry->paths, entry->folder);
    const bool keep = workshop != nullptr;
    if (workshop == nullptr &&
        (workshop = make_workshop(&entry->paths, getenv("TMPDIR"))) == nullptr &&
        (workshop = make_workshop(&entry->paths, "/tmp")) == nullptr) {
        fail_errno("no folder to compile %s in; set TMPDIR", entry->plan.source);
        return nullptr;
    }

    const char *const built = arena_printf(&entry->paths, "%s/plugin.so", workshop);
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    string_list used = {};
    const bool done = compilation_run(&entry->plan, built, &used) &&
                      (read_whole_file(built, image) ||
                       fail_errno("compiling %s gave no plugin", entry->plan.source));
    const char *const stored = done && keep ? store(entry, built, &used, start) : nullptr;
    strings_free(&used);
    unlink(built);
    rmdir(workshop);
    return !done ? nullptr : stored != nullptr ? stored : built;
}

bool cache_fetch(const char *source, buffer *image, char **path)
{
    cache_entry entry = {};
    const char *found = nullptr;
    if (compilation_plan(&entry.plan, source, nullptr)) {
        entry.folder = cache_folder(&entry.paths);
        entry.command = hash_command(&entry.plan);
        found = look_up(&entry, image);
        if (found == nullptr)
            found = compile(&entry, image);
    }
    *path = found != nullptr ? xstrdup(found) : nullptr;
    compilation_free(&entry.plan);
    arena_free(&entry.paths);
    return found != nullptr;
}
