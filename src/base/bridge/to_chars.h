/* std::to_chars, for C. */
#ifndef BASE_BRIDGE_TO_CHARS_H
#define BASE_BRIDGE_TO_CHARS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fewest digits that read back as `value`. They must fit in `size`. Returns their length. */
size_t shortest_scientific(double value, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
