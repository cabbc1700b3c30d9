/* Alone in its file, so that a test can link its own in its place. */
#include "input/csv/scan.h"

const csv_scanner *scanner_for([[maybe_unused]] cpu_level level)
{
#if defined(__x86_64__)
    if (level == CPU_AVX512)
        return &avx512_scanner;
    if (level == CPU_AVX2) /* Zen 1 and 2 take over a hundred cycles for a PDEP */
        return __builtin_cpu_is("amdfam17h") ? &avx2_scanner_without_pdep : &avx2_scanner;
#endif
    return &portable_scanner;
}
