#include "base/bridge/from_chars.h"

#include <fast_float/fast_float.h>

bool real_from_chars(const char *text, size_t size, double *value)
{
    const auto result = fast_float::from_chars(text, text + size, *value);
    return result.ec != std::errc::invalid_argument && result.ptr == text + size;
}

bool real_from_digits(uint64_t digits, int64_t exponent, double *value)
{
    const auto binary =
        fast_float::compute_float<fast_float::binary_format<double>>(exponent, digits);
    fast_float::to_float(false, binary, *value);
    return binary.power2 >= 0;
}
