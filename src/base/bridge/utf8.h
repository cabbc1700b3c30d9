/* simdjson's check of UTF-8. */
#ifndef BASE_BRIDGE_UTF8_H
#define BASE_BRIDGE_UTF8_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

bool utf8_is_valid(const char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
