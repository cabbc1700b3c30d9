/* The arithmetic that the model jobs do for themselves, against the C library's. */
#include "unit.h"

// NOLINTNEXTLINE(bugprone-suspicious-include): jobs are not in the program's archive
#include "../../jobs/common/margins.c"

#include <float.h>

static void assert_close(double found, long double exact, double margin)
{
    ck_assert_msg(fabsl(found - exact) <= 4 * DBL_EPSILON * exact, "%.17g, not %.17Lg, at %.17g",
                  found, exact, margin);
}

START_TEST(logistic_is_accurate)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        double margins[LANES], probabilities[LANES], logs[LANES];
        for (size_t at = 0; at < LANES; at++)
            margins[at] = ldexp((double)(int64_t)random_next(&seed),
                                -55 - (int)random_below(&seed, at == 0 ? 60 : 10));
        logistic_of(margins, LANES, probabilities, logs);
        for (size_t at = 0; at < LANES; at++) {
            assert_close(probabilities[at], 1 / (1 + expl(-margins[at])), margins[at]);
            assert_close(logs[at], log1pl(expl(-fabs(margins[at]))), margins[at]);
        }
    }
}
END_TEST

START_TEST(logistic_levels_off)
{
    const double margins[LANES] = {-INFINITY, -1e300, 0, 1e300};
    double probabilities[LANES], logs[LANES];
    logistic_of(margins, LANES, probabilities, logs);
    ck_assert(probabilities[0] >= 0 && probabilities[0] < 1e-100);
    ck_assert(probabilities[1] == probabilities[0]);
    ck_assert(probabilities[2] == 0.5 && logs[2] == M_LN2);
    ck_assert(probabilities[3] == 1 && logs[3] >= 0 && logs[3] < 1e-100);
}
END_TEST

UNIT_MAIN("model math", logistic_is_accurate, logistic_levels_off)
