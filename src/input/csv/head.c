#include "input/csv/head.h"

#include "base/parse.h"
#include "input/cells/cells.h"

/* The most common field count, the larger on a tie. Unless most have one field, those
 * are titles. */
static void find_usual_fields(csv_head *head)
{
    head->usual_fields = 1;
    head->agreeing = 0;
    for (size_t i = 0; i < head->count && head->agreeing < head->count - i + 1; i++) {
        const size_t fields = head->records[i].fields;
        size_t agreeing = 0;
        for (size_t j = i; j < head->count; j++)
            agreeing += head->records[j].fields == fields;
        if (fields > 1 && (agreeing > head->agreeing ||
                           (agreeing == head->agreeing && fields > head->usual_fields))) {
            head->usual_fields = fields;
            head->agreeing = agreeing;
        }
    }
}

void head_measure(csv_head *head, char delimiter)
{
    head->delimiter = delimiter;
    head->count = 0;
    bool after_blank = false;
    for (rf_text rest = head->text; rest.size > 0 && head->count < HEAD_RECORDS;) {
        const record_extent record = measure_record(rest, delimiter, head->final);
        if (record.state == RECORD_CUT)
            break;
        const rf_text text = {rest.data, record.size};
        const bool blank = without_padding(text, delimiter).size == 0;
        if (!blank)
            head->records[head->count++] =
                (head_record){.text = text,
                              .after_blank = after_blank,
                              .fields = record.state == RECORD_WHOLE ? record.fields : 0};
        after_blank = blank;
        rest = text_after(rest, after_line_end(rest, record.size));
    }
    find_usual_fields(head);
}

csv_cells head_cells(csv_head *head, size_t record)
{
    head_record *const wanted = &head->records[record];
    if (wanted->split.cells == nullptr && wanted->fields > 0)
        wanted->split =
            split_record(&head->splitter, wanted->text, head->delimiter, &head->contents);
    return wanted->split;
}

uint32_t head_cell_kinds(csv_head *head, size_t record, size_t column)
{
    const csv_cells row = head_cells(head, record);
    if (column >= row.count || is_named_null(row.cells[column].text, head->options))
        return 0;
    return classify_cell(row.cells[column].text, head->options);
}

uint32_t head_column_kinds(csv_head *head, size_t first, size_t column)
{
    uint32_t seen = 0;
    for (size_t record = first; record < head->count && !(seen & SEEN_TEXT); record++)
        if (head->records[record].fields == head->usual_fields &&
            !(record > 0 && head->records[record].text.size == head->records[0].text.size &&
              memcmp(head->records[record].text.data, head->text.data,
                     head->records[0].text.size) == 0))
            seen |= head_cell_kinds(head, record, column);
    return seen;
}

void head_load(csv_head *head, rf_text text, bool final)
{
    arena_reset(&head->contents);
    head->text = arena_text(&head->contents, text);
    head->final = final;
    head->delimiter = 0;
}

void head_free(csv_head *head)
{
    splitter_free(&head->splitter);
    arena_free(&head->contents);
}
