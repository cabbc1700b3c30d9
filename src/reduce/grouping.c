#include "reduce/grouping.h"

bool group_rows(grouping *work, const key_table *table, void *const *states, size_t rows)
{
    if (table->count > MIN(rows / LEAST_ROWS_A_GROUP, MOST_GROUPS) ||
        table->entries.size > GROUPED_TABLE_BYTES)
        return false;
    const uint64_t *const base = (const uint64_t *)table->entries.data;
    uint32_t *group_ends[MOST_GROUPS];
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t *const end = &work->ends[(const uint64_t *)states[row] - base];
        uint32_t at = *end;
        if (__builtin_expect(at == 0, 0)) {
            at = (uint32_t)(count * GROUPED_ROWS);
            group_ends[count++] = end;
        }
        work->rows[at] = (uint16_t)row;
        *end = at + 1;
    }
    work->count = count;
    for (size_t i = 0; i < count; i++) {
        work->groups[i] =
            (row_group){work->rows + i * GROUPED_ROWS, *group_ends[i] - i * GROUPED_ROWS};
        *group_ends[i] = 0;
    }
    return true;
}

void gather_group(row_group group, const rf_column *column, int64_t *into)
{
    const char *const from = column->values;
#pragma GCC unroll 4
    for (size_t row = 0; row < group.count; row++)
        memcpy(into + row, from + group.rows[row] * sizeof(int64_t), sizeof(int64_t));
}
