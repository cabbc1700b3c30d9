#include "store/run_stream.h"

#define SIZE_BYTES sizeof(uint64_t)

uint64_t run_packed_size(const run *runs, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += runs[i].bytes + (runs[i].block_count + 1) * SIZE_BYTES;
    return size;
}

/* Copies the next bytes of one block's stream. */
static size_t pack_block(const run_block *block, size_t done, char *data, size_t capacity)
{
    if (done < SIZE_BYTES) {
        const uint64_t block_size = block->size;
        const size_t size = MIN(SIZE_BYTES - done, capacity);
        memcpy(data, (const char *)&block_size + done, size);
        return size;
    }
    const size_t offset = done - SIZE_BYTES;
    const size_t size = MIN(block->size - offset, capacity);
    if (block->data != nullptr)
        memcpy(data, block->data + offset, size);
    else if (!scratch_read(block->place + offset, data, size))
        memset(data, 0, size);
    return size;
}

size_t run_pack(run_packer *packer, char *data, size_t capacity)
{
    size_t filled = 0;
    while (filled < capacity && packer->run_index < packer->count) {
        run *const current = &packer->runs[packer->run_index];
        run_block end_of_run = {};
        const bool at_end = packer->block_index == current->block_count;
        run_block *const block = at_end ? &end_of_run : &current->blocks[packer->block_index];

        const size_t size = pack_block(block, packer->done, data + filled, capacity - filled);
        filled += size;
        packer->done += size;
        if (packer->done < SIZE_BYTES + block->size)
            continue;
        if (packer->consume)
            run_block_free(block);
        packer->done = 0;
        packer->block_index = at_end ? 0 : packer->block_index + 1;
        packer->run_index += at_end;
    }
    return filled;
}

void run_unpack(run_unpacker *stream, const char *data, size_t size)
{
    buffer *const block = &stream->current.open;
    while (size > 0) {
        size_t taken = 0;
        if (stream->size_bytes < SIZE_BYTES) {
            taken = MIN(SIZE_BYTES - stream->size_bytes, size);
            memcpy((char *)&stream->block_size + stream->size_bytes, data, taken);
            stream->size_bytes += taken;
        } else {
            if (block->size == 0)
                run_make_room(&stream->current, stream->block_size);
            taken = MIN(stream->block_size - block->size, size);
            buffer_put(block, data, taken);
        }
        data += taken;
        size -= taken;
        if (stream->size_bytes < SIZE_BYTES || block->size < stream->block_size)
            continue;
        if (stream->block_size == 0)
            run_set_add(stream->into, &stream->current);
        else
            run_seal(&stream->current);
        stream->size_bytes = 0;
    }
}

void run_unpacker_free(run_unpacker *stream)
{
    run_free(&stream->current);
}
