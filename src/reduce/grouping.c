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
    for (size_t i = 0, start = 0; i < count; start += work->groups[i++].filled) {
        const size_t size = *group_ends[i] - i * GROUPED_ROWS;
        work->groups[i] = (row_group){work->rows + i * GROUPED_ROWS, size, start,
                                      (size + FOLD_LANES - 1) / FOLD_LANES * FOLD_LANES};
        *group_ends[i] = 0;
    }
    return true;
}

void gather_groups(const grouping *work, const rf_column *column, void *into)
{
    const rf_value missing = missing_value(column->type);
    const char *const from = column->values;
    for (size_t i = 0; i < work->count; i++) {
        const row_group group = work->groups[i];
        char *const to = (char *)into + group.start * sizeof(int64_t);
        for (size_t lane = group.filled - FOLD_LANES; lane < group.filled; lane++)
            memcpy(to + lane * sizeof(int64_t), &missing.integer, sizeof(int64_t));
#pragma GCC unroll 4
        for (size_t row = 0; row < group.count; row++)
            memcpy(to + row * sizeof(int64_t), from + group.rows[row] * sizeof(int64_t),
                   sizeof(int64_t));
    }
}
