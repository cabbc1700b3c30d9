/* libsvm, whole and in chunks. */
#include "../unit/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_format(data, size, (reading_setup){.options.format = FORMAT_LIBSVM});
    return 0;
}
