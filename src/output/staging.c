#include "output/staging.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/wholefile.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_STEM = 220, /* of a hidden name, so that its ending fits */
    LOCK_TRIES = 100,   /* the ranks of a killed run take a moment to go */
    LOCK_PAUSE_US = 20000
};
#define WRITEBACK_SIZE (16 * MIB)

struct staged_file {
    const char *path; /* as the user gave it */
    char *target;     /* the same, past any link */
    char *folder;
    char *partial;
    char *lock_path;
    int lock;
    int descriptor;
    bool overwrite;
};

bool fail_writing(const char *path)
{
    const int cause = errno;
    const char *const advice = cause == ENOSPC || cause == EDQUOT
                                   ? "; free some, or write elsewhere"
                               : cause == EFBIG ? "; see `ulimit -f`"
                                                : "";
    return fail("cannot write %s: %s%s", path, strerror(cause), advice);
}

bool write_fully(int descriptor, const char *data, size_t size, const char *path)
{
    while (size > 0) {
        const ssize_t written = write(descriptor, data, size);
        if (written < 0 && errno != EINTR)
            return fail_writing(path);
        data += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return true;
}

void start_writeback(writeback *file, size_t written)
{
    file->pending += written;
    if (file->pending >= WRITEBACK_SIZE) {
        file->pending = 0;
        /* This also frees the pages that have reached the disk. The next writes reuse them, which
         * is faster than taking fresh ones, and leaves the input in the cache. */
        posix_fadvise(file->descriptor, file->start, 0, POSIX_FADV_DONTNEED);
    }
}

static bool still_named(int descriptor, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static bool take_lock(staged_file *file)
{
    for (int attempt = 0; attempt < LOCK_TRIES; attempt++) {
        const int lock = open(file->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (lock < 0 && errno == ENOENT)
            return fail("cannot write %s: there is no folder %s", file->path, file->folder);
        if (lock < 0)
            return fail_writing(file->path);
        /* Some network mounts have no locks. There, staging_end notices a second writer. */
        const bool busy = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!busy && still_named(lock, file->lock_path)) {
            file->lock = lock;
            return true;
        }
        close(lock);
        usleep(LOCK_PAUSE_US);
    }
    return fail("another run is writing %s; wait for it, or choose another name", file->path);
}

static bool check_target(const staged_file *file)
{
    struct stat status;
    if (stat(file->target, &status) != 0)
        return errno == ENOENT || fail_writing(file->path);
    if (!S_ISREG(status.st_mode))
        return fail("cannot write %s: it is not a regular file", file->path);
    return file->overwrite || fail("%s exists; add --overwrite to replace it", file->path);
}

static void name_files(staged_file *file)
{
    char *const resolved = realpath(file->path, nullptr);
    file->target = resolved != nullptr ? resolved : xstrdup(file->path);
    file->folder = path_folder(file->target);
    const char *const slash = strrchr(file->target, '/');
    const char *const name = slash != nullptr ? slash + 1 : file->target;
    file->partial = xasprintf("%s/.%.*s.rankfold-partial", file->folder, LONGEST_STEM, name);
    file->lock_path = xasprintf("%s/.%.*s.rankfold-lock", file->folder, LONGEST_STEM, name);
}

/* The partial file, and what MPI-IO and the other ranks named after it. */
static void remove_leftovers(const staged_file *file)
{
    DIR *const folder = access(file->partial, F_OK) == 0 ? opendir(file->folder) : nullptr;
    const char *const stem = strrchr(file->partial, '/') + 1;
    const size_t size = strlen(stem);
    for (const struct dirent *entry; folder != nullptr && (entry = readdir(folder)) != nullptr;)
        if (strncmp(entry->d_name, stem, size) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder != nullptr)
        closedir(folder);
    unlink(file->partial);
}

staged_file *staging_open(const char *path, bool overwrite)
{
    staged_file *const file = xmalloc(sizeof *file);
    *file = (staged_file){.path = path, .lock = -1, .descriptor = -1, .overwrite = overwrite};
    name_files(file);
    if (take_lock(file)) {
        remove_leftovers(file);
        if (check_target(file))
            return file;
    }
    staging_close(file);
    return nullptr;
}

void staging_close(staged_file *file)
{
    if (file == nullptr)
        return;
    if (file->lock >= 0) {
        unlink(file->lock_path);
        close(file->lock);
    }
    free(file->target);
    free(file->folder);
    free(file->partial);
    free(file->lock_path);
    free(file);
}

const char *staging_partial(const staged_file *file)
{
    return file->partial;
}

int staging_begin(staged_file *file)
{
    /* What replaces a private file stays private. */
    struct stat earlier;
    const mode_t mode = stat(file->target, &earlier) == 0 ? (earlier.st_mode & 0666) | 0600 : 0666;
    file->descriptor = open(file->partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->descriptor < 0)
        fail_writing(file->path);
    return file->descriptor;
}

static bool publish(staged_file *file)
{
    if (fsync(file->descriptor) != 0)
        return fail_writing(file->path);
    if (!still_named(file->descriptor, file->partial))
        return fail("cannot write %s: something else removed %s", file->path, file->partial);
    if (!check_target(file))
        return false;
    if (rename(file->partial, file->target) != 0)
        return fail_writing(file->path);
    file->overwrite = true;

    /* The file is in place by now, and not every file system can sync a folder. */
    const int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

bool staging_end(staged_file *file)
{
    if (file->descriptor < 0)
        return false;
    const bool published = !failed() && publish(file);
    if (!published && still_named(file->descriptor, file->partial))
        unlink(file->partial);
    close(file->descriptor);
    file->descriptor = -1;
    return published;
}
