/* Telling a file's delimiter: the one under which most of its first records have one
 * field count. */
#include "input/csv/header.h"

#include "input/cells/cells.h"

typedef struct {
    char delimiter;
    double agreement; /* the share of the records that have the usual field count */
    size_t fields;
} candidate;

static candidate try_delimiter(csv_head *head, char delimiter)
{
    head_measure(head, delimiter);
    return (candidate){delimiter,
                       head->count > 0 ? (double)head->agreeing / (double)head->count : 0,
                       head->usual_fields};
}

static bool explains_table(const csv_head *head)
{
    return head->usual_fields > 1 &&
           (2 * head->agreeing >= head->count || head->records[0].fields > 1);
}

/* A first line with no delimiter is a title, or it names one column of values such as "a|b". */
static bool starts_with_title(csv_head *head)
{
    size_t top = 0;
    while (head->records[top].fields != head->usual_fields)
        top++;
    const rf_text first = head->records[0].text;
    return head->records[top].after_blank || memchr(first.data, ' ', first.size) != nullptr ||
           stands_apart(head, top);
}

static bool is_plausible(csv_head *head, bool comma_is_no_delimiter)
{
    if (!explains_table(head))
        return false;
    if (head->records[0].fields > 1 || head->delimiter == '\t')
        return true;
    return head->delimiter == ',' ? !comma_is_no_delimiter : starts_with_title(head);
}

/* Words alone are no table: it takes numbers, or columns that were lined up. A file named as CSV
 * needs more, since "5 kg" is a fine cell of its one column. */
static bool is_spaced_table(csv_head *head, bool named_csv)
{
    const size_t fields = head->usual_fields;
    if (fields < 2 || 3 * head->agreeing < 2 * head->count - 1 ||
        (named_csv && head->records[0].fields < 2))
        return false;
    size_t last = head->count - 1;
    while (head->records[last].fields != fields)
        last--;
    if (head_cells(head, last).count < 2 ||
        classify_cell(head->records[last].text, head->options) & SEEN_TIME)
        return false;
    size_t clues = memmem(head->text.data, head->text.size, "  ", 2) != nullptr;
    for (size_t column = 0; column < fields; column++)
        clues += (head_cell_kinds(head, last, column) & SEEN_NUMBER) != 0;
    return clues > named_csv;
}

static char guess_delimiter(csv_head *head, const char *path)
{
    const char *const slash = strrchr(path, '/');
    const char *const name = slash != nullptr ? slash + 1 : path;
    const bool named_tsv = strcasestr(name, ".tsv") != nullptr;
    const bool named_csv = named_tsv || strcasestr(name, ".csv") != nullptr;
    const bool comma_is_no_delimiter = named_tsv || head->options->decimal == ',';
    candidate best = {.delimiter = comma_is_no_delimiter ? '\t' : ','};
    /* A tie goes to the earlier, as a comma may be a decimal mark; or to a bar that gives more. */
    for (const char *delimiter = "\t;,|"; *delimiter != '\0'; delimiter++) {
        if (memchr(head->text.data, *delimiter, head->text.size) == nullptr)
            continue;
        const candidate next = try_delimiter(head, *delimiter);
        const bool wins_tie =
            next.agreement == best.agreement && *delimiter == '|' && next.fields > best.fields;
        if ((next.agreement > best.agreement || wins_tie) &&
            is_plausible(head, comma_is_no_delimiter))
            best = next;
    }
    if (best.agreement == 1 || (named_csv && best.agreement > 0))
        return best.delimiter;
    return try_delimiter(head, ' ').agreement > best.agreement && is_spaced_table(head, named_csv)
               ? ' '
               : best.delimiter;
}

void choose_delimiter(csv_head *head, char given, const char *path)
{
    if (given == 0)
        given = guess_delimiter(head, path);
    if (given != head->delimiter)
        head_measure(head, given);
    if (!explains_table(head))
        head->usual_fields = 1;
}
