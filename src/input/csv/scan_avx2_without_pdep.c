#include "input/csv/scan.h"

#if defined(__x86_64__)
#define SCANNER avx2_scanner_without_pdep
#define TARGET TARGET_AVX2
#define SCAN_AVX2
#include "input/csv/scan_bits.h"
#include "input/csv/scan_x86.h"

#include "input/csv/scan_template.h"
#endif
