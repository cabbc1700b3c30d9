#include "input/csv/scan.h"

#if defined(__x86_64__)
#ifndef SCANNER /* a test builds it under another name, on emulated instructions */
#define SCANNER avx512_scanner
#define TARGET TARGET_AVX512
#endif
#define SCAN_PDEP
#include "input/csv/scan_x86.h"

typedef __m512i block;

TARGET static inline block load_block(const char *text)
{
    return _mm512_loadu_si512(text);
}

TARGET static inline uint64_t high_bits(block bytes)
{
    return _mm512_movepi8_mask(bytes);
}

TARGET static inline uint64_t equal_bits(block bytes, char byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

TARGET static inline uint64_t low_bits(block bytes)
{
    return _mm512_cmpgt_epi8_mask(_mm512_set1_epi8('#'), bytes);
}

TARGET static inline bool is_plain(block bytes)
{
    return (high_bits(bytes) | equal_bits(bytes, '"') | equal_bits(bytes, '\r')) == 0;
}

#include "input/csv/scan_template.h"
#endif
