#include "spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

[[noreturn]] static void scratch_failed(rf_task *task, const char *action)
{
    rf_fail(task, "cannot %s a scratch file: %s; --scratch picks another folder", action,
            strerror(errno));
}

static void write_file(rf_task *task, spool *into, const char *data, size_t size)
{
    if (!into->has_file) {
        into->file = rf_scratch(task);
        into->has_file = true;
    }
    while (size > 0) {
        const ssize_t done = pwrite(into->file, data, size, (off_t)into->written);
        if (done < 0 && errno == EINTR)
            continue;
        if (done < 0)
            scratch_failed(task, "write");
        data += done;
        size -= (size_t)done;
        into->written += (uint64_t)done;
    }
}

static void flush(rf_task *task, spool *into)
{
    write_file(task, into, into->buffer, into->buffered);
    into->buffered = 0;
}

void spool_write_large(rf_task *task, spool *into, const char *data, size_t size)
{
    if (into->buffer == nullptr && (into->buffer = malloc(SPOOL_BUFFER)) == nullptr)
        rf_fail(task, "out of memory");
    if (size > SPOOL_BUFFER - into->buffered)
        flush(task, into);
    if (size > SPOOL_BUFFER) {
        write_file(task, into, data, size);
        return;
    }
    memcpy(into->buffer + into->buffered, data, size);
    into->buffered += size;
}

int spool_descriptor(rf_task *task, spool *held)
{
    flush(task, held);
    if (lseek(held->file, 0, SEEK_SET) != 0)
        scratch_failed(task, "rewind");
    return held->file;
}

rf_text spool_read(rf_task *task, spool *held, uint64_t offset, size_t size)
{
    if (size + RF_PADDING > held->window_size) {
        free(held->window);
        held->window_size = 0;
        if ((held->window = calloc(size + RF_PADDING, 1)) == nullptr)
            rf_fail(task, "out of memory for %zu bytes that a command printed", size);
        held->window_size = size + RF_PADDING;
    }
    size_t got = 0;
    while (got < size && offset + got < held->written) {
        const ssize_t done =
            pread(held->file, held->window + got, size - got, (off_t)(offset + got));
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            scratch_failed(task, "read");
        got += (size_t)done;
    }
    if (got < size)
        memcpy(held->window + got, held->buffer + (offset + got - held->written), size - got);
    return (rf_text){held->window, size};
}

rf_text spool_read_lines(rf_task *task, spool *held, uint64_t *offset)
{
    const uint64_t left = spool_size(held) - *offset;
    for (size_t size = SPOOL_BUFFER;; size *= 2) {
        rf_text lines = spool_read(task, held, *offset, size < left ? size : left);
        if (size < left) {
            const char *const last = memrchr(lines.data, '\n', lines.size);
            if (last == nullptr)
                continue;
            lines.size = (size_t)(last + 1 - lines.data);
        }
        *offset += lines.size;
        return lines;
    }
}

void spool_clear(spool *held)
{
    if (held->has_file)
        close(held->file);
    held->has_file = false;
    held->written = held->buffered = 0;
}

void spool_free(spool *held)
{
    spool_clear(held);
    free(held->buffer);
    free(held->window);
    *held = (spool){};
}
