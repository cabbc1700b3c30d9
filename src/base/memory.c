#include "base/memory.h"

#include <stdio.h>

enum { ARENA_ALIGNMENT = 16 };
#define FIRST_PAGE_SIZE (4 * KIB)
#define LARGEST_PAGE_SIZE (1 * MIB)

struct arena_page {
    struct arena_page *older;
    size_t size;
    char bytes[];
};

void out_of_memory(void)
{
    fputs("rankfold: the machine is out of memory; try a smaller --memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (memory == nullptr)
        out_of_memory();
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, MAX(size, 1)));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? nullptr : text);
}

void *array_grow(void *array, size_t count, size_t element_size)
{
    /* The capacity is implicit: the array is full whenever its count is a power of two. */
    if (array == nullptr || (count & (count - 1)) == 0)
        array = xrealloc(array, MAX(2 * count, 1) * element_size);
    memset((char *)array + count * element_size, 0, element_size);
    return array;
}

void arena_add_page(arena *pool, size_t least)
{
    const size_t usual =
        pool->pages ? MIN(2 * pool->pages->size, LARGEST_PAGE_SIZE) : FIRST_PAGE_SIZE;
    const size_t size = MAX(usual, least);
    struct arena_page *const page = xmalloc(sizeof *page + size + RF_PADDING);
    *page = (struct arena_page){.older = pool->pages, .size = size};
    pool->pages = page;
    pool->next = page->bytes;
    pool->left = size;
}

void *arena_alloc(arena *pool, size_t size)
{
    char *const bytes = arena_bytes(pool, size + ARENA_ALIGNMENT - 1);
    return bytes + (-(uintptr_t)bytes & (ARENA_ALIGNMENT - 1));
}

void *arena_zeroed(arena *pool, size_t size)
{
    return memset(arena_alloc(pool, size), 0, size);
}

rf_text arena_text(arena *pool, rf_text text)
{
    if (text.data == nullptr)
        return RF_MISSING_TEXT;
    return (rf_text){memcpy(arena_bytes(pool, text.size), text.data, text.size), text.size};
}

char *arena_string(arena *pool, const char *text, size_t size)
{
    char *const copy = arena_bytes(pool, size + 1);
    if (size > 0)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *arena_vprintf(arena *pool, const char *format, va_list arguments)
{
    char *text = nullptr;
    const int size = vasprintf(&text, format, arguments);
    char *const copy = arena_string(pool, checked(size < 0 ? nullptr : text), (size_t)size);
    free(text);
    return copy;
}

char *arena_printf(arena *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = arena_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}

static void free_pages(struct arena_page *page)
{
    while (page != nullptr) {
        struct arena_page *const older = page->older;
        free(page);
        page = older;
    }
}

void arena_reset(arena *pool)
{
    struct arena_page *const newest = pool->pages;
    if (newest == nullptr)
        return;
    free_pages(newest->older);
    newest->older = nullptr;
    *pool = (arena){.pages = newest, .next = newest->bytes, .left = newest->size};
}

void arena_free(arena *pool)
{
    free_pages(pool->pages);
    *pool = (arena){};
}
