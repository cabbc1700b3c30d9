/* The files that a run reads. */
#ifndef INPUT_FILES_H
#define INPUT_FILES_H

#include "base/buffer.h"

typedef struct {
    char *path;
    uint64_t size; /* when it was listed: later growth is not read, and shrinking is an error */
    int64_t modified_ns;
    uint64_t device;
    uint64_t inode;
} input_file;

/* Starts as zeros. */
typedef struct {
    input_file *files;
    size_t count;
    void *seen; /* by files_add */
} file_list;

/*
 * Appends the files that a path, glob or folder stands for. Folders recurse in byte order. What a
 * folder or glob turns up leaves out hidden files, `_SUCCESS`, and the files and folders in `own`,
 * the run's own output, checkpoint and the like, which ends with nullptr. A file that is reached
 * again, by another argument or through a symbolic link, is listed once.
 */
bool files_add(file_list *list, const char *pattern, const char *const *own);

void files_pack(const file_list *list, buffer *bytes);
void files_unpack(file_list *list, unpacker *from);
void files_free(file_list *list);

#endif
