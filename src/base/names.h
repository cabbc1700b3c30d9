/* Suggesting the name that a user meant. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include <stddef.h>

/* The closest of `names` by edit distance, ignoring case; nullptr if none is close. */
const char *nearest_name(const char *name, const char *const *names, size_t count);

#endif
