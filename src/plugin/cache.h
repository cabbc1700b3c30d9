/*
 * Compiled plugins, kept in $XDG_CACHE_HOME/rankfold or ~/.cache/rankfold.
 *
 * COMMAND.used lists the files that a command read when it last ran, and NAME-CONTENTS.so is what
 * it made of them. COMMAND is a hash of the compiler and its flags, and CONTENTS of those and the
 * files' bytes. Both appear by a rename, so runs that race can only store the same thing.
 */
#ifndef PLUGIN_CACHE_H
#define PLUGIN_CACHE_H

#include "base/buffer.h"

/* The shared object of a source, compiled if need be, and its path, which the caller frees. With
 * no cache to write to, that file is already gone. */
bool cache_fetch(const char *source, buffer *image, char **path);

#endif
