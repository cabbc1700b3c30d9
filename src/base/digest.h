/* Fingerprints built up a piece at a time. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline void digest_bytes(uint64_t *digest, const void *data, size_t size)
{
    *digest = XXH3_64bits_withSeed(data, size, *digest);
}

static inline void digest_number(uint64_t *digest, uint64_t number)
{
    digest_bytes(digest, &number, sizeof number);
}

/* nullptr differs from any text. */
static inline void digest_string(uint64_t *digest, const char *text)
{
    digest_bytes(digest, text, text != nullptr ? strlen(text) + 1 : 0);
}

#endif
