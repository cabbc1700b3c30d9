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
    return fail("the text is not UTF-8 (byte 0x%02x): name its encoding, as in --encoding latin1, "
                "cp1252 or utf-16",
                (uint8_t)byte);
}
