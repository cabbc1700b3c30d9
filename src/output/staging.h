/*
 * A file that appears whole or not at all: it is written under a hidden name beside its own, synced
 * and renamed. One process stages a file; others may write to its `partial` path meanwhile.
 */
#ifndef OUTPUT_STAGING_H
#define OUTPUT_STAGING_H

#include <rankfold.h>
#include <sys/types.h>

typedef struct staged_file staged_file;

/* Checks that the file can be written and that nothing would be lost, holds off other processes
 * until staging_close, and removes what a killed one left. `path` must outlive it. */
staged_file *staging_open(const char *path, bool overwrite);
void staging_close(staged_file *file);

const char *staging_partial(const staged_file *file);

/* Makes the partial file, empty. The descriptor is -1 on failure, and lasts until staging_end. */
int staging_begin(staged_file *file);

/* Publishes the partial file or, if anything has failed, removes it. */
bool staging_end(staged_file *file);

/* Records errno as the reason that `path` could not be written, with what to try. False. */
bool fail_writing(const char *path);

/* Writes all the bytes at the descriptor's position. `path` is for the message. */
bool write_fully(int descriptor, const char *data, size_t size, const char *path);

typedef struct {
    int descriptor;
    off_t start; /* the bytes before this are left alone, for they will be written to again */
    uint64_t pending;
} writeback;

/* Counts bytes written, and now and then has the disk start on them, to shorten the final sync.
 * Those that it has taken leave the page cache. */
void start_writeback(writeback *file, size_t written);

#endif
