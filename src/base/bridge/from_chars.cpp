#include "base/bridge/from_chars.h"

#include <fast_float/fast_float.h>

bool real_from_chars(const char *text, size_t size, double *value)
{
    const auto result = fast_float::from_chars(text, text + size, *value);
    return result.ec != std::errc::invalid_argument && result.ptr == text + size;
}

bool reals_from_digits(const uint64_t *digits, const int64_t *exponents, size_t count, double *values)
{
    bool certain = true;
    for (size_t i = 0; i < count; i++) {
        const auto binary = fast_float::compute_float<fast_float::binary_format<double>>(exponents[i], digits[i]);
        fast_float::to_float(false, binary, values[i]);
        certain &= binary.power2 >= 0;
    }
    return certain;
}
