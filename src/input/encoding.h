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

/* The cause to give, as a format for the first byte past utf8_prefix. */
#define NOT_UTF8                                                                                   \
    "the text is not UTF-8 (byte 0x%02x): name its encoding, as in --encoding latin1, cp1252 or "  \
    "utf-16"

bool fail_not_utf8(char byte);

/* Fails if a file's first bytes show UTF-16 or an archive, which might pass as UTF-8 with NULs. */
bool check_text_head(rf_text head);

#endif
