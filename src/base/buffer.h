/* Growable bytes, and the reading back of values put in them. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <rankfold.h>
#include <stdarg.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored formats are little-endian");

/* Starts as zeros. RF_PADDING bytes can be read and written past its capacity. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

void buffer_grow(buffer *bytes, size_t more);

/* Room for `more` bytes at the end, which the caller fills and adds to `size`. */
static inline char *buffer_reserve(buffer *bytes, size_t more)
{
    if (bytes->data == nullptr || bytes->capacity - bytes->size < more)
        buffer_grow(bytes, more);
    return bytes->data + bytes->size;
}

/* The same, already counted in `size`. */
static inline void *buffer_extend(buffer *bytes, size_t more)
{
    char *const room = buffer_reserve(bytes, more);
    bytes->size += more;
    return room;
}

/* Empties the buffer and makes it `size` bytes long: scratch space that is reused. */
static inline void *buffer_resize(buffer *bytes, size_t size)
{
    bytes->size = 0;
    return buffer_extend(bytes, size);
}

void buffer_put(buffer *bytes, const void *data, size_t size);
void buffer_put_u64(buffer *bytes, uint64_t value);
void buffer_put_sized(buffer *bytes, const void *data, size_t size); /* for take_sized */
void buffer_put_string(buffer *bytes, const char *text);             /* for take_string */
void buffer_printf(buffer *bytes, const char *format, ...) RF_PRINTF(2);
void buffer_vprintf(buffer *bytes, const char *format, va_list arguments);

/* Text that is safe on a terminal: control characters and bytes that are not UTF-8
 * become escapes. */
void buffer_put_visible(buffer *bytes, rf_text text, bool keep_line_ends);

/* The contents, with a NUL after them. */
const char *buffer_string(buffer *bytes);
void buffer_free(buffer *bytes);

/* Reading past the end gives zeros and empty text, and sets `overrun`. */
typedef struct {
    const char *next;
    size_t left;
    bool overrun;
} unpacker;

static inline unpacker unpack(const buffer *bytes)
{
    return (unpacker){.next = bytes->data, .left = bytes->size};
}

void take_bytes(unpacker *from, void *data, size_t size);
uint64_t take_u64(unpacker *from);
rf_text take_sized(unpacker *from);      /* points into the bytes */
const char *take_string(unpacker *from); /* points into the bytes */

#endif
