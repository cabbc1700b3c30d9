/* What the unit tests share: a main function and seeded random numbers. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>
#include <stdint.h>
#include <stdlib.h>

#undef fail /* an old name of check's, and one of base/error.h */

enum { UNIT_TIMEOUT_SECONDS = 300 };

static inline int run_unit_tests(const char *name, const TTest *const *tests)
{
    TCase *const cases = tcase_create(name);
    tcase_set_timeout(cases, UNIT_TIMEOUT_SECONDS);
    for (; *tests != nullptr; tests++)
        tcase_add_test(cases, *tests);
    Suite *const suite = suite_create(name);
    suite_add_tcase(suite, cases);
    SRunner *const runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#define UNIT_MAIN(name, ...)                                                                       \
    int main(void)                                                                                 \
    {                                                                                              \
        return run_unit_tests(name, (const TTest *const[]){__VA_ARGS__, nullptr});                 \
    }

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return random_next(seed) % bound;
}

#endif
