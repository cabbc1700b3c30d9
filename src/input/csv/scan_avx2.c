#include "input/csv/scan.h"

#if defined(__x86_64__)
#define SCANNER avx2_scanner
#define TARGET TARGET_AVX2
#define SCAN_AVX2
#define SCAN_PDEP
#include "input/csv/scan_x86.h"

#include "input/csv/scan_template.h"
#endif
