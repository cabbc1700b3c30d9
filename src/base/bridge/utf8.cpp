#include "base/bridge/utf8.h"

#include <simdjson.h>

bool utf8_is_valid(const char *text, size_t size)
{
    return simdjson::validate_utf8(text, size);
}
