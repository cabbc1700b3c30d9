/* JSON Lines and JSON arrays, whole and in chunks. */
#include "../unit/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reading_setup setup = {.options.format = FORMAT_JSONL};
    if (size >= 2 && data[1] & 64)
        setup.columns[0] = (column_request){.name = "a", .type = data[1] & 32 ? RF_REAL : 0};
    fuzz_format(data, size, setup);
    return 0;
}
