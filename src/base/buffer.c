#include "base/buffer.h"

#include "base/memory.h"

#include <stdio.h>
#include <utf8proc.h>

void buffer_grow(buffer *bytes, size_t more)
{
    bytes->capacity = MAX(bytes->size + more, bytes->capacity + bytes->capacity / 2 + 64);
    bytes->data = xrealloc(bytes->data, bytes->capacity + RF_PADDING);
}

void buffer_put(buffer *bytes, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_extend(bytes, size), data, size);
}

void buffer_put_u64(buffer *bytes, uint64_t value)
{
    buffer_put(bytes, &value, sizeof value);
}

void buffer_put_sized(buffer *bytes, const void *data, size_t size)
{
    buffer_put_u64(bytes, size);
    buffer_put(bytes, data, size);
}

void buffer_put_string(buffer *bytes, const char *text)
{
    buffer_put_sized(bytes, text, strlen(text) + 1);
}

void buffer_vprintf(buffer *bytes, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int size = vsnprintf(nullptr, 0, format, again);
    va_end(again);
    if (size > 0)
        vsnprintf(buffer_extend(bytes, (size_t)size), (size_t)size + 1, format, arguments);
}

void buffer_printf(buffer *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(bytes, format, arguments);
    va_end(arguments);
}

static void put_escape(buffer *bytes, uint8_t byte)
{
    if (byte == '\n' || byte == '\r' || byte == '\t')
        buffer_printf(bytes, "\\%c", byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
    else
        buffer_printf(bytes, "\\x%02x", byte);
}

void buffer_put_visible(buffer *bytes, rf_text text, bool keep_line_ends)
{
    for (size_t at = 0; at < text.size;) {
        const uint8_t *const next = (const uint8_t *)text.data + at;
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t size =
            utf8proc_iterate(next, (utf8proc_ssize_t)(text.size - at), &code);
        const bool kept = keep_line_ends && *next == '\n';
        if (size > 0 && (kept || utf8proc_category(code) != UTF8PROC_CATEGORY_CC)) {
            buffer_put(bytes, next, (size_t)size);
            at += (size_t)size;
        } else {
            put_escape(bytes, *next);
            at++;
        }
    }
}

const char *buffer_string(buffer *bytes)
{
    *buffer_reserve(bytes, 1) = '\0';
    return bytes->data;
}

void buffer_free(buffer *bytes)
{
    free(bytes->data);
    *bytes = (buffer){};
}

static const char *take(unpacker *from, size_t size)
{
    if (size > from->left) {
        from->overrun = true;
        from->left = 0;
        return nullptr;
    }
    if (size == 0)
        return "";
    from->next += size;
    from->left -= size;
    return from->next - size;
}

void take_bytes(unpacker *from, void *data, size_t size)
{
    const char *const bytes = take(from, size);
    if (bytes != nullptr)
        memcpy(data, bytes, size);
    else
        memset(data, 0, size);
}

uint64_t take_u64(unpacker *from)
{
    uint64_t value = 0;
    take_bytes(from, &value, sizeof value);
    return value;
}

rf_text take_sized(unpacker *from)
{
    const size_t size = take_u64(from);
    const char *const bytes = take(from, size);
    return bytes != nullptr ? (rf_text){bytes, size} : (rf_text){"", 0};
}

const char *take_string(unpacker *from)
{
    const rf_text text = take_sized(from);
    return text.size > 0 && text.data[text.size - 1] == '\0' ? text.data : "";
}
