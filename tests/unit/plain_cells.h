/* The fast conversion of a column against the general one of a cell. */
#ifndef TESTS_PLAIN_CELLS_H
#define TESTS_PLAIN_CELLS_H

#include "input/cells/cells.h"

/* `cell` is padded on both sides. True if both give the same value and evidence, or the fast one
 * declines. */
static inline bool conversions_agree(rf_text cell, cpu_level level)
{
    static const reading readings[] = {{.type = RF_INT, .decimal = '.'},
                                       {.type = RF_REAL, .decimal = '.'},
                                       {.type = RF_REAL, .decimal = ','},
                                       {.type = RF_TIME, .decimal = '.', .day_first = true}};
    const read_options options = {};
    for (size_t i = 0; i < sizeof readings / sizeof *readings; i++) {
        union {
            double real;
            int64_t integer;
        } values[1 + PLAIN_LANES] = {{}}, general = {};
        uint16_t other = 0;
        plain_column column = {&cell, 1, values, &other, 0};
        bool fits = false;
        const uint32_t seen_fast = read_plain_cells(&column, &readings[i], level);
        const uint32_t seen = read_cell(cell, &readings[i], &options, &general, &fits);
        const bool both_missing =
            readings[i].type == RF_REAL && isnan(values[0].real) && isnan(general.real);
        if ((seen_fast & ~seen) != 0 || seen != classify_cell(cell, &options) ||
            (column.other_count == 0 && (!fits || seen != seen_fast ||
                                         (values[0].integer != general.integer && !both_missing))))
            return false;
    }
    return true;
}

#endif
