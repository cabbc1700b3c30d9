/* Small files, whole. On failure these leave the cause in errno and record no error. */
#ifndef BASE_WHOLEFILE_H
#define BASE_WHOLEFILE_H

#include "base/buffer.h"

/* Both replace the buffer's contents. */
bool read_to_end(int descriptor, buffer *bytes);
bool read_whole_file(const char *path, buffer *bytes);

/* Creates a file, or fails with EEXIST. Leaves nothing behind on failure. */
bool write_new_file(const char *path, const void *data, size_t size);

/* A descriptor, at offset 0, of a file in memory with these contents; -1 on failure. */
int memory_file(const char *name, const void *data, size_t size);

/* The folder that holds a path: "." for a bare name. The caller frees it. */
char *path_folder(const char *path);

bool has_suffix(const char *text, const char *suffix);

#endif
