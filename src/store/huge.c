#include "store/huge.h"

#include "base/memory.h"

#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

static bool is_mapped(const buffer *bytes)
{
    return bytes->capacity >= HUGE_PAGE - RF_PADDING;
}

static char *map_aligned(size_t size)
{
    char *const start =
        mmap(nullptr, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        out_of_memory();
    const size_t skipped = -(uintptr_t)start & (HUGE_PAGE - 1);
    if (skipped > 0)
        munmap(start, skipped);
    munmap(start + skipped + size, HUGE_PAGE - skipped);
    madvise(start + skipped, size, MADV_HUGEPAGE);
    return start + skipped;
}

void huge_grow(buffer *bytes, size_t more)
{
    const size_t wanted = MAX(bytes->size + more, 2 * bytes->capacity);
    if (wanted < HUGE_PAGE / 2) {
        buffer_grow(bytes, more);
        return;
    }
    const size_t size = (wanted + RF_PADDING + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    char *const data = map_aligned(size);
    if (is_mapped(bytes)) {
        /* Moves the pages rather than their bytes, so the old and the new are never both held. */
        if (mremap(bytes->data, bytes->capacity + RF_PADDING, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   data) == MAP_FAILED)
            out_of_memory();
    } else {
        if (bytes->size > 0)
            memcpy(data, bytes->data, bytes->size);
        free(bytes->data);
    }
    bytes->data = data;
    bytes->capacity = size - RF_PADDING;
}

void huge_free(buffer *bytes)
{
    if (is_mapped(bytes))
        munmap(bytes->data, bytes->capacity + RF_PADDING);
    else
        free(bytes->data);
    *bytes = (buffer){};
}
