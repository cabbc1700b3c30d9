/* A file's bytes, decompressed and transcoded to UTF-8 as they are read, in bounded memory. */
#ifndef INPUT_STREAM_H
#define INPUT_STREAM_H

#include "input/files.h"

typedef struct stream stream;

/* Compression is told by its magic number. `encoding` is nullptr for none. Like a reader's, these
 * messages leave out the file's name. */
stream *stream_open(const input_file *file, const char *encoding);
void stream_close(stream *bytes);

/* Whether offsets are those of the file itself, so that it can be split. */
bool stream_is_plain(const stream *bytes);

/* Any offset of a plain stream; only 0 of any other. */
bool stream_seek(stream *bytes, uint64_t offset);

/* Fills `data`, short only at the end. A bad checksum or a file that has shrunk is a failure. */
bool stream_read(stream *bytes, char *data, size_t size, size_t *got);

/* How far into the file on disk it has read. */
uint64_t stream_disk_offset(const stream *bytes);

#endif
