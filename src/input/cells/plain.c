/* Columns of plainly spelled numbers and times. */
#include "base/parse.h"

#define LANES 4
#define TARGET
#include "input/cells/plain_template.h"

enum { LONGEST_SCIENTIFIC = 64 };

#ifdef TARGET_AVX2
TARGET_AVX2 static uint32_t read_numbers_with_avx2(plain_column *column, const reading *how)
{
    return read_any_numbers(column, how);
}
#endif

static uint32_t read_times(plain_column *column)
{
    int64_t *const values = column->values;
    uint32_t seen = 0;
    for (size_t row = 0; row < column->rows; row++) {
        const size_t parsed =
            parse_iso_times(column->cells + row, column->rows - row, values + row);
        seen = parsed > 0 ? SEEN_TIME : seen;
        row += parsed;
        if (row < column->rows && column->cells[row].size == 0)
            values[row] = RF_MISSING_INT;
        else if (row < column->rows)
            column->others[column->other_count++] = (uint16_t)row;
    }
    return seen;
}

/* Of the other rows, takes those like 1.234e-05, which have nothing left to be ambiguous about. */
static uint32_t read_scientific(plain_column *column)
{
    double *const values = column->values;
    const size_t count = column->other_count;
    column->other_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint16_t row = column->others[i];
        rf_text size = column->cells[row];
        take_byte(&size, '-');
        if (size.size <= strlen("1.234") || size.size > LONGEST_SCIENTIFIC || size.data[1] != '.' ||
            !is_digit(size.data[0]) || !parse_real(column->cells[row], &values[row]) ||
            isinf(values[row]))
            column->others[column->other_count++] = row;
    }
    return column->other_count < count ? SEEN_REAL | SEEN_DECIMAL_POINT : 0;
}

static uint32_t read_numbers(plain_column *column, const reading *how,
                             [[maybe_unused]] cpu_level level)
{
#ifdef TARGET_AVX2
    if (level == CPU_AVX512)
        return read_numbers_with_avx512(column, how);
    if (level == CPU_AVX2)
        return read_numbers_with_avx2(column, how);
#endif
    return read_any_numbers(column, how);
}

uint32_t read_plain_cells(plain_column *column, const reading *how, cpu_level level)
{
    column->other_count = 0;
    if (how->type == RF_TIME)
        return read_times(column);
    const uint32_t seen = read_numbers(column, how, level);
    return how->type == RF_REAL && how->decimal == '.' ? seen | read_scientific(column) : seen;
}
