/* From a mask to the places of its set bits, with no branch on the data. */
#ifndef BASE_SET_BITS_H
#define BASE_SET_BITS_H

#include <rankfold.h>

#define MASK_BITS ((size_t)64)
#define SET_BITS_SLACK ((size_t)8) /* places that put_set_bits may write past its result */

typedef uint16_t eight_places __attribute__((vector_size(16)));

/* Of each byte. Filled before main. */
extern eight_places set_bit_places[256];
extern uint8_t set_bit_counts[256];

/* Stores `first` plus the place of each set bit, lowest first. Returns the end. */
static inline uint16_t *put_set_bits(uint16_t *to, uint64_t mask, size_t first)
{
    eight_places base = (eight_places){} + (uint16_t)first;
    for (size_t shift = 0; shift < MASK_BITS; shift += 8, base += 8) {
        const uint8_t bits = (uint8_t)(mask >> shift);
        const eight_places places = set_bit_places[bits] + base;
        memcpy(to, &places, sizeof places);
        to += set_bit_counts[bits];
    }
    return to;
}

#endif
