#include "reduce/exact.h"

#include "base/memory.h"

static void negate(uint64_t *limbs, int32_t count)
{
    uint64_t carry = 1;
    for (int32_t i = 0; i < count; i++) {
        limbs[i] = ~limbs[i] + carry;
        carry &= limbs[i] == 0;
    }
}

static void trim(wide *number)
{
    while (number->size > 0 && number->limbs[number->size - 1] == 0)
        number->size--;
    int32_t zeros = 0;
    while (zeros < number->size && number->limbs[zeros] == 0)
        zeros++;
    number->low += zeros;
    number->size -= zeros;
    for (int32_t i = 0; zeros > 0 && i < number->size; i++)
        number->limbs[i] = number->limbs[i + zeros];
}

void wide_from_limbs(wide *number, const uint64_t *limbs, size_t count, int32_t low)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no number is wider than WIDE_LIMBS */
    number->negative = (int64_t)limbs[count - 1] < 0;
    number->low = low;
    number->size = (int32_t)count;
    memcpy(number->limbs, limbs, count * sizeof *limbs);
    if (number->negative)
        negate(number->limbs, number->size);
    trim(number);
}

/* As two's complement in `count` limbs that start at `low`. */
static void spread(const wide *number, uint64_t *limbs, int32_t low, int32_t count)
{
    memset(limbs, 0, (size_t)count * sizeof *limbs);
    for (int32_t i = 0; i < number->size; i++)
        limbs[number->low - low + i] = number->limbs[i];
    if (number->negative)
        negate(limbs, count);
}

void wide_add(wide *into, const wide *other)
{
    if (other->size == 0)
        return;
    if (into->size == 0)
        into->low = other->low;
    const int32_t low = MIN(into->low, other->low);
    const int32_t count = MAX(into->low + into->size, other->low + other->size) - low + 1;
    uint64_t sum[WIDE_LIMBS];
    uint64_t addend[WIDE_LIMBS];
    spread(into, sum, low, count);
    spread(other, addend, low, count);
    limbs_add(sum, addend, (size_t)count);
    wide_from_limbs(into, sum, (size_t)count, low);
}

void wide_add_scaled(wide *into, int128 mantissa, int32_t exponent)
{
    const uint64_t limbs[] = {(uint64_t)mantissa, (uint64_t)(mantissa >> 64)};
    const uint64_t power[] = {(uint64_t)1 << (exponent & 63), 0};
    wide a;
    wide b;
    wide product;
    wide_from_limbs(&a, limbs, COUNT_OF(limbs), exponent >> 6);
    wide_from_limbs(&b, power, COUNT_OF(power), 0);
    wide_multiply(&product, &a, &b);
    wide_add(into, &product);
}

void wide_multiply(wide *product, const wide *a, const wide *b)
{
    product->negative = a->negative != b->negative;
    product->low = a->low + b->low;
    product->size = a->size + b->size;
    memset(product->limbs, 0, (size_t)product->size * sizeof(uint64_t));
    for (int32_t i = 0; i < a->size; i++) {
        uint128 sum = 0;
        for (int32_t j = 0; j < b->size; j++) {
            sum = (sum >> 64) + product->limbs[i + j] + (uint128)a->limbs[i] * b->limbs[j];
            product->limbs[i + j] = (uint64_t)sum;
        }
        product->limbs[i + b->size] = (uint64_t)(sum >> 64);
    }
    trim(product);
}

/* Returns whether there is a remainder. */
static bool divide(uint64_t *limbs, int32_t count, uint64_t divisor)
{
    uint64_t rest = 0;
    for (int32_t i = count - 1; i >= 0 && divisor > 1; i--) {
        const uint64_t quotient = (uint64_t)(((uint128)rest << 64 | limbs[i]) / divisor);
        rest = limbs[i] - quotient * divisor;
        limbs[i] = quotient;
    }
    return rest != 0;
}

scaled wide_ratio(const wide *number, uint64_t first, uint64_t second)
{
    if (number->size == 0)
        return (scaled){0, 0};
    /* Four limbs leave over 64 bits after both divisions. Whatever is dropped only breaks a tie. */
    enum { KEPT = 4 };
    uint64_t limbs[KEPT];
    for (int32_t i = 0; i < KEPT; i++)
        limbs[i] = number->size + i >= KEPT ? number->limbs[number->size + i - KEPT] : 0;
    bool inexact = number->size > KEPT;
    inexact |= divide(limbs, KEPT, first);
    inexact |= divide(limbs, KEPT, second);

    int32_t top = KEPT - 1;
    while (top > 1 && limbs[top] == 0)
        top--;
    for (int32_t i = 0; i < top - 1; i++)
        inexact |= limbs[i] != 0;
    const int32_t shift = __builtin_clzll(limbs[top]);
    const uint128 bits = ((uint128)limbs[top] << 64 | limbs[top - 1]) << shift;
    inexact |= (uint64_t)bits << 1 != 0 || (bits >> 63 & 3) != 0;
    const double mantissa = (double)(int64_t)((uint64_t)(bits >> 65) | inexact);
    const int32_t exponent = 64 * (number->low + number->size - KEPT + top) - shift + 1;
    return (scaled){number->negative ? -mantissa : mantissa, exponent};
}

scaled scaled_root(scaled number)
{
    return (scaled){sqrt(number.exponent & 1 ? 2 * number.mantissa : number.mantissa),
                    number.exponent >> 1};
}

double scaled_value(scaled number)
{
    return ldexp(number.mantissa, number.exponent);
}

/* An rf_sum is limbs over the whole range of doubles, then a flag for each infinity. */
enum { SUM_LOW = -17, SUM_LIMBS = 34, SUM_INFINITIES = SUM_LIMBS };

void rf_sum_add(rf_sum *sum, double value)
{
    const term part = real_term(value);
    if (part.exponent == INFINITE_EXPONENT)
        sum->opaque[SUM_INFINITIES + (value < 0)] = 1;
    else
        limbs_add_term(sum->opaque, SUM_LIMBS, part.mantissa,
                       (uint32_t)(part.exponent - 64 * SUM_LOW));
}

void rf_sum_merge(rf_sum *sum, const rf_sum *other)
{
    limbs_add(sum->opaque, other->opaque, SUM_LIMBS);
    sum->opaque[SUM_INFINITIES] |= other->opaque[SUM_INFINITIES];
    sum->opaque[SUM_INFINITIES + 1] |= other->opaque[SUM_INFINITIES + 1];
}

double rf_sum_value(const rf_sum *sum)
{
    const bool above = sum->opaque[SUM_INFINITIES] != 0;
    const bool below = sum->opaque[SUM_INFINITIES + 1] != 0;
    if (above || below)
        return above && below ? RF_MISSING_REAL : above ? (double)INFINITY : -(double)INFINITY;
    wide total;
    wide_from_limbs(&total, sum->opaque, SUM_LIMBS, SUM_LOW);
    return scaled_value(wide_ratio(&total, 1, 1));
}
