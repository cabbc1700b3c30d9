/* Runs as one stream of bytes, in pieces of any size: for messages and for checkpoints. */
#ifndef STORE_RUN_STREAM_H
#define STORE_RUN_STREAM_H

#include "store/run.h"

/* Each block is its size in 8 bytes and then its bytes. A size of 0 ends a run. */
typedef struct {
    run *runs;
    size_t count;
    bool consume; /* free each block once it is packed */

    size_t run_index;
    size_t block_index;
    size_t done; /* of the current block, its size included */
} run_packer;

uint64_t run_packed_size(const run *runs, size_t count);

/* Fills `data`, short only at the end. */
size_t run_pack(run_packer *packer, char *data, size_t capacity);

typedef struct {
    run_set *into;

    run current;
    uint64_t block_size;
    size_t size_bytes; /* of `block_size`, so far */
} run_unpacker;

void run_unpack(run_unpacker *stream, const char *data, size_t size);
void run_unpacker_free(run_unpacker *stream);

#endif
