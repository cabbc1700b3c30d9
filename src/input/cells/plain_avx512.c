#include "input/cells/cells.h"

#ifdef TARGET_AVX512
#define LANES 8
#define TARGET TARGET_AVX512
#include "input/cells/plain_template.h"

TARGET uint32_t read_numbers_with_avx512(plain_column *column, const reading *how)
{
    return read_any_numbers(column, how);
}
#endif
