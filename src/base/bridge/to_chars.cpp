#include "base/bridge/to_chars.h"

#include <charconv>

size_t shortest_scientific(double value, char *text, size_t size)
{
    const auto format = std::chars_format::scientific;
    return static_cast<size_t>(std::to_chars(text, text + size, value, format).ptr - text);
}
