/* The scanner for any processor, on the compiler's generic 16-byte vectors. */
#include "input/csv/scan.h"
#include "input/csv/scan_bits.h"

#define SCANNER portable_scanner
#define TARGET

typedef int8_t lanes __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));

typedef struct {
    lanes parts[4];
} block;

static inline block load_block(const char *text)
{
    block bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

/* The multiplication brings the top bits of a word's bytes together. */
static inline uint64_t top_bits(lanes part)
{
    const words tops = (words)part & UINT64_C(0x8080808080808080);
    const uint64_t spread = UINT64_C(0x0002040810204081);
    return tops[0] * spread >> 56 | tops[1] * spread >> 56 << 8;
}

static inline uint64_t high_bits(block bytes)
{
    uint64_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits |= top_bits(bytes.parts[i]) << (16 * i);
    return bits;
}

static inline uint64_t equal_bits(block bytes, char byte)
{
    for (int i = 0; i < 4; i++)
        bytes.parts[i] = (lanes)(bytes.parts[i] == (int8_t)byte);
    return high_bits(bytes);
}

static inline uint64_t low_bits(block bytes)
{
    for (int i = 0; i < 4; i++)
        bytes.parts[i] = (lanes)(bytes.parts[i] < '#');
    return high_bits(bytes);
}

static inline bool is_plain(block bytes)
{
    lanes rare = {};
    for (int i = 0; i < 4; i++)
        rare |= bytes.parts[i] | (lanes)(bytes.parts[i] == '"') | (lanes)(bytes.parts[i] == '\r');
    return top_bits(rare) == 0;
}

static inline uint64_t prefix_xor(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

#include "input/csv/scan_template.h"
