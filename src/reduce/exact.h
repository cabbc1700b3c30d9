/*
 * Exact arithmetic on doubles. A sum is a two's-complement integer of several 64-bit limbs,
 * counting in some small power of two. Integer addition is associative, so the order of the terms
 * cannot show.
 */
#ifndef REDUCE_EXACT_H
#define REDUCE_EXACT_H

#include <rankfold.h>
#include <stdckdint.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

/* mantissa * 2^exponent */
typedef struct {
    int64_t mantissa;
    int32_t exponent;
} term;

#define INFINITE_EXPONENT (2047 - 1075)

/* Zero and NaN both give 0 * 2^0, with no branch, since either may come at random. */
static inline term real_term(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int64_t sign = (int64_t)bits >> 63;
    const int32_t biased = (int32_t)(bits >> 52 & 2047);
    const int64_t normal = biased != 0;
    const int64_t magnitude = (int64_t)(bits & (((uint64_t)1 << 52) - 1)) | normal << 52;
    const int64_t counts = -(int64_t)((bits << 1) - 1 < (uint64_t)2047 << 53);
    return (term){((magnitude ^ sign) - sign) & counts,
                  (biased - 1074 - (int32_t)normal) & (int32_t)counts};
}

/* Adds mantissa * 2^shift. The limb above the one that holds bit `shift` must exist. */
static inline void limbs_add_term(uint64_t *limbs, size_t count, int64_t mantissa, uint32_t shift)
{
    const size_t at = shift / 64;
    const int64_t high = mantissa >> 1 >> (63 - shift % 64);
    const uint128 addend = (uint128)(uint64_t)high << 64 | (uint64_t)mantissa << shift % 64;
    uint128 sum = 0;
    const bool carried = ckd_add(&sum, (uint128)limbs[at + 1] << 64 | limbs[at], addend);
    limbs[at] = (uint64_t)sum;
    limbs[at + 1] = (uint64_t)(sum >> 64);
    /* A negative term usually carries, which cancels its sign. */
    const uint64_t carry = (uint64_t)carried + (uint64_t)(high >> 63);
    if (__builtin_expect(carry == 0, 1))
        return;
    for (size_t i = at + 2; i < count; i++)
        if ((limbs[i] += carry) != (carry == 1 ? 0 : UINT64_MAX))
            break;
}

static inline void limbs_add(uint64_t *into, const uint64_t *other, size_t count)
{
    uint128 sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum = (sum >> 64) + into[i] + other[i];
        into[i] = (uint64_t)sum;
    }
}

/* Enough for a product of two sums of any doubles. */
enum { WIDE_LIMBS = 80 };

/* A number of any size, for finishing: its limbs times 2^(64 * low), with no zeros at
 * either end. */
typedef struct {
    bool negative;
    int32_t low;
    int32_t size;
    uint64_t limbs[WIDE_LIMBS];
} wide;

void wide_from_limbs(wide *number, const uint64_t *limbs, size_t count, int32_t low);
void wide_add(wide *into, const wide *other);
void wide_add_scaled(wide *into, int128 mantissa, int32_t exponent);
void wide_multiply(wide *product, const wide *a, const wide *b);

/* mantissa * 2^exponent, where the exponent may be past a double's. */
typedef struct {
    double mantissa;
    int32_t exponent;
} scaled;

/* number / (first * second), rounded once, to the nearest. */
scaled wide_ratio(const wide *number, uint64_t first, uint64_t second);

scaled scaled_root(scaled number);
double scaled_value(scaled number);

#endif
