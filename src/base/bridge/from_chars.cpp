#include "base/bridge/from_chars.h"

#include <fast_float/fast_float.h>

bool real_from_chars(const char *text, size_t size, double *value)
{
    const auto result = fast_float::from_chars(text, text + size, *value);
    return result.ec != std::errc::invalid_argument && result.ptr == text + size;
}

bool reals_from_digits(void *digits, const void *exponents, size_t count)
{
    bool certain = true;
    for (size_t i = 0; i < count; i++) {
        const auto binary = fast_float::compute_float<fast_float::binary_format<double>>(
            static_cast<const int64_t *>(exponents)[i], static_cast<const uint64_t *>(digits)[i]);
        fast_float::to_float(false, binary, static_cast<double *>(digits)[i]);
        certain &= binary.power2 >= 0;
    }
    return certain;
}
