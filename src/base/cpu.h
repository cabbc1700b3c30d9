/* Which vector instructions the scanners use. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

typedef enum { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 } cpu_level;

#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,pclmul,popcnt")))
#define TARGET_AVX512                                                                              \
    __attribute__((target("avx2,fma,bmi,bmi2,pclmul,popcnt,avx512bw,avx512dq,avx512vl")))
/* For plain loops that the compiler vectorises; the loader picks the version. */
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

cpu_level cpu_widest(void);

/* The widest that this processor has, or the narrower one that RANKFOLD_SCANNER names: "portable",
 * "avx2" or "avx512". Reads the environment on each call. */
cpu_level cpu_chosen(void);

#endif
