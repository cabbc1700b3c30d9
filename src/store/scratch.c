#include "store/scratch.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static struct {
    const char *folder;
    int file;
    uint64_t end;
    uint64_t *free_slots;
    size_t free_count;
    uint64_t written;
} scratch = {.folder = "/tmp", .file = -1};

void scratch_use(const char *folder)
{
    scratch.folder = folder;
}

void scratch_close(void)
{
    if (scratch.file >= 0)
        close(scratch.file);
    free(scratch.free_slots);
    scratch.file = -1;
    scratch.end = 0;
    scratch.free_slots = nullptr;
    scratch.free_count = 0;
}

int scratch_new_file(void)
{
    int file = open(scratch.folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0) { /* NFS and Lustre lack O_TMPFILE */
        char *const path = xasprintf("%s/.rankfold-XXXXXX", scratch.folder);
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
        else
            fail("cannot make a scratch file in %s: %s; choose another folder with --scratch",
                 scratch.folder, strerror(errno));
        free(path);
    }
    return file;
}

static uint64_t take_place(size_t size)
{
    if (size <= SCRATCH_SLOT_SIZE && scratch.free_count > 0)
        return scratch.free_slots[--scratch.free_count];
    const uint64_t place = scratch.end;
    scratch.end += (size + SCRATCH_SLOT_SIZE - 1) / SCRATCH_SLOT_SIZE * SCRATCH_SLOT_SIZE;
    return place;
}

bool scratch_write(const char *data, size_t size, uint64_t *place)
{
    if (scratch.file < 0 && (scratch.file = scratch_new_file()) < 0)
        return false;
    *place = take_place(size);
    for (size_t done = 0; done < size;) {
        const ssize_t wrote =
            pwrite(scratch.file, data + done, size - done, (off_t)(*place + done));
        if (wrote < 0)
            return fail("cannot spill to %s: %s; free some space, choose another folder with "
                        "--scratch, or raise --memory",
                        scratch.folder, strerror(errno));
        done += (size_t)wrote;
    }
    scratch.written += size;
    return true;
}

bool scratch_read(uint64_t place, char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(scratch.file, data + done, size - done, (off_t)(place + done));
        if (got <= 0)
            return fail_errno("cannot read back what was spilled to %s", scratch.folder);
        done += (size_t)got;
    }
    return true;
}

void scratch_release(uint64_t place, size_t size)
{
    if (size <= SCRATCH_SLOT_SIZE)
        *ARRAY_PUSH(scratch.free_slots, scratch.free_count) = place;
    else /* where this is not supported, the space comes back when the run ends */
        (void)fallocate(scratch.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)place,
                        (off_t)size);
}

uint64_t scratch_bytes_written(void)
{
    return scratch.written;
}
