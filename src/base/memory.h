/* Allocation that ends the process when the machine has no memory left, and arenas. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <rankfold.h>
#include <stdarg.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* For a function whose constant arguments should each give a loop of its own. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

[[noreturn]] void out_of_memory(void);
void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) RF_PRINTF(1) __attribute__((returns_nonnull));

/* Appends a zeroed element to a malloc'd array that only this macro grows, and points to it. */
#define ARRAY_PUSH(array, count)                                                                   \
    ((array) = array_grow((array), (count), sizeof *(array)), &(array)[(count)++])
void *array_grow(void *array, size_t count, size_t element_size) __attribute__((returns_nonnull));

/* Many allocations, freed together. Starts as zeros. RF_PADDING bytes can be read past each. */
typedef struct {
    struct arena_page *pages;
    char *next;
    size_t left;
    size_t used; /* bytes handed out */
} arena;

void arena_add_page(arena *pool, size_t least);

/* Not aligned. */
static inline char *arena_bytes(arena *pool, size_t size)
{
    if (size > pool->left || pool->next == nullptr)
        arena_add_page(pool, size);
    char *const bytes = pool->next;
    pool->next += size;
    pool->left -= size;
    pool->used += size;
    return bytes;
}

void *arena_alloc(arena *pool, size_t size) __attribute__((returns_nonnull)); /* 16-byte aligned */
void *arena_zeroed(arena *pool, size_t size) __attribute__((returns_nonnull));
rf_text arena_text(arena *pool, rf_text text);                  /* a copy; missing stays missing */
char *arena_string(arena *pool, const char *text, size_t size); /* a copy, with a NUL */
char *arena_vprintf(arena *pool, const char *format, va_list arguments);
char *arena_printf(arena *pool, const char *format, ...) RF_PRINTF(2);
void arena_reset(arena *pool); /* frees everything, but keeps a page to reuse */
void arena_free(arena *pool);

#endif
