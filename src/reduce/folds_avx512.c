#include "reduce/folds.h"

#ifdef TARGET_AVX512
#define LANES FOLD_LANES
#define TARGET TARGET_AVX512
#include "reduce/folds_template.h"

TARGET_AVX512 void survey_with_avx512(surveyed_reals *into, const double *values, size_t count)
{
    survey(into, values, count);
}

TARGET_AVX512 bool fold_with_avx512(folds *work, const surveyed_reals *a, const surveyed_reals *b)
{
    return fold_any(work, a, b, true);
}
#endif
