/* Lines, blocks and byte records, whole and in chunks. */
#include "../unit/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const rf_record records[] = {
        {RF_RECORD_ROW, 0, 0},        RF_LINES(1),    RF_LINES(2),    RF_LINES(5),
        {RF_RECORD_LINE_BLOCK, 0, 0}, RF_BYTES(3, 0), RF_BYTES(4, 9), {RF_RECORD_WORD_BLOCK, 0, 0}};
    if (size >= 2)
        fuzz_format(
            data, size,
            (reading_setup){.options.format = FORMAT_TEXT, .record = records[data[1] / 32]});
    return 0;
}
