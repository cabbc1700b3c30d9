#include "base/set_bits.h"

eight_places set_bit_places[256];
uint8_t set_bit_counts[256];

__attribute__((constructor)) static void list_set_bits(void)
{
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        for (uint16_t bit = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                set_bit_places[byte][set_bit_counts[byte]++] = bit;
}
