#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

cpu_level cpu_widest(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("pclmul")) {
        const bool wide = __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
        return wide ? CPU_AVX512 : CPU_AVX2;
    }
#endif
    return CPU_PORTABLE;
}

cpu_level cpu_chosen(void)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    const char *const wanted = getenv("RANKFOLD_SCANNER");
    const cpu_level widest = cpu_widest();
    for (cpu_level level = CPU_PORTABLE; wanted != nullptr && level < widest; level++)
        if (strcmp(wanted, names[level]) == 0)
            return level;
    return widest;
}
