/* Any bytes as delimited text: the portable scanner on the whole file, and the widest on chunks,
 * give the same rows, lines and offsets. The last two bytes choose the options and the chunk size.
 */
#include "../unit/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Bad rows are told before the rest of their batch, and where batches end depends on the chunks. */
static uint64_t hash_of_lines(const buffer *dump)
{
    uint64_t sum = 0;
    uint64_t line = 0;
    for (size_t i = 0; i < dump->size; i++) {
        line = (line + (uint8_t)dump->data[i]) * UINT64_C(0x9e3779b97f4a7c15) ^ line >> 29;
        if (dump->data[i] == '\n' || i + 1 == dump->size) {
            sum += line;
            line = 0;
        }
    }
    return sum;
}

static uint64_t read_as(const char *scanner, rf_text file, uint8_t choices, uint64_t step)
{
    static const char delimiters[] = {0, 0, 0, ',', ';', '\t', ' ', '|'};
    trial run = {.options = {.format = FORMAT_CSV,
                             .delimiter = delimiters[choices % 8],
                             .no_header = choices & 8,
                             .has_skip = choices & 16,
                             .skip = choices >> 7,
                             .skip_bad_rows = !(choices & 32)},
                 .show_lines = true};
    setenv("RANKFOLD_SCANNER", scanner, 1);
    trial_add_file(&run, file.data, file.size);
    const char *const dump = trial_read(&run, step, step);
    if (getenv("FUZZ_SHOW") != nullptr)
        fwrite(dump, 1, run.dump.size, stderr);
    const uint64_t hash = hash_of_lines(&run.dump);
    trial_free(&run);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const rf_text file = {(const char *)data, size - 2};
    const uint64_t step = 1 + size / 64 + data[size - 1];
    if (read_as("portable", file, data[size - 2], UINT64_MAX) !=
        read_as("avx512", file, data[size - 2], step))
        abort();
    return 0;
}
