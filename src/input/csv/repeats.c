/* The header as `cat` leaves it among the rows. */
#include "input/csv/dialect.h"

#include "input/cells/cells.h"

#include <ctype.h>
#include <xxhash.h>

enum { START_SIZE = 3 };

static void add_letter(row_shape *shape, char byte, uint8_t kind)
{
    shape->letters[tolower((uint8_t)byte)] |= kind;
    shape->letters[toupper((uint8_t)byte)] |= kind;
}

static void add_start(row_shape *shape, const char start[START_SIZE + 1])
{
    shape->header_starts[start_hash(start, shape->start_mask)] = true;
    add_letter(shape, start[start[0] == '"'], LETTER_STARTS_HEADER);
}

/* The ways that a line starts if this name comes first. */
static void add_starts(csv_dialect *dialect, rf_text name)
{
    row_shape *const shape = &dialect->shape;
    char quoted[START_SIZE + 1] = {'"', '"', name.size > 0 ? '"' : dialect->delimiter};
    char bare[START_SIZE + 1] = {dialect->delimiter, dialect->delimiter, dialect->delimiter};
    memcpy(quoted + 1, name.data, MIN(name.size, START_SIZE - 1));
    memcpy(bare, name.data, MIN(name.size, START_SIZE));
    add_start(shape, quoted);
    add_start(shape, bare);
    for (int next = 0; name.size == 1 && next <= UINT8_MAX; next++) {
        bare[2] = (char)next;
        if (shape->letters[next] != 0)
            add_start(shape, bare);
    }
}

/* The same after padding, or after the empty name that pandas gives its index. */
static void add_starts_after(csv_dialect *dialect, char lead, rf_text name)
{
    for (size_t leads = 1; leads <= (lead == ' ' ? START_SIZE : 1); leads++) {
        char start[START_SIZE] = {lead, lead, lead};
        const size_t size = MIN(name.size, START_SIZE - leads);
        memcpy(start + leads, name.data, size);
        add_starts(dialect, (rf_text){start, leads + size});
    }
}

void dialect_expect_repeats(csv_dialect *dialect, size_t top)
{
    csv_head *const head = &dialect->head;
    row_shape *const shape = &dialect->shape;
    const rf_text line = head->records[top].text;
    /* In a lone column of text, a row that equals the header may well be data. */
    if (dialect->width == 1 && head_column_kinds(head, top + 1, 0) & SEEN_TEXT)
        return;
    dialect->header = head_cells(head, top);
    shape->letters['"'] = shape->letters[' '] = LETTER_IN_HEADER;
    for (size_t i = 0; i < line.size; i++)
        add_letter(shape, line.data[i], LETTER_IN_HEADER);

    char start[START_SIZE + 1] = {};
    memcpy(start, line.data, MIN(line.size, START_SIZE));
    memset(&shape->start_mask, UINT8_MAX ^ ('a' - 'A'), MIN(line.size, START_SIZE));
    add_start(shape, start);
    for (size_t i = 0; i < dialect->header.filled; i++) {
        add_starts(dialect, dialect->header.cells[i].text);
        if (start[0] == ' ' || start[0] == dialect->delimiter)
            add_starts_after(dialect, start[0], dialect->header.cells[i].text);
    }
}

bool repeats_header(const csv_dialect *dialect, csv_cells row)
{
    const csv_cells header = dialect->header;
    bool same = header.count > 0 && row.filled == header.filled;
    for (size_t i = 0; same && i < row.filled; i++) {
        const rf_text name = header.cells[i].text;
        same = row.cells[i].text.size == name.size &&
               strncasecmp(row.cells[i].text.data, name.data, name.size) == 0;
    }
    return same;
}

/* The same for any order of the cells, and any letter case. */
static uint64_t unordered_hash(csv_cells row)
{
    buffer scratch = {};
    uint64_t sum = 0;
    for (size_t i = 0; i < row.filled; i++) {
        const rf_text folded = name_fold(row.cells[i].text, &scratch);
        sum += XXH3_64bits(folded.data, folded.size);
    }
    buffer_free(&scratch);
    return sum;
}

bool reorders_header(const csv_dialect *dialect, csv_cells row)
{
    const csv_cells header = dialect->header;
    if (header.filled < 2 || row.filled != header.filled)
        return false;
    size_t difference = 0;
    for (size_t i = 0; i < row.filled; i++)
        difference += row.cells[i].text.size - header.cells[i].text.size;
    /* Under names such as 0, 1, 2, the same numbers in another order are a row. */
    bool has_word = false;
    for (size_t i = 0; difference == 0 && i < row.filled && !has_word; i++)
        has_word = classify_cell(row.cells[i].text, dialect->head.options) & SEEN_TEXT;
    return has_word && unordered_hash(row) == unordered_hash(header);
}
