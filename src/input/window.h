/* A stretch of a stream in memory, which slides along it: what record readers parse. */
#ifndef INPUT_WINDOW_H
#define INPUT_WINDOW_H

#include "input/sink.h"
#include "input/stream.h"

enum { WINDOW_PADDING = 64, WINDOW_STEP = 128 * 1024 };

/* Starts as zeros. Readers leave its bytes as they are, since a later seek may reuse them. */
typedef struct {
    const char *data; /* WINDOW_PADDING zeros follow it, and as many bytes can be read before it */
    size_t size;
    uint64_t offset; /* of data[0], in the stream */
    bool at_end;     /* the stream has nothing after `data` */

    stream *bytes;
    const input_file *file;
    uint64_t wanted_end;
    char *memory;
    size_t capacity;
} window;

/* Moves to another file, keeping the memory. Does nothing if it is on that file already. */
bool window_open(window *view, const input_file *file, const char *encoding);
void window_free(window *view);

/*
 * Makes `data` start at `offset`, with at least one byte unless `at_end`. Reads stop a little past
 * `wanted_end`, which is only a hint: UINT64_MAX for none. A stream that is not plain is read
 * again from its start if it must go back.
 */
bool window_seek(window *view, uint64_t offset, uint64_t wanted_end);

/*
 * Drops the first `done` bytes, and adds at least one unless that finds the end. It adds as many
 * as it keeps, so scanning a long record again after each call takes linear time. Pointers into
 * `data` go stale. Fails rather than hold more than MAX_RECORD_SIZE.
 */
bool window_slide(window *view, size_t done);

#endif
