/* Finding a set bit by its rank, with no special instruction. */
#ifndef INPUT_CSV_SCAN_BITS_H
#define INPUT_CSV_SCAN_BITS_H

#include <stdint.h>

static inline uint32_t nth_bit(uint64_t bits, uint32_t n)
{
    for (; n > 0; n--)
        bits &= bits - 1;
    return (uint32_t)__builtin_ctzll(bits);
}

#endif
