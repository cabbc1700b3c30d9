#include "reduce/folds.h"

#include "base/cpu.h"

/* Between these, no product or part of one overflows or loses a bit to underflow. */
#define LARGEST 0x1p400
#define SMALLEST 0x1p-400

/* Values under 2^(e+1) round to multiples of 2^(e-41), so BATCH_ROWS of them add up within 53 bits.
 */
#define HEADROOM 0x1p11
/* The most that rounding changes a value, relative to its power of two. */
#define ROUNDING 0x1p-53
#define EXPONENT_BITS ((int64_t)2047 << 52)
#define SPLITTER (0x1p27 + 1)

_Static_assert(BATCH_ROWS <= 1024, "the headroom must cover a batch");

typedef double reals
    __attribute__((vector_size(FOLD_LANES * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef int64_t masks __attribute__((vector_size(sizeof(reals))));
typedef int32_t halves __attribute__((vector_size(sizeof(reals))));

#define AT(values, i) (*(reals *)((values) + (i)))
#define MAGNITUDE(x) ((reals)((masks)(x)&INT64_MAX))

/* The upper half of a double has its exponent, and 32-bit lanes are quick to compare. */
ALWAYS_INLINE void raise_bound(halves *bound, const reals *values)
{
    const halves bits = (halves)((masks)*values & EXPONENT_BITS);
    const halves greater = bits > *bound;
    *bound = (bits & greater) | (*bound & ~greater);
}

/* The greatest power of two among them; 0 if all were 0. */
ALWAYS_INLINE double bound_of(const halves *bound)
{
    const reals powers = (reals)*bound;
    return MAX(MAX(powers[0], powers[1]), MAX(powers[2], powers[3]));
}

ALWAYS_INLINE bool any_nonzero(const masks *bits)
{
    return (((*bits)[0] | (*bits)[1] | (*bits)[2] | (*bits)[3]) & INT64_MAX) != 0;
}

/* The values are under twice `power`. */
ALWAYS_INLINE void fold(folds *work, double *values, size_t count, double power)
{
    while (power > 0) {
        const double constant = 1.5 * HEADROOM * power;
        reals sum = {0};
        masks left = {0};
        for (size_t i = 0; i < count; i += FOLD_LANES) {
            const reals rounded = (AT(values, i) + constant) - constant;
            const reals rest = AT(values, i) - rounded;
            sum += rounded;
            AT(values, i) = rest;
            left |= (masks)rest;
        }
        work->sums[work->count++] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
        power = any_nonzero(&left) ? power * HEADROOM * ROUNDING : 0;
    }
}

/* Copies the values with 0 for NaN. Returns their bound, or NaN if one is too extreme. */
ALWAYS_INLINE double clean(double *to, const double *from, size_t count)
{
    masks tiny = {0};
    halves bound = {0};
    for (size_t i = 0; i < count; i += FOLD_LANES) {
        const masks counts = (masks)(MAGNITUDE(AT(from, i)) > 0);
        const reals kept = (reals)((masks)AT(from, i) & counts);
        tiny |= counts & (masks)(MAGNITUDE(kept) < SMALLEST);
        AT(to, i) = kept;
        raise_bound(&bound, &kept);
    }
    const double power = bound_of(&bound);
    return (tiny[0] | tiny[1] | tiny[2] | tiny[3]) == 0 && power <= LARGEST ? power : NAN;
}

/* What rounding took from x * y. Without a fused multiply-add, halves of x and y give it (Dekker).
 */
ALWAYS_INLINE void product_error(reals *error, const reals *a, const reals *b, bool fused)
{
    const reals x = *a, y = *b, product = x * y;
    reals found = {0};
    if (fused) {
        for (size_t i = 0; i < FOLD_LANES; i++)
            found[i] = __builtin_fma(x[i], y[i], -product[i]);
    } else {
        const reals x_top = x * SPLITTER - (x * SPLITTER - x);
        const reals y_top = y * SPLITTER - (y * SPLITTER - y);
        found = (((x_top * y_top - product) + x_top * (y - y_top)) + (x - x_top) * y_top) +
                (x - x_top) * (y - y_top);
    }
    *error = found;
}

ALWAYS_INLINE void fold_products(folds *work, const double *y_values, size_t count, double power,
                                 bool fused)
{
    masks errors = {0};
    for (size_t i = 0; i < count; i += FOLD_LANES) {
        const reals x = AT(work->high, i);
        const reals y = AT(y_values, i);
        reals error;
        product_error(&error, &x, &y, fused);
        AT(work->high, i) = x * y;
        AT(work->low, i) = error;
        errors |= (masks)error;
    }
    fold(work, work->high, count, power);
    fold(work, work->low, count, any_nonzero(&errors) ? power * ROUNDING : 0);
}

ALWAYS_INLINE bool fold_any(folds *work, const double *a, const double *b, size_t count, bool fused)
{
    work->count = 0;
    const double a_power = clean(work->high, a, count);
    const double b_power = b != NULL && b != a ? clean(work->low, b, count) : a_power;
    if (isnan(a_power) || isnan(b_power))
        return false;
    if (b == NULL)
        fold(work, work->high, count, a_power);
    else if (b == a)
        fold_products(work, work->high, count, 2 * a_power * a_power, fused);
    else
        fold_products(work, work->low, count, 2 * a_power * b_power, fused);
    return true;
}

#ifdef TARGET_AVX2
TARGET_AVX2 static bool fold_with_avx2(folds *work, const double *a, const double *b, size_t count)
{
    return fold_any(work, a, b, count, true);
}
#endif

bool fold_reals(folds *work, const double *a, const double *b, size_t count)
{
#ifdef TARGET_AVX2
    if (work->wide)
        return fold_with_avx2(work, a, b, count);
#endif
    return fold_any(work, a, b, count, false);
}
