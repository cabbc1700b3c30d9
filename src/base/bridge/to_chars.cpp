#include "base/bridge/to_chars.h"

#include <charconv>

size_t shortest_digits(double value, bool scientific, char *text, size_t size)
{
    const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
    return static_cast<size_t>(std::to_chars(text, text + size, value, format).ptr - text);
}
