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

/* The double nearest to digits * 10^exponent. False in the rare case that it cannot tell. */
bool real_from_digits(uint64_t digits, int64_t exponent, double *value);

#ifdef __cplusplus
}
#endif

#endif
