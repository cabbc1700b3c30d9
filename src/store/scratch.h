/* The rank's spill file. It has no name, so it is gone however the process ends. */
#ifndef STORE_SCRATCH_H
#define STORE_SCRATCH_H

#include "base/memory.h"

/* Pieces up to this size reuse the places of freed ones. */
#define SCRATCH_SLOT_SIZE (128 * KIB)

/* `folder` must outlive its use. Nothing is created until something spills. */
void scratch_use(const char *folder);
void scratch_close(void);

/* A new nameless file in the scratch folder, or -1. */
int scratch_new_file(void);

bool scratch_write(const char *data, size_t size, uint64_t *place);
bool scratch_read(uint64_t place, char *data, size_t size);
void scratch_release(uint64_t place, size_t size);

uint64_t scratch_bytes_written(void);

#endif
