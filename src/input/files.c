#include "input/files.h"

#include "base/error.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <search.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    file_list *list;
    struct stat *own;
    size_t own_count;
    size_t matches; /* of a glob */
} listing;

static bool add_path(listing *search, const char *path, bool named);

/* ---- Listing each file once ---- */

static int compare_keys(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* Names a folder's entry, however the folder was reached. Hard links stay distinct, since tools
 * that save space make them out of separate files with equal contents. */
static char *entry_key(const char *kind, const char *path)
{
    const char *const slash = strrchr(path, '/');
    const char *const name = slash != nullptr ? slash + 1 : path;
    char *const folder = xasprintf("%.*s.", (int)(name - path), path);
    struct stat status = {};
    (void)stat(folder, &status);
    free(folder);
    return xasprintf("%s %jx %jx %s", kind, (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                     name);
}

/* Takes the key. False if it was there already. */
static bool remember(file_list *list, char *key)
{
    char *const *const stored = tsearch(key, &list->seen, compare_keys);
    if (stored == nullptr || *stored == key)
        return true;
    free(key);
    return false;
}

static bool was_seen(const file_list *list, char *key)
{
    const bool found = tfind(key, &list->seen, compare_keys) != nullptr;
    free(key);
    return found;
}

/* Two links to one unlisted file both count: that is how git-annex and DVC store equal files. */
static bool is_new_file(file_list *list, const char *path, bool is_link)
{
    if (!remember(list, entry_key("entry", path)))
        return false;
    if (!is_link)
        return !was_seen(list, entry_key("target", path));
    char *const target = realpath(path, nullptr);
    const bool is_new = target == nullptr || !was_seen(list, entry_key("entry", target));
    if (target != nullptr)
        remember(list, entry_key("target", target));
    free(target);
    return is_new;
}

/* ---- Folders ---- */

static bool is_own(const listing *search, const struct stat *status)
{
    for (size_t i = 0; i < search->own_count; i++)
        if (search->own[i].st_dev == status->st_dev && search->own[i].st_ino == status->st_ino)
            return true;
    return false;
}

static bool is_data_name(const char *name)
{
    return name[0] != '.' && strcmp(name, "_SUCCESS") != 0;
}

static int is_data_entry(const struct dirent *entry)
{
    return is_data_name(entry->d_name);
}

static int in_byte_order(const struct dirent **first, const struct dirent **second)
{
    return strcmp((*first)->d_name, (*second)->d_name);
}

static bool add_folder(listing *search, const char *path, const struct stat *status)
{
    /* This also ends a loop of symbolic links. */
    if (!remember(search->list, xasprintf("folder %jx %jx", (uintmax_t)status->st_dev,
                                          (uintmax_t)status->st_ino)))
        return true;
    struct dirent **entries = nullptr;
    const int count = scandir(path, &entries, is_data_entry, in_byte_order);
    if (count < 0)
        return fail_errno("cannot list %s", path);
    const char *const separator = path[strlen(path) - 1] == '/' ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *const child = xasprintf("%s%s%s", path, separator, entries[i]->d_name);
        ok = ok && add_path(search, child, false);
        free(child);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool refuse_pipe(const char *path)
{
    return fail("%s is a pipe or a device, and an input may be read twice or by several ranks: "
                "save it to a file first (compressed files are read as they are)",
                path);
}

static bool add_path(listing *search, const char *path, bool named)
{
    struct stat status;
    if (lstat(path, &status) != 0) /* a folder's file may be renamed while it is being listed */
        return (errno == ENOENT && !named) || fail_errno("cannot read %s", path);
    const bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path, &status) != 0)
        return fail_errno("cannot follow the link %s", path);
    if (!named && is_own(search, &status))
        return true;
    if (S_ISDIR(status.st_mode))
        return add_folder(search, path, &status);
    if (!S_ISREG(status.st_mode))
        return refuse_pipe(path);
    if (is_new_file(search->list, path, is_link))
        *ARRAY_PUSH(search->list->files, search->list->count) =
            (input_file){.path = xstrdup(path),
                         .size = (uint64_t)status.st_size,
                         .modified_ns = (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000U +
                                                  (uint64_t)status.st_mtim.tv_nsec),
                         .device = status.st_dev,
                         .inode = status.st_ino};
    return true;
}

/* ---- Globs ---- */

static int compare_paths(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static int stop_at_unreadable(const char *path, int cause)
{
    errno = cause;
    return cause != ENOENT && cause != ENOTDIR && !fail_errno("cannot list %s", path);
}

/* The caller frees `found` whatever the outcome. */
static bool expand(const char *pattern, glob_t *found)
{
    const int flags = GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE;
    const int status = glob(pattern, flags, stop_at_unreadable, found);
    if (status == 0)
        qsort(found->gl_pathv, found->gl_pathc, sizeof *found->gl_pathv, compare_paths);
    return status == 0 || status == GLOB_NOMATCH || fail("cannot expand %s", pattern);
}

/* Where a whole component of the pattern is two stars, for folders at any depth; or nullptr. */
static const char *find_any_depth(const char *pattern)
{
    for (const char *at = strstr(pattern, "**"); at != nullptr; at = strstr(at + 1, "**"))
        if ((at == pattern || at[-1] == '/') && at[2] == '/')
            return at;
    return nullptr;
}

static bool add_glob(listing *search, const char *pattern);

/* Matches `rest` inside `path`, if that is a folder. As in the shell, links are not followed. */
static bool add_glob_below(listing *search, const char *path, const char *rest)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || is_own(search, &status))
        return true;
    buffer pattern = {};
    for (const char *at = path; *at != '\0'; at++)
        buffer_printf(&pattern, "%s%c", strchr("*?[]{}~\\", *at) != nullptr ? "\\" : "", *at);
    buffer_printf(&pattern, "/%s", rest);
    const bool ok = add_glob(search, buffer_string(&pattern));
    buffer_free(&pattern);
    return ok;
}

static bool add_any_depth(listing *search, const char *pattern, const char *stars)
{
    char *const here = xasprintf("%.*s%s", (int)(stars - pattern), pattern, stars + 3);
    char *const children = xasprintf("%.*s*", (int)(stars - pattern), pattern);
    glob_t found = {};
    bool ok = add_glob(search, here) && expand(children, &found);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = add_glob_below(search, found.gl_pathv[i], stars);
    globfree(&found);
    free(children);
    free(here);
    return ok;
}

static bool add_glob(listing *search, const char *pattern)
{
    const char *const stars = find_any_depth(pattern);
    if (stars != nullptr)
        return add_any_depth(search, pattern, stars);
    glob_t found = {};
    bool ok = expand(pattern, &found);
    search->matches += found.gl_pathc;
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        if (is_data_name(basename(found.gl_pathv[i])))
            ok = add_path(search, found.gl_pathv[i], false);
    globfree(&found);
    return ok;
}

/* ---- The list ---- */

/* Even when redirected from a file, these mean something else in each process. */
static bool is_descriptor(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

bool files_add(file_list *list, const char *pattern, const char *const *own)
{
    if (is_descriptor(pattern))
        return refuse_pipe(pattern);
    listing search = {.list = list};
    struct stat status;
    for (; own != nullptr && *own != nullptr; own++)
        if (stat(*own, &status) == 0)
            *ARRAY_PUSH(search.own, search.own_count) = status;

    bool ok = false;
    if (strpbrk(pattern, "*?[{~") == nullptr || lstat(pattern, &status) == 0)
        ok = add_path(&search, pattern, true);
    else if (add_glob(&search, pattern))
        ok = search.matches > 0 || fail("no file matches %s", pattern);
    free(search.own);
    return ok;
}

void files_pack(const file_list *list, buffer *bytes)
{
    buffer_put_u64(bytes, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const input_file *const file = &list->files[i];
        buffer_put_string(bytes, file->path);
        buffer_put_u64(bytes, file->size);
        buffer_put_u64(bytes, (uint64_t)file->modified_ns);
        buffer_put_u64(bytes, file->device);
        buffer_put_u64(bytes, file->inode);
    }
}

void files_unpack(file_list *list, unpacker *from)
{
    for (uint64_t left = take_u64(from); left > 0 && !from->overrun; left--) {
        input_file *const file = ARRAY_PUSH(list->files, list->count);
        file->path = xstrdup(take_string(from));
        file->size = take_u64(from);
        file->modified_ns = (int64_t)take_u64(from);
        file->device = take_u64(from);
        file->inode = take_u64(from);
    }
}

void files_free(file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    tdestroy(list->seen, free);
    *list = (file_list){};
}
