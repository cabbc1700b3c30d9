#include "base/wholefile.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_SIZE (64 * KIB)

bool read_to_end(int descriptor, buffer *bytes)
{
    bytes->size = 0;
    for (;;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(read(descriptor, buffer_reserve(bytes, READ_SIZE), READ_SIZE));
        if (got <= 0)
            return got == 0;
        bytes->size += (size_t)got;
    }
}

bool read_whole_file(const char *path, buffer *bytes)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool done = read_to_end(descriptor, bytes);
    close(descriptor);
    return done;
}

static bool write_from_start(int descriptor, const char *data, size_t size)
{
    for (size_t at = 0; at < size;) {
        const ssize_t put = TEMP_FAILURE_RETRY(pwrite(descriptor, data + at, size - at, (off_t)at));
        if (put < 0)
            return false;
        at += (size_t)put;
    }
    return true;
}

bool write_new_file(const char *path, const void *data, size_t size)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    const bool written = write_from_start(descriptor, data, size);
    if (close(descriptor) == 0 && written)
        return true;
    unlink(path);
    return false;
}

int memory_file(const char *name, const void *data, size_t size)
{
    const int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0 || write_from_start(descriptor, data, size))
        return descriptor;
    close(descriptor);
    return -1;
}

char *path_folder(const char *path)
{
    const char *const slash = strrchr(path, '/');
    if (slash == nullptr)
        return xstrdup(".");
    return xasprintf("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

bool has_suffix(const char *text, const char *suffix)
{
    const size_t size = strlen(text);
    return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}
