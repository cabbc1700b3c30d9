/* Working memory that a callback reuses from call to call. The framework frees it. */
#ifndef JOBS_COMMON_ROOM_H
#define JOBS_COMMON_ROOM_H

#include <rankfold.h>

/* Starts as zeros. */
typedef struct {
    char *data;
    size_t capacity;
} room;

/* At least `size` bytes and RF_PADDING more, beginning with what the room held before. */
static inline void *room_for(rf_task *task, room *space, size_t size)
{
    if (space->data == nullptr || size > space->capacity) {
        char *const larger = rf_alloc(task, 2 * size + RF_PADDING);
        if (space->data != nullptr)
            memcpy(larger, space->data, space->capacity);
        *space = (room){larger, 2 * size};
    }
    return space->data;
}

/* Adds a string and its NUL to the `size` bytes in use. Returns the new size, without the NUL. */
static inline size_t room_append(rf_task *task, room *space, size_t size, const char *text)
{
    const size_t more = strlen(text);
    memcpy((char *)room_for(task, space, size + more + 1) + size, text, more + 1);
    return size + more;
}

#endif
