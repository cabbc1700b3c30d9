/* The loops of folds.h. The including file defines LANES, the reals in a vector, and a TARGET that
 * has such vectors: without one, GCC compares them a lane at a time, even once inlined. */
#include "reduce/folds.h"

/* Between these, no product or part of one overflows or loses a bit to underflow. */
#define LARGEST 0x1p400
#define SMALLEST 0x1p-400

/* Values under 2^(e+1) round to multiples of 2^(e-41), so BATCH_ROWS of them add up within
 * 53 bits. */
#define HEADROOM 0x1p11
/* The most that rounding changes a value, relative to its power of two. */
#define ROUNDING 0x1p-53
#define EXPONENT_BITS ((int64_t)2047 << 52)
#define SPLITTER (0x1p27 + 1)

static_assert(BATCH_ROWS <= 1024, "the headroom must cover a batch");

typedef double reals
    __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef int64_t masks __attribute__((vector_size(sizeof(reals))));

#define AT(values, i) (*(reals *)((values) + (i)))
#define MAGNITUDE(x) ((reals)((masks)(x) & INT64_MAX))

TARGET ALWAYS_INLINE int64_t either(const masks *bits)
{
    int64_t all = 0;
    for (size_t i = 0; i < LANES; i++)
        all |= (*bits)[i];
    return all;
}

TARGET ALWAYS_INLINE bool any_nonzero(const masks *bits)
{
    return (either(bits) & INT64_MAX) != 0;
}

TARGET ALWAYS_INLINE void survey(surveyed_reals *into, const double *restrict values, size_t count)
{
    double least[FOLD_LANES], greatest[FOLD_LANES];
    for (size_t i = 0; i < FOLD_LANES; i++)
        greatest[i] = -(least[i] = INFINITY);
    masks tiny = {}, present = {};
    for (size_t pair = 0; pair < count; pair += FOLD_LANES) {
#pragma GCC unroll 1 /* as a loop, it is vectorised */
        for (size_t i = 0; i < FOLD_LANES; i++) {
            least[i] = values[pair + i] < least[i] ? values[pair + i] : least[i];
            greatest[i] = values[pair + i] > greatest[i] ? values[pair + i] : greatest[i];
        }
        for (size_t at = pair; at < pair + FOLD_LANES; at += LANES) {
            const reals next = AT(values, at);
            const masks is_number = (masks)(MAGNITUDE(next) >= 0);
            tiny |= (masks)next & (masks)(MAGNITUDE(next) < SMALLEST);
            present -= is_number;
            AT(into->values, at) = (reals)((masks)next & is_number);
        }
    }
    into->count = count;
    into->present = 0;
    for (size_t i = 0; i < LANES; i++)
        into->present += (size_t)present[i];
    into->has_tiny = any_nonzero(&tiny);
    into->may_have_negative_zero = either(&tiny) < 0;
    into->least = least[0];
    into->greatest = greatest[0];
    for (size_t i = 1; i < FOLD_LANES; i++) {
        into->least = MIN(into->least, least[i]);
        into->greatest = MAX(into->greatest, greatest[i]);
    }
}

/* The greatest power of two among the values; 0 if all are 0, and NaN if one is too extreme. */
TARGET ALWAYS_INLINE double bound_of(const surveyed_reals *found)
{
    const reals magnitude = {found->present > 0 ? MAX(found->greatest, -found->least) : 0};
    const double power = ((reals)((masks)magnitude & EXPONENT_BITS))[0];
    return !found->has_tiny && power <= LARGEST ? power : NAN;
}

/* The values are under twice `power`. What each fold leaves goes to `rests`, which they may be. */
TARGET ALWAYS_INLINE void fold(folds *work, const double *values, double *rests, size_t count,
                               double power)
{
    for (; power > 0; values = rests) {
        const double constant = 1.5 * HEADROOM * power;
        reals sums[2] = {};
        masks left = {};
        for (size_t pair = 0; pair < count; pair += FOLD_LANES)
            for (size_t i = 0; i * LANES < FOLD_LANES; i++) {
                const reals next = AT(values, pair + i * LANES);
                const reals rounded = (next + constant) - constant;
                sums[i] += rounded;
                AT(rests, pair + i * LANES) = next - rounded;
                left |= (masks)(next - rounded);
            }
        const reals both = sums[0] + sums[1];
        double sum = 0;
        for (size_t i = 0; i < LANES; i++)
            sum += both[i];
        work->sums[work->count++] = sum;
        power = any_nonzero(&left) ? power * HEADROOM * ROUNDING : 0;
    }
}

/* What rounding took from x * y. Without a fused multiply-add, halves of x and y give
 * it (Dekker). */
TARGET ALWAYS_INLINE void product_error(reals *error, const reals *a, const reals *b, bool fused)
{
    const reals x = *a, y = *b, product = x * y;
    reals found = {};
    if (fused) {
        for (size_t i = 0; i < LANES; i++)
            found[i] = __builtin_fma(x[i], y[i], -product[i]);
    } else {
        const reals x_top = x * SPLITTER - (x * SPLITTER - x);
        const reals y_top = y * SPLITTER - (y * SPLITTER - y);
        found = (((x_top * y_top - product) + x_top * (y - y_top)) + (x - x_top) * y_top) +
                (x - x_top) * (y - y_top);
    }
    *error = found;
}

TARGET ALWAYS_INLINE void fold_products(folds *work, const double *a, const double *b, size_t count,
                                        double power, bool fused)
{
    masks errors = {};
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += LANES) {
        const reals x = AT(a, i);
        const reals y = AT(b, i);
        reals error;
        product_error(&error, &x, &y, fused);
        AT(work->high, i) = x * y;
        AT(work->low, i) = error;
        errors |= (masks)error;
    }
    fold(work, work->high, work->high, count, power);
    fold(work, work->low, work->low, count, any_nonzero(&errors) ? power * ROUNDING : 0);
}

TARGET ALWAYS_INLINE bool fold_any(folds *work, const surveyed_reals *a, const surveyed_reals *b,
                                   bool fused)
{
    work->count = 0;
    const double power = b != nullptr ? 2 * bound_of(a) * bound_of(b) : bound_of(a);
    if (isnan(power))
        return false;
    if (b == nullptr)
        fold(work, a->values, work->high, a->count, power);
    else
        fold_products(work, a->values, b->values, a->count, power, fused);
    return true;
}
