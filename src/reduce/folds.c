#define LANES (FOLD_LANES / 2)
#define TARGET
#include "reduce/folds_template.h"

#ifdef TARGET_AVX2
TARGET_AVX2 static void survey_with_avx2(surveyed_reals *into, const double *values, size_t count)
{
    survey(into, values, count);
}

TARGET_AVX2 static bool fold_with_avx2(folds *work, const surveyed_reals *a,
                                       const surveyed_reals *b)
{
    return fold_any(work, a, b, true);
}
#endif

void survey_reals([[maybe_unused]] const folds *work, surveyed_reals *into, const double *values,
                  size_t count)
{
#ifdef TARGET_AVX2
    if (work->level == CPU_AVX512) {
        survey_with_avx512(into, values, count);
        return;
    }
    if (work->level == CPU_AVX2) {
        survey_with_avx2(into, values, count);
        return;
    }
#endif
    survey(into, values, count);
}

bool fold_reals(folds *work, const surveyed_reals *a, const surveyed_reals *b)
{
#ifdef TARGET_AVX2
    if (work->level == CPU_AVX512)
        return fold_with_avx512(work, a, b);
    if (work->level == CPU_AVX2)
        return fold_with_avx2(work, a, b);
#endif
    return fold_any(work, a, b, false);
}
