#include "base/bridge/from_chars.h"

#include <fast_float/fast_float.h>

bool real_from_chars(const char *text, size_t size, double *value)
{
    const auto result = fast_float::from_chars(text, text + size, *value);
    return result.ec != std::errc::invalid_argument && result.ptr == text + size;
}
