#include "input/csv/header.h"

#include "base/parse.h"
#include "input/cells/evidence.h"

enum { FIRST_YEAR = 1700, LAST_YEAR = 2200 };

/* SEEN_TEXT, SEEN_NUMBER, SEEN_TIME, or 0 for nothing. */
static uint32_t broad_kind(uint32_t seen)
{
    if (seen & SEEN_TEXT || (seen & SEEN_NUMBER && seen & SEEN_TIME))
        return SEEN_TEXT;
    return seen & SEEN_NUMBER ? SEEN_NUMBER : seen & SEEN_TIME;
}

bool stands_apart(csv_head *head, size_t record)
{
    const csv_cells row = head_cells(head, record);
    for (size_t column = 0; column < row.count; column++) {
        const uint32_t own = broad_kind(head_cell_kinds(head, record, column));
        const uint32_t below =
            own != 0 ? broad_kind(head_column_kinds(head, record + 1, column)) : 0;
        if (below != 0 && below != SEEN_TEXT && own != below)
            return true;
    }
    return false;
}

static bool is_year(rf_text text)
{
    int64_t value = 0;
    return parse_int(text, &value) && value >= FIRST_YEAR && value <= LAST_YEAR;
}

/* How many of a row's last cells are whole numbers that count up by one, and from what. */
static size_t counting_cells(csv_cells row, int64_t *first)
{
    size_t count = 0;
    for (int64_t value = 0; count < row.filled; count++, *first = value)
        if (!parse_int(row.cells[row.filled - 1 - count].text, &value) ||
            (count > 0 && value != *first - 1))
            break;
    return count;
}

/* Numbers that tables do use as names: years over other numbers, 0, 1, 2 as pandas writes them, and
 * id, 1, 2, 3. */
static bool names_by_number(csv_head *head, size_t record)
{
    const csv_cells row = head_cells(head, record);
    const csv_cells next = record + 1 < head->count ? head_cells(head, record + 1) : (csv_cells){};
    size_t values = 0;
    bool years = true;
    for (size_t column = 0; column < row.filled; column++) {
        if (!(head_cell_kinds(head, record, column) & (SEEN_NUMBER | SEEN_TIME)))
            continue;
        values++;
        years &= is_year(row.cells[column].text) &&
                 !(column < next.count && is_year(next.cells[column].text));
    }
    int64_t first = 0;
    int64_t unused = 0;
    if (counting_cells(row, &first) < values || counting_cells(next, &unused) >= MAX(values, 3))
        return years;
    const bool all_named = values + (row.cells[0].text.size == 0) == row.filled;
    return years || (first == 0 && all_named && values > 1) ||
           (first == 1 && !all_named && values > 2);
}

bool looks_like_data(csv_head *head, size_t record)
{
    const csv_cells row = head_cells(head, record);
    bool has_value = false;
    for (size_t column = 0; column < row.count && !has_value; column++)
        has_value = head_cell_kinds(head, record, column) & (SEEN_NUMBER | SEEN_TIME) &&
                    !(head_column_kinds(head, record + 1, column) & SEEN_TEXT);
    if (!has_value || stands_apart(head, record) || names_by_number(head, record))
        return false;
    /* Quotes around numbers that have none below them make names of them. */
    const csv_cells next = record + 1 < head->count ? head_cells(head, record + 1) : (csv_cells){};
    for (size_t column = 0; column < MIN(row.count, next.count); column++)
        if (row.cells[column].quoted && !next.cells[column].quoted &&
            head_cell_kinds(head, record, column) == SEEN_WHOLE && next.cells[column].text.size > 0)
            return false;
    return true;
}

size_t filled_columns(csv_head *head, size_t first)
{
    size_t filled = 0;
    for (size_t record = first; record < head->count && filled < head->usual_fields; record++)
        if (head->records[record].fields == head->usual_fields)
            filled = MAX(filled, head_cells(head, record).filled);
    return filled;
}

/* A spreadsheet pads a title with empty cells, which leaves it like a header with one name. */
static bool is_title(csv_head *head, size_t record, size_t width)
{
    const csv_cells row = head_cells(head, record);
    if (row.filled == 0)
        return head->records[record].fields > 0 || width > 1;
    if (width < 2 || (row.filled > 1 && !(row.count < width && row.cells[0].text.data[0] == '#')))
        return false;
    return row.count < head->usual_fields || !looks_like_data(head, record + 1);
}

static bool follows_gap(csv_head *head, size_t record)
{
    return head->records[record].after_blank || head_cells(head, record - 1).filled == 0;
}

static bool is_all_text(csv_head *head, size_t record)
{
    bool text = head->records[record].fields == head->usual_fields;
    for (size_t column = 0; text && column < head_cells(head, record).filled; column++)
        text = head_cell_kinds(head, record, column) & SEEN_TEXT;
    return text;
}

size_t find_rival_header(csv_head *head, size_t top)
{
    /* The first gap only, and none in a file that has one after every line. */
    size_t record = top + 1;
    while (record < head->count && !follows_gap(head, record))
        record++;
    while (record < head->count && head_cells(head, record).filled == 0)
        record++;
    if (record + 2 >= head->count || follows_gap(head, record + 2))
        return 0;
    return head_cells(head, record).filled > 1 && is_all_text(head, record) &&
                   stands_apart(head, record)
               ? record
               : 0;
}

size_t find_table_top(csv_head *head)
{
    const size_t width = filled_columns(head, 0);
    size_t top = 0;
    while (top + 1 < head->count && is_title(head, top, width))
        top++;

    /* Notes of several cells, or names of groups of columns, are not as wide as the table. */
    if (head_cells(head, top).filled == width)
        return top;
    size_t full = top;
    while (full < head->count && (head->records[full].fields != head->usual_fields ||
                                  head_cells(head, full).filled < width))
        full++;
    if (full == top || full == head->count || looks_like_data(head, full))
        return top;
    if (head->records[top].fields == head->usual_fields)
        return stands_apart(head, full) && !stands_apart(head, top) ? full : top;
    return stands_apart(head, full) || follows_gap(head, full) ? full : top;
}
