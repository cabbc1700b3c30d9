#include "input/window.h"

#include "base/error.h"

/* How far past `wanted_end` to read, for the record that straddles it. */
enum { OVERSHOOT = 4096, PAGE = 4096 };

static void empty_at(window *view, uint64_t offset)
{
    view->data = view->memory;
    view->size = 0;
    view->offset = offset;
    view->at_end = false;
}

static void drop(window *view, size_t size)
{
    view->data += size;
    view->size -= size;
    view->offset += size;
}

bool window_open(window *view, const input_file *file, const char *encoding)
{
    if (view->file == file)
        return true;
    if (view->memory == nullptr)
        view->memory = xcalloc(1, WINDOW_PADDING);
    stream_close(view->bytes);
    view->bytes = stream_open(file, encoding);
    view->file = view->bytes != nullptr ? file : nullptr;
    view->wanted_end = UINT64_MAX;
    empty_at(view, 0);
    return view->bytes != nullptr;
}

void window_free(window *view)
{
    stream_close(view->bytes);
    free(view->memory);
    *view = (window){};
}

static size_t next_read_size(const window *view)
{
    const uint64_t end = view->offset + view->size;
    const uint64_t wanted = view->wanted_end - MIN(view->wanted_end, end);
    const bool near_end = stream_is_plain(view->bytes) && wanted < WINDOW_STEP;
    const size_t step = near_end ? (size_t)wanted + OVERSHOOT : WINDOW_STEP;
    return MIN(MAX(step, view->size), MAX_RECORD_SIZE - view->size);
}

/*
 * Moves the bytes to the front of the memory, half a page from where the page cache has them. AMD
 * processors copy several times slower to an address just past the source's, within a page.
 */
static char *make_room(window *view, size_t more)
{
    char *const old = view->memory;
    if (view->size + more > view->capacity) {
        view->capacity = view->size + more + WINDOW_STEP;
        view->memory = xmalloc(PAGE + view->capacity + 2 * WINDOW_PADDING);
    }
    char *const front = view->memory + WINDOW_PADDING;
    char *const start = front + (view->offset + PAGE / 2 - (uintptr_t)front) % PAGE;
    memmove(start, view->data, view->size);
    view->data = start;
    if (old != view->memory)
        free(old);
    return start;
}

bool window_slide(window *view, size_t done)
{
    drop(view, done);
    if (view->at_end)
        return true;
    if (view->size >= MAX_RECORD_SIZE)
        return fail("a record is longer than the limit of %zu MiB", MAX_RECORD_SIZE / MIB);
    const size_t more = next_read_size(view);
    char *const start = make_room(view, more);
    size_t got = 0;
    const bool ok = stream_read(view->bytes, start + view->size, more, &got);
    view->size += ok ? got : 0;
    view->at_end = ok && got < more;
    memset(start + view->size, 0, WINDOW_PADDING);
    if (!ok)
        view->file = nullptr; /* the stream is in no known state: window_open starts it afresh */
    return ok;
}

bool window_seek(window *view, uint64_t offset, uint64_t wanted_end)
{
    view->wanted_end = wanted_end;
    const bool plain = stream_is_plain(view->bytes);
    if (offset < view->offset || (plain && offset > view->offset + view->size)) {
        empty_at(view, plain ? offset : 0);
        if (!stream_seek(view->bytes, view->offset))
            return false;
    }
    while (offset >= view->offset + view->size && !view->at_end)
        if (!window_slide(view, view->size))
            return false;
    drop(view, MIN(offset - view->offset, view->size));
    return true;
}
