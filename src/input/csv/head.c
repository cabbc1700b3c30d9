#include "input/csv/head.h"

#include "base/parse.h"
#include "input/cells/cells.h"

/* The most common field count, the larger on a tie. Unless most have one field, those are titles.
 */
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

static void measure(csv_head *head, char delimiter)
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
    if (wanted->split.cells == NULL && wanted->fields > 0)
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

/* ---- The delimiter ---- */

/* Whether it explains most of the records, or the last ones, below a long title. */
static bool explains_table(const csv_head *head)
{
    return head->usual_fields > 1 &&
           (2 * head->agreeing >= head->count || head->records[0].fields > 1);
}

/* Words alone are no table: it takes a column of numbers, or columns that were lined up. */
static bool is_spaced_table(csv_head *head, bool named_csv)
{
    const size_t fields = head->usual_fields;
    const bool first_agrees = head->records[0].fields + 1 >= fields && head->records[0].fields > 1;
    if (fields < 2 || 3 * head->agreeing < 2 * head->count - 1 || (named_csv && !first_agrees))
        return false;
    size_t last = head->count - 1;
    while (head->records[last].fields != fields)
        last--;
    if (head_cells(head, last).count < 2 ||
        classify_cell(head->records[last].text, head->options) & SEEN_TIME)
        return false;
    for (size_t column = 0; column < fields; column++)
        if (head_cell_kinds(head, last, column) & SEEN_NUMBER)
            return true;
    return !named_csv && memmem(head->text.data, head->text.size, "  ", 2) != NULL;
}

/* A comma that could be a decimal mark loses a tie; a bar, which may be part of a value, too. */
static char find_delimiter(csv_head *head, const char *path)
{
    const char *const slash = strrchr(path, '/');
    const char *const name = slash != NULL ? slash + 1 : path;
    const bool named_tsv = strcasestr(name, ".tsv") != NULL || strcasestr(name, ".tab") != NULL;
    const bool named_csv = named_tsv || strcasestr(name, ".csv") != NULL;
    char best = named_tsv ? '\t' : ',';
    size_t best_agreeing = 0;
    size_t best_fields = 0;
    size_t best_count = 1;
    for (const char *candidate = "\t;,|"; *candidate != '\0'; candidate++) {
        if (memchr(head->text.data, *candidate, head->text.size) == NULL)
            continue;
        measure(head, *candidate);
        const bool decimal = *candidate == ',' && (named_tsv || head->options->decimal == ',');
        if (!explains_table(head) || (decimal && head->records[0].fields < 2)) {
            best = decimal && best_fields == 0 ? '\t' : best;
            continue;
        }
        const size_t share = head->agreeing * best_count;
        const size_t best_share = best_agreeing * head->count;
        if (share > best_share ||
            (share == best_share && *candidate == '|' && head->usual_fields > best_fields)) {
            best = *candidate;
            best_agreeing = head->agreeing;
            best_fields = head->usual_fields;
            best_count = head->count;
        }
    }
    if (best_agreeing == best_count || (named_csv && best_agreeing > 0))
        return best;
    measure(head, ' ');
    const bool better = head->agreeing * best_count > best_agreeing * head->count;
    return better && is_spaced_table(head, named_csv) ? ' ' : best;
}

void head_load(csv_head *head, rf_text text, bool final, char delimiter, const char *path)
{
    arena_reset(&head->contents);
    head->text = arena_text(&head->contents, text);
    head->final = final;
    head->delimiter = 0;
    if (delimiter == 0)
        delimiter = find_delimiter(head, path);
    if (delimiter != head->delimiter)
        measure(head, delimiter);
    if (!explains_table(head))
        head->usual_fields = 1;
}

void head_free(csv_head *head)
{
    splitter_free(&head->splitter);
    arena_free(&head->contents);
}
