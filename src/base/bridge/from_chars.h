/* fast_float, for C. */
#ifndef BASE_BRIDGE_FROM_CHARS_H
#define BASE_BRIDGE_FROM_CHARS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False unless the whole text is a number. */
bool real_from_chars(const char *text, size_t size, double *value);

#ifdef __cplusplus
}
#endif

#endif
