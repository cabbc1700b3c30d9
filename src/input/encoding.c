#include "input/encoding.h"

#include "base/bridge/utf8.h"
#include "base/error.h"

#include <utf8proc.h>

size_t utf8_prefix(const char *text, size_t size)
{
    if (utf8_is_valid(text, size))
        return size;
    size_t at = 0;
    for (utf8proc_ssize_t step = 0; at < size; at += (size_t)step) {
        utf8proc_int32_t code = 0;
        step = utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &code);
        if (step <= 0)
            break;
    }
    return at;
}

bool fail_not_utf8(char byte)
{
    return fail(NOT_UTF8, (uint8_t)byte);
}

static bool has_at(rf_text head, size_t offset, const char *magic, size_t size)
{
    return head.size >= offset + size && memcmp(head.data + offset, magic, size) == 0;
}

bool check_text_head(rf_text head)
{
    enum { TAR_MAGIC_AT = 257 };
    const bool tar = has_at(head, TAR_MAGIC_AT - 1, "\0ustar", 6);
    if (tar || has_at(head, 0, "PK\3\4", 4))
        return fail("this is a %s archive: unpack it, and name the folder", tar ? "tar" : "zip");
    const bool little = has_at(head, 1, "", 1) && has_at(head, 3, "", 1);
    const bool big = has_at(head, 0, "", 1) && has_at(head, 2, "", 1);
    if (has_at(head, 0, "\xff\xfe", 2) || has_at(head, 0, "\xfe\xff", 2))
        return fail("the text is UTF-16, not UTF-8: read it with --encoding utf-16");
    if (little || big)
        return fail("the file is not UTF-8 text: if it is UTF-16, read it with --encoding utf-16%s",
                    little ? "le" : "be");
    return true;
}
