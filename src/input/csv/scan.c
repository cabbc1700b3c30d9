#include "input/csv/scan.h"

#include "base/parse.h"

void index_reserve(csv_index *index)
{
    /* The tail is a block, and two more are read past the last. */
    const size_t blocks = index->text.size / SCAN_BLOCK + 3;
    if (index->ends == nullptr)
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
    *index = (csv_index){};
}

static rf_text undouble_quotes(rf_text inside, arena *contents)
{
    const char *quote = memchr(inside.data, '"', inside.size);
    if (quote == nullptr)
        return inside;
    const char *const end = inside.data + inside.size;
    char *const copy = padded_bytes(contents, inside.size);
    char *next = copy;
    const char *from = inside.data;
    for (; quote != nullptr; quote = memchr(from, '"', (size_t)(end - from))) {
        next = mempcpy(next, from, (size_t)(quote - from) + 1);
        from = quote + 2;
    }
    next = mempcpy(next, from, (size_t)(end - from));
    return (rf_text){copy, (size_t)(next - copy)};
}

/* Numbers are lined up on the right, and a loop over their spaces would be mispredicted. */
static rf_text after_spaces(rf_text cell)
{
    uint64_t word = 0;
    memcpy(&word, cell.data, sizeof word);
    word = (word ^ UINT64_C(0x2020202020202020)) | UINT64_C(1) << 63;
    return text_after(cell, MIN(cell.size, (size_t)__builtin_ctzll(word) / 8));
}

void unwrap_cells(const csv_index *index, const gathering *from, rf_text *cells)
{
    const char delimiter = index->delimiter;
    const bool doubled = index->doubled_quotes;
    const bool keeps_empty = !from->quoted_empty_is_missing;
    for (rf_text *const end = cells + from->count; cells < end; cells++) {
        rf_text cell = *cells;
        if (cell.size == 0)
            continue;
        if (cell.data[0] != '"' || cell.data[cell.size - 1] != '"') {
            *cells = cell = without_padding(after_spaces(after_spaces(cell)), delimiter);
            if (cell.size == 0 || cell.data[0] != '"')
                continue;
        }
        cell = (rf_text){cell.size > 2 || keeps_empty ? cell.data + 1 : nullptr, cell.size - 2};
        *cells = doubled && cell.data != nullptr ? undouble_quotes(cell, from->contents) : cell;
    }
}
