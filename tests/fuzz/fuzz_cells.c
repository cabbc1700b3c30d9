/* Any text as a number or a time: no read past its end, and the fast path agrees. */
#include "../unit/plain_cells.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const read_options options[] = {{.decimal = ',', .date_format = "dmy"},
                                           {.decimal = '.', .date_format = "mdy"},
                                           {.date_format = "%d %b %Y %H:%M %z"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        classify_cell((rf_text){(const char *)data, size}, &options[i]);

    char *const padded = memset(malloc(size + 2 * RF_PADDING), '7', size + 2 * RF_PADDING);
    const rf_text cell = {memcpy(padded + RF_PADDING, data, size), size};
    if (!conversions_agree(cell, CPU_PORTABLE) || !conversions_agree(cell, cpu_widest()))
        abort();
    free(padded);
    return 0;
}
