/* The bytes of a checkpoint's file. */
#ifndef RUN_CHECKPOINT_FILE_H
#define RUN_CHECKPOINT_FILE_H

#include "run/checkpoint/folder.h"

/* False with errno set. */
bool checked_file_write(int file, const buffer *head, const run_list *lists, size_t count);

saved_status checked_file_read(int file, buffer *head, run_set *sets, size_t count);

#endif
