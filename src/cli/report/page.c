/* The page as a whole, and its plain tables. */
#include "cli/report/sections.h"

#include "output/cells.h"

enum { SLOWEST_CHUNKS = 10, MOST_LISTED = 200, MOST_COLUMNS = 100, CELL_COLUMNS = 80 };

static void put_header(buffer *page, const saved_run *run)
{
    buffer_printf(page, "<h1>");
    html_text(page, run->job);
    buffer_printf(page, " <small>");
    html_text(page, run->path);
    buffer_printf(page, " · rankfold ");
    html_text(page, run->version);
    buffer_printf(page, "</small></h1>\n<pre>");
    html_text(page, run->command);
    buffer_printf(page, "</pre>\n");
}

static void put_tile(buffer *page, const char *label, const char *figure, const char *before,
                     const char *detail, const char *after)
{
    buffer_printf(page, "<div><small>%s</small><b>%s</b><small>%s%s%s</small></div>\n", label,
                  figure, before, detail, after);
}

static void put_tiles(buffer *page, const saved_run *run)
{
    const sheet *const ranks = &run->ranks;
    const double bytes = run_counter(run, "bytes_read");
    const double spilled = sheet_sum(ranks, "bytes_spilled");
    const size_t fullest = sheet_greatest_row(ranks, "peak_memory");
    buffer_printf(page, "<div class=\"tiles\">\n");
    put_tile(page, "Time", spell_seconds(run->seconds).text, "on ",
             spell_count((double)ranks->total_rows).text,
             ranks->total_rows == 1 ? " rank" : " ranks");
    put_tile(page, "Read", spell_bytes(bytes).text, "",
             spell_bytes(run->seconds > 0 ? bytes / run->seconds : 0).text, " a second");
    put_tile(page, "Rows read", spell_count(run_counter(run, "rows_read")).text, "",
             spell_count(run_counter(run, "rows_skipped")).text, " skipped");
    put_tile(page, "Shuffled", spell_bytes(sheet_sum(ranks, "bytes_sent")).text,
             "messages: ", spell_count(sheet_sum(ranks, "messages")).text, "");
    put_tile(page, "Spilled", spell_bytes(spilled).text, "",
             spilled > 0 ? "to the scratch disk" : "it all fit in memory", "");
    put_tile(page, "Peak memory a rank",
             spell_bytes(sheet_number(ranks, "peak_memory", fullest)).text, "budget ",
             spell_bytes(sheet_number(ranks, "memory_budget", fullest)).text, "");
    buffer_printf(page, "</div>\n");
}

static void put_ranks(buffer *page, saved_run *run)
{
    static const char *const amounts[] = {"peak_memory", "bytes_sent", "bytes_received",
                                          "bytes_spilled"};
    const sheet *const ranks = &run->ranks;
    double greatest[COUNT_OF(amounts)];
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        greatest[i] = sheet_greatest(ranks, amounts[i]);

    buffer_printf(page, "<section><h2>Ranks <small>bars are against the largest</small></h2>");
    html_table_begin(page, "Rank|Host|>Peak memory|>Sent|>Received|>Spilled");
    for (size_t row = 0; row < ranks->held.rows; row++) {
        buffer_printf(page, "<tr><td>%.0f", sheet_number(ranks, "rank", row));
        html_text_cell(page, sheet_text(ranks, "host", row, &run->pool));
        for (size_t i = 0; i < COUNT_OF(amounts); i++) {
            const double bytes = sheet_number(ranks, amounts[i], row);
            html_bar_cell(page, spell_bytes(bytes).text, share_of(bytes, greatest[i]));
        }
    }
    html_table_end(page);
    buffer_printf(page, "</section>\n");
}

static int slower_first(const void *a, const void *b, void *chunks)
{
    const double first = sheet_number(chunks, "seconds", *(const size_t *)a);
    const double second = sheet_number(chunks, "seconds", *(const size_t *)b);
    return (first < second) - (first > second);
}

static void put_chunks(buffer *page, saved_run *run)
{
    sheet *const chunks = &run->chunks;
    if (chunks->held.rows == 0)
        return;
    size_t *const order = arena_alloc(&run->pool, chunks->held.rows * sizeof *order);
    for (size_t row = 0; row < chunks->held.rows; row++)
        order[row] = row;
    qsort_r(order, chunks->held.rows, sizeof *order, slower_first, chunks);

    buffer_printf(page, "<section><h2>Slowest chunks</h2>");
    html_table_begin(page, "File|>Offset|>Size|>Stage|>Rank|>Time");
    for (size_t i = 0; i < MIN(chunks->held.rows, SLOWEST_CHUNKS); i++) {
        const size_t row = order[i];
        const double seconds = sheet_number(chunks, "seconds", row);
        buffer_printf(page, "<tr>");
        html_text_cell(page, sheet_text(chunks, "file", row, &run->pool));
        html_number_cell(page, spell_count(sheet_number(chunks, "offset", row)).text);
        html_number_cell(page, spell_bytes(sheet_number(chunks, "bytes", row)).text);
        html_number_cell(page, spell_count(sheet_number(chunks, "stage", row)).text);
        html_number_cell(page, spell_count(sheet_number(chunks, "rank", row)).text);
        html_bar_cell(page, spell_seconds(seconds).text,
                      share_of(seconds, sheet_number(chunks, "seconds", order[0])));
    }
    html_table_end(page);
    buffer_printf(page, "</section>\n");
}

static void put_preview_cell(buffer *page, const char *tag, rf_type type, rf_value value, bool date)
{
    buffer_printf(page, "<%s%s>", tag,
                  type == RF_INT || type == RF_REAL ? " class=\"number\"" : "");
    html_value(page, &value, date, CELL_COLUMNS);
}

/* A table's first rows, folded away unless it is `open`. */
static void put_preview(buffer *page, const sheet *table, size_t limit, bool open)
{
    if (table->name == nullptr)
        return;
    const size_t rows = MIN(table->held.rows, limit);
    const size_t count = MIN(table->schema.count, MOST_COLUMNS);
    buffer_printf(page, "<details%s><summary>", open ? " open" : "");
    html_text(page, table->name);
    buffer_printf(page, " <small>");
    put_row_count(page, table->total_rows, limit);
    if (count < table->schema.count)
        buffer_printf(page, ", first %zu of %zu columns", count, table->schema.count);
    buffer_printf(page, "</small></summary>");

    html_table_begin(page, "");
    for (const rf_field *field = table->schema.fields; field < table->schema.fields + count;
         field++)
        put_preview_cell(page, "th", field->type, rf_string_(field->name), false);
    for (size_t row = 0; row < rows; row++) {
        buffer_printf(page, "<tr>");
        for (const rf_column *column = table->held.columns; column < table->held.columns + count;
             column++)
            put_preview_cell(page, "td", column->type, column_value(column, row),
                             column->type == RF_TIME && all_midnights(column->values, rows));
    }
    html_table_end(page);
    buffer_printf(page, "</details>\n");
}

static void put_results(buffer *page, const saved_run *run)
{
    for (size_t i = 0; i < run->result_count; i++)
        if (strcmp(run->results[i].name, "history") == 0)
            put_loss_curve(page, &run->results[i]);
    buffer_printf(page, "<section><h2>Result</h2>\n");
    for (size_t i = 0; i < run->result_count; i++)
        put_preview(page, &run->results[i], PREVIEW_ROWS, i == 0);
    buffer_printf(page, "</section>\n");
}

void put_page(buffer *page, saved_run *run)
{
    html_begin(page, run->path);
    put_header(page, run);
    put_verdict(page, run);
    put_tiles(page, run);
    put_timeline(page, run);
    put_stages(page, run);
    put_results(page, run);
    put_ranks(page, run);
    put_chunks(page, run);
    buffer_printf(page, "<section><h2>Inputs and counters</h2>\n");
    put_preview(page, &run->inputs, MOST_LISTED, false);
    put_preview(page, &run->counters, MOST_LISTED, false);
    buffer_printf(page, "</section>\n");
    html_end(page);
}
