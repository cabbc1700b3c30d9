#include "reduce/folds.h"

#include "base/cpu.h"

/* Between these, no product or part of one overflows or loses a bit to underflow. */
#define LARGEST 0x1p400
#define SMALLEST 0x1p-400

/* Values under 2^(e+1) round to multiples of 2^(e-41), so BATCH_ROWS of them add up within 53 bits.
 */
#define HEADROOM 0x1p11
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

ALWAYS_INLINE void fold(folds *work, double *values, size_t count, double power)
{
    while (power > 0) {
        const double constant = 1.5 * HEADROOM * power;
        reals sum = {0};
        halves bound = {0};
        for (size_t i = 0; i < count; i += FOLD_LANES) {
            const reals rounded = (AT(values, i) + constant) - constant;
            const reals rest = AT(values, i) - rounded;
            sum += rounded;
            AT(values, i) = rest;
            raise_bound(&bound, &rest);
        }
        work->sums[work->count++] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
        power = bound_of(&bound);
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

/* Dekker's product: x * y is exactly its rounded value plus an error that halves of x and y give.
 */
ALWAYS_INLINE void fold_products(folds *work, const double *y_values, size_t count, double power)
{
    halves error_bound = {0};
    for (size_t i = 0; i < count; i += FOLD_LANES) {
        const reals x = AT(work->high, i);
        const reals y = AT(y_values, i);
        const reals x_top = x * SPLITTER - (x * SPLITTER - x);
        const reals y_top = y * SPLITTER - (y * SPLITTER - y);
        const reals product = x * y;
        const reals error =
            (((x_top * y_top - product) + x_top * (y - y_top)) + (x - x_top) * y_top) +
            (x - x_top) * (y - y_top);
        AT(work->high, i) = product;
        AT(work->low, i) = error;
        raise_bound(&error_bound, &error);
    }
    fold(work, work->high, count, power);
    fold(work, work->low, count, bound_of(&error_bound));
}

ALWAYS_INLINE bool fold_any(folds *work, const double *a, const double *b, size_t count)
{
    work->count = 0;
    const double a_power = clean(work->high, a, count);
    const double b_power = b != NULL && b != a ? clean(work->low, b, count) : a_power;
    if (isnan(a_power) || isnan(b_power))
        return false;
    if (b == NULL)
        fold(work, work->high, count, a_power);
    else if (b == a)
        fold_products(work, work->high, count, 2 * a_power * a_power);
    else
        fold_products(work, work->low, count, 2 * a_power * b_power);
    return true;
}

#ifdef TARGET_AVX2
TARGET_AVX2 static bool fold_with_avx2(folds *work, const double *a, const double *b, size_t count)
{
    return fold_any(work, a, b, count);
}
#endif

bool fold_reals(folds *work, const double *a, const double *b, size_t count)
{
#ifdef TARGET_AVX2
    if (work->wide)
        return fold_with_avx2(work, a, b, count);
#endif
    return fold_any(work, a, b, count);
}
