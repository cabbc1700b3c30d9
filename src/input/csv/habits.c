/* How a file's writer quotes cells, and spells numbers and dates. */
#include "input/csv/dialect.h"

#include "base/parse.h"
#include "input/cells/evidence.h"

static bool is_bare_text(csv_head *head, size_t record, size_t column)
{
    rf_text text = head_cells(head, record).cells[column].text;
    if (!(head_cell_kinds(head, record, column) & SEEN_TEXT))
        return false;
    return !((take_word(&text, "true") || take_word(&text, "false")) && text.size == 0);
}

void dialect_find_quoting(csv_dialect *dialect, size_t top)
{
    csv_head *const head = &dialect->head;
    if (memchr(head->records[top].text.data, '"', head->records[top].text.size) == nullptr)
        return;
    bool all = true;
    for (size_t record = top; record < head->count; record++) {
        const csv_cells row = head_cells(head, record);
        for (size_t column = 0; column < MIN(row.count, dialect->width); column++) {
            if (row.cells[column].quoted)
                continue;
            all = false;
            if (is_bare_text(head, record, column))
                return;
        }
    }
    dialect->quotes_text = true;
    dialect->quotes_all = all;
}

uint32_t dialect_habits(void *context)
{
    csv_dialect *const dialect = context;
    if (dialect->has_habits)
        return dialect->habits;
    uint32_t seen = 0;
    for (size_t column = 0; column < dialect->width; column++) {
        const uint32_t kinds = head_column_kinds(&dialect->head, dialect->first_row, column);
        seen |= kinds & (SEEN_TEXT | SEEN_CODE) ? 0 : kinds;
    }
    const uint32_t mark = seen & SEEN_DECIMAL_MARK;
    const uint32_t order = seen & SEEN_DATE_ORDER;
    dialect->has_habits = true;
    dialect->habits =
        (mark != SEEN_DECIMAL_MARK ? mark : 0) | (order != SEEN_DATE_ORDER ? order : 0);
    return dialect->habits;
}
