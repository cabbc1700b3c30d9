/* fast_float, for C. */
#ifndef BASE_BRIDGE_FROM_CHARS_H
#define BASE_BRIDGE_FROM_CHARS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* False unless the whole text is a number. */
bool real_from_chars(const char *text, size_t size, double *value);

/* Replaces each uint64_t of `digits` by the double nearest to it times ten to its int64_t exponent.
 * False in the rare case that it cannot tell one. */
bool reals_from_digits(void *digits, const void *exponents, size_t count);

#ifdef __cplusplus
}
#endif

#endif
