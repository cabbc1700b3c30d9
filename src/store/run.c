#include "store/run.h"

#include "base/error.h"
#include "store/budget.h"

#include <sys/mman.h>
#include <unistd.h>

static uint64_t resident_bytes;

static void push_block(run *to, run_block block)
{
    *ARRAY_PUSH(to->blocks, to->block_count) = block;
    to->bytes += block.size;
}

/* Leaves `open` empty, with its memory if the block was spilled. */
static void end_block(run *to)
{
    run_block block = {.size = to->open.size};
    if (block.size == 0)
        return;
    to->open.size = 0;
    if (resident_bytes + block.size <= budget_for_runs()) {
        /* Blocks of one size reuse each other's memory, so a nearly full one is left as it is. */
        const bool nearly_full = to->open.capacity - block.size < RUN_BLOCK_SIZE / 16;
        block.data = nearly_full ? to->open.data : xrealloc(to->open.data, block.size + RF_PADDING);
        to->open = (buffer){};
        resident_bytes += block.size;
        push_block(to, block);
    } else if (!failed() && scratch_write(to->open.data, block.size, &block.place)) {
        push_block(to, block);
    }
}

/* One call costs a third less than a fault for each page. It is only a hint, which old kernels
 * refuse. */
static void touch_pages(char *data, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    /* The heap grows upwards, so a block below the highest is in memory that was used before. */
    static uintptr_t highest;
    if ((uintptr_t)data <= highest)
        return;
    if ((uintptr_t)data < (uintptr_t)sbrk(0))
        highest = (uintptr_t)data;
    const size_t into_page = (uintptr_t)data % (size_t)getpagesize();
    madvise(data - into_page, size + into_page, MADV_POPULATE_WRITE);
#endif
}

void run_make_room(run *to, size_t size)
{
    if (size > LARGEST_RECORD)
        fail("a row or a key's state of %zu bytes is past the limit of 1 GiB", size);
    end_block(to);
    const bool is_new = to->open.data == nullptr;
    buffer_reserve(&to->open, MAX(size, RUN_BLOCK_SIZE));
    if (is_new && to->block_count > 0)
        touch_pages(to->open.data, to->open.capacity);
}

void run_seal(run *to)
{
    end_block(to);
    buffer_free(&to->open);
}

void run_block_free(run_block *block)
{
    if (block->data != nullptr)
        resident_bytes -= block->size;
    else if (block->size > 0)
        scratch_release(block->place, block->size);
    free(block->data);
    *block = (run_block){};
}

void run_free(run *records)
{
    for (size_t i = 0; i < records->block_count; i++)
        run_block_free(&records->blocks[i]);
    free(records->blocks);
    buffer_free(&records->open);
    *records = (run){};
}

const char *run_block_bytes(const run_block *block, buffer *space)
{
    if (block->data != nullptr)
        return block->data;
    return scratch_read(block->place, buffer_resize(space, block->size), block->size) ? space->data
                                                                                      : nullptr;
}

bool run_cursor_load(run_cursor *cursor)
{
    run *const records = cursor->records;
    if (cursor->consume && cursor->next_block > 0)
        run_block_free(&records->blocks[cursor->next_block - 1]);
    if (cursor->next_block == records->block_count || failed())
        return false;
    const run_block *const block = &records->blocks[cursor->next_block];
    const char *const bytes = run_block_bytes(block, &cursor->space);
    if (bytes == nullptr)
        return false;
    cursor->next_block++;
    cursor->next = bytes;
    cursor->end = bytes + block->size;
    return true;
}

void run_cursor_free(run_cursor *cursor)
{
    buffer_free(&cursor->space);
}

/* Reads no more of a spilled block than the comparison needs. */
static bool starts_below(const run_block *block, rf_text splitter, buffer *space)
{
    run_block head = *block;
    head.size = MIN(block->size, sizeof(record_header) + splitter.size);
    const char *const bytes = run_block_bytes(&head, space);
    return bytes != nullptr && key_compare(record_at(bytes).key, splitter) < 0;
}

void run_split(run *whole, const rf_text *splitters, size_t count, run *parts)
{
    buffer space = {};
    size_t part = 0;
    for (size_t i = 0; i < whole->block_count; i++) {
        run_block *const block = &whole->blocks[i];
        if (part == count ||
            (i + 1 < whole->block_count && starts_below(block + 1, splitters[part], &space))) {
            run_seal(&parts[part]);
            push_block(&parts[part], *block);
            *block = (run_block){};
            continue;
        }
        const char *const bytes = run_block_bytes(block, &space);
        for (const char *next = bytes; bytes != nullptr && next < bytes + block->size;) {
            const record item = record_at(next);
            while (part < count && key_compare(item.key, splitters[part]) >= 0)
                run_seal(&parts[part++]);
            run_put(&parts[part], item);
            next = record_end(item);
        }
        run_block_free(block);
    }
    run_seal(&parts[part]);
    buffer_free(&space);
    run_free(whole);
}

void run_set_add(run_set *set, run *records)
{
    run_seal(records);
    if (records->block_count > 0)
        *ARRAY_PUSH(set->runs, set->count) = *records;
    *records = (run){};
}

uint64_t run_set_bytes(const run_set *set)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < set->count; i++)
        bytes += set->runs[i].bytes;
    return bytes;
}

void run_set_free(run_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        run_free(&set->runs[i]);
    free(set->runs);
    *set = (run_set){};
}
