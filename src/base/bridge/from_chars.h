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

/* The doubles nearest to digits * 10^exponent. False in the rare case that it cannot tell one. */
bool reals_from_digits(const uint64_t *digits, const int64_t *exponents, size_t count, double *values);

#ifdef __cplusplus
}
#endif

#endif
