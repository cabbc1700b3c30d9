/* Text is UTF-8. */
#ifndef INPUT_ENCODING_H
#define INPUT_ENCODING_H

#include <rankfold.h>

/* The size of the byte order mark that `text` starts with: 3 or 0. */
static inline size_t bom_size(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* How many of the first bytes are whole, valid characters. Fast when all are. */
size_t utf8_prefix(const char *text, size_t size);

/* Fails with a message that shows the first byte past utf8_prefix, and names --encoding. */
bool fail_not_utf8(char byte);

#endif
