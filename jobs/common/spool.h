/* Scratch files that hold what goes into a command and what comes out. Failures end the job. */
#ifndef COMMON_SPOOL_H
#define COMMON_SPOOL_H

#include <rankfold.h>

/* It starts as zeros, and touches the disk only once it outgrows its buffer. */
typedef struct {
    char *buffer; /* the bytes after those in the file */
    size_t buffered;
    int file;
    bool has_file;
    uint64_t written;
    char *window; /* for reading */
    size_t window_size;
} spool;

enum { SPOOL_BUFFER = 1 << 18 };

void spool_write_large(rf_task *task, spool *into, const char *data, size_t size);

static inline void spool_write(rf_task *task, spool *into, const char *data, size_t size)
{
    if (into->buffer == nullptr || size > SPOOL_BUFFER - into->buffered) {
        spool_write_large(task, into, data, size);
        return;
    }
    memcpy(into->buffer + into->buffered, data, size);
    into->buffered += size;
}

static inline uint64_t spool_size(const spool *held)
{
    return held->written + held->buffered;
}

/* A descriptor at the start of all the bytes. The spool keeps it. */
int spool_descriptor(rf_task *task, spool *held);

/* Some of the bytes, padded, until the next read. */
rf_text spool_read(rf_task *task, spool *held, uint64_t offset, size_t size);

/* Reads whole lines from `*offset` and moves it past them. The text is empty at the end. */
rf_text spool_read_lines(rf_task *task, spool *held, uint64_t *offset);

/* Takes a line, without its line feed, off the front of `*rest`. */
static inline rf_text take_line(rf_text *rest)
{
    const char *const end = memchr(rest->data, '\n', rest->size);
    const rf_text line = {rest->data, end != nullptr ? (size_t)(end - rest->data) : rest->size};
    const size_t taken = line.size + (end != nullptr);
    *rest = (rf_text){rest->data + taken, rest->size - taken};
    return line;
}

void spool_clear(spool *held);
void spool_free(spool *held);

#endif
