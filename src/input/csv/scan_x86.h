/* What the x86 scanners share. With SCAN_AVX2 it gives their blocks; with SCAN_PDEP, nth_bit. */
#include <immintrin.h>

TARGET static inline uint64_t prefix_xor(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

#ifdef SCAN_PDEP
TARGET static inline uint32_t nth_bit(uint64_t bits, uint32_t n)
{
    return (uint32_t)_tzcnt_u64(_pdep_u64(UINT64_C(1) << n, bits));
}
#endif

#ifdef SCAN_AVX2
typedef struct {
    __m256i low;
    __m256i high;
} block;

TARGET static inline block load_block(const char *text)
{
    return (block){_mm256_loadu_si256((const __m256i *)text),
                   _mm256_loadu_si256((const __m256i *)(text + 32))};
}

TARGET static inline uint64_t high_bits(block bytes)
{
    return (uint32_t)_mm256_movemask_epi8(bytes.low) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes.high) << 32;
}

TARGET static inline block equal_bytes(block bytes, char byte)
{
    const __m256i wanted = _mm256_set1_epi8(byte);
    return (block){_mm256_cmpeq_epi8(bytes.low, wanted), _mm256_cmpeq_epi8(bytes.high, wanted)};
}

TARGET static inline uint64_t equal_bits(block bytes, char byte)
{
    return high_bits(equal_bytes(bytes, byte));
}

TARGET static inline uint64_t low_bits(block bytes)
{
    const __m256i bound = _mm256_set1_epi8('#');
    return high_bits(
        (block){_mm256_cmpgt_epi8(bound, bytes.low), _mm256_cmpgt_epi8(bound, bytes.high)});
}

TARGET static inline bool is_plain(block bytes)
{
    const block quotes = equal_bytes(bytes, '"');
    const block returns = equal_bytes(bytes, '\r');
    return _mm256_movemask_epi8(bytes.low | bytes.high | quotes.low | quotes.high | returns.low |
                                returns.high) == 0;
}
#endif
