#include "output/terminal.h"

#include "base/columns.h"
#include "base/error.h"
#include "comm/comm.h"
#include "output/cells.h"
#include "output/staging.h"

#include <unistd.h>

/* In terminal columns. The last cell of a row pushes nothing aside, so it may be longer. */
enum { WIDEST_CELL = 60, WIDEST_LAST_CELL = 240, GAP = 2 };

void copy_first_rows(const output_table *table, uint64_t rows, batch_builder *head)
{
    if (rows > 0)
        table->rewind(table->source, nullptr);
    while (head->rows < rows) {
        const rf_batch *const batch = table->next(table->source);
        if (batch == nullptr)
            break;
        const rf_batch part = {MIN(batch->rows, rows - head->rows), batch->column_count,
                               batch->columns};
        builder_add_batch(head, &part);
    }
}

/* Packs a cell's text and width, and widens its column to hold it. */
static void pack_cell(buffer *cells, const rf_value *value, bool date, bool last, int64_t *widest)
{
    buffer text = {};
    const size_t width = put_display(&text, value, date, last ? WIDEST_LAST_CELL : WIDEST_CELL);
    *widest = MAX(*widest, (int64_t)width);
    buffer_put_sized(cells, text.data, text.size);
    buffer_put_u64(cells, width);
    buffer_free(&text);
}

static void pack_rows(buffer *cells, const rf_batch *head, int64_t *widths)
{
    const size_t count = head->column_count;
    int64_t *const dates = xcalloc(count, sizeof *dates);
    for (size_t i = 0; i < count; i++)
        dates[i] =
            head->columns[i].type == RF_TIME && all_midnights(head->columns[i].values, head->rows);
    comm_reduce(dates, count, COMM_MIN);
    for (size_t row = 0; row < head->rows; row++)
        for (size_t i = 0; i < count; i++) {
            const rf_value value = column_value(&head->columns[i], row);
            pack_cell(cells, &value, dates[i] != 0, i + 1 == count, &widths[i]);
        }
    free(dates);
}

static void put_repeated(buffer *page, char filler, size_t count)
{
    memset(buffer_extend(page, count), filler, count);
}

static void put_line(buffer *page, unpacker *cells, rf_schema schema, const int64_t *widths)
{
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t i = 0; i < schema.count; i++) {
        const rf_text text = take_sized(cells);
        const size_t spare = (size_t)widths[i] - take_u64(cells);
        const bool right = schema.fields[i].type == RF_INT || schema.fields[i].type == RF_REAL;
        owed += right ? spare : 0;
        if (text.size > 0) {
            put_repeated(page, ' ', owed);
            buffer_put(page, text.data, text.size);
            owed = 0;
        }
        owed += GAP + (right ? 0 : spare);
    }
    buffer_put(page, "\n", 1);
}

static void put_grid(buffer *page, const buffer *cells, rf_schema schema, const int64_t *widths)
{
    unpacker from = unpack(cells);
    put_line(page, &from, schema, widths);
    for (size_t i = 0; i < schema.count; i++) {
        put_repeated(page, ' ', i > 0 ? GAP : 0);
        put_repeated(page, '-', MIN((size_t)widths[i], WIDEST_CELL));
    }
    buffer_put(page, "\n", 1);
    while (from.left > 0)
        put_line(page, &from, schema, widths);
}

bool terminal_write(const output_table *table, uint64_t limit)
{
    const rf_schema schema = table->schema;
    const uint64_t before = comm_sum_before(table->rows);
    const uint64_t rows = comm_sum(table->rows);
    batch_builder head;
    builder_init(&head, schema);
    copy_first_rows(table, before < limit ? MIN(limit - before, table->rows) : 0, &head);

    buffer mine = {};
    int64_t *const widths = xcalloc(schema.count, sizeof *widths);
    for (size_t i = 0; i < schema.count && comm_rank() == 0; i++) {
        const rf_value name = rf_string_(schema.fields[i].name);
        pack_cell(&mine, &name, false, false, &widths[i]);
    }
    pack_rows(&mine, builder_batch(&head), widths);
    comm_reduce(widths, schema.count, COMM_MAX);
    buffer cells = {};
    comm_gather(&mine, &cells);

    buffer page = {};
    if (comm_agree() && comm_rank() == 0) {
        if (schema.count > 0)
            put_grid(&page, &cells, schema, widths);
        buffer_printf(&page, "(");
        put_row_count(&page, rows, limit);
        buffer_printf(&page, ")\n");
        write_fully(STDOUT_FILENO, page.data, page.size, "standard output");
    }
    buffer_free(&page);
    buffer_free(&cells);
    buffer_free(&mine);
    free(widths);
    builder_free(&head);
    return comm_agree();
}
