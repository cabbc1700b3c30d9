/* Buffers that are read at random. Once large they sit on huge pages, which spare the TLB. */
#ifndef STORE_HUGE_H
#define STORE_HUGE_H

#include "base/buffer.h"

void huge_grow(buffer *bytes, size_t more);

/* As buffer_reserve and buffer_free, which must not be used on the same buffer. */
static inline char *huge_reserve(buffer *bytes, size_t more)
{
    if (bytes->data == nullptr || bytes->capacity - bytes->size < more)
        huge_grow(bytes, more);
    return bytes->data + bytes->size;
}

void huge_free(buffer *bytes);

#endif
