/* From a header to distinct column names. */
#include "input/csv/dialect.h"

#include "base/error.h"
#include "input/csv/header.h"

static void add_name(csv_dialect *dialect, rf_text name, buffer *scratch)
{
    name_index *const names = &dialect->names;
    const size_t column = names->count;
    for (size_t attempt = 1; names->count == column; attempt++) {
        scratch->size = 0;
        if (name.size > 0)
            buffer_put(scratch, name.data, strnlen(name.data, name.size));
        if (scratch->size == 0)
            buffer_printf(scratch, "c%zu", column + 1);
        /* Past the first few, the column's own number is sure to be nearly free. */
        if (attempt > 1)
            buffer_printf(scratch, "_%zu", attempt < 100 ? attempt : column + attempt);
        name_add(names, (rf_text){scratch->data, scratch->size});
    }
}

static void find_twins(csv_dialect *dialect, buffer *scratch)
{
    const size_t count = dialect->names.count;
    name_index folded = {};
    size_t *const first = xcalloc(count, sizeof *first);
    dialect->twins = xcalloc(count, sizeof *dialect->twins);
    for (size_t i = 0; i < count; i++) {
        const size_t known = folded.count;
        const size_t number = name_add(&folded, name_fold(dialect->names.names[i], scratch));
        if (number == known)
            first[number] = i;
        else
            dialect->twins[i] = dialect->twins[first[number]] = true;
    }
    free(first);
    name_index_free(&folded);
}

bool dialect_name_columns(csv_dialect *dialect, csv_cells header)
{
    csv_head *const head = &dialect->head;
    const bool headerless = header.count == 0;
    const size_t filled = header.filled == head->usual_fields
                              ? header.filled
                              : filled_columns(head, dialect->first_row);
    /* R's write.table gives its row names no heading. With no quotes, only tabs rule out a value
     * that holds the delimiter. */
    const bool row_names =
        !headerless && filled == header.count + 1 &&
        head->agreeing + dialect->first_row >= head->count &&
        ((header.cells[0].quoted && head_cells(head, dialect->first_row).cells[0].quoted) ||
         (head->delimiter == '\t' && head->count > dialect->first_row + 1));
    size_t count = header.count + row_names;
    if (headerless)
        count = head->delimiter == ' ' ? MAX(filled, 1) : head->usual_fields;
    if (count > MAX_COLUMNS)
        return fail("the table has more columns than the limit of %d", MAX_COLUMNS);

    buffer scratch = {};
    for (size_t i = 0; i < count; i++) {
        const bool named = !headerless && i >= row_names;
        add_name(dialect,
                 named ? without_padding(header.cells[i - row_names].text, ',') : RF_MISSING_TEXT,
                 &scratch);
    }
    find_twins(dialect, &scratch);
    buffer_free(&scratch);

    dialect->width = MAX(1, MAX(header.filled + row_names, MIN(filled, count)));
    const bool usual_fits = head->usual_fields >= dialect->width && filled <= dialect->width;
    dialect->shape.fields = (uint32_t)(usual_fits ? head->usual_fields : count);
    dialect->shape.spare = dialect->shape.fields - (uint32_t)dialect->width;
    return true;
}
