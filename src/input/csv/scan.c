#include "input/csv/scan.h"

const csv_scanner *scanner_for(cpu_level level)
{
#if defined(__x86_64__)
    if (level == CPU_AVX512)
        return &avx512_scanner;
    if (level == CPU_AVX2) /* Zen 1 and 2 take over a hundred cycles for a PDEP */
        return __builtin_cpu_is("amdfam17h") ? &avx2_scanner_without_pdep : &avx2_scanner;
#endif
    (void)level;
    return &portable_scanner;
}

void index_reserve(csv_index *index)
{
    /* One block for the tail, and one since the bitmap is read at any byte. */
    const size_t blocks = index->text.size / SCAN_BLOCK + 2;
    if (index->ends == NULL)
        index->ends = xmalloc((MOST_SCANNED_RECORDS + 2 * SCAN_BLOCK) * sizeof *index->ends);
    if (blocks <= index->block_capacity)
        return;
    index->block_capacity = 2 * blocks;
    index->separators = xrealloc(index->separators, index->block_capacity * sizeof(uint64_t));
    index->before = xrealloc(index->before, index->block_capacity * sizeof(uint32_t));
}

void index_free(csv_index *index)
{
    free(index->separators);
    free(index->before);
    free(index->ends);
    *index = (csv_index){0};
}

rf_text undouble_quotes(rf_text inside, arena *contents)
{
    const char *quote = memchr(inside.data, '"', inside.size);
    if (quote == NULL)
        return inside;
    const char *const end = inside.data + inside.size;
    char *const copy = arena_bytes(contents, inside.size);
    char *next = copy;
    const char *from = inside.data;
    for (; quote != NULL; quote = memchr(from, '"', (size_t)(end - from))) {
        next = mempcpy(next, from, (size_t)(quote - from) + 1);
        from = quote + 2;
    }
    next = mempcpy(next, from, (size_t)(end - from));
    return (rf_text){copy, (size_t)(next - copy)};
}
