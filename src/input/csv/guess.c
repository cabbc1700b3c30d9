/*
 * Whether a line starts inside quotes cannot be known without reading all that comes before it. The
 * quotes after it nearly always tell, and the run checks each guess against the chunk before.
 */
#include "input/csv/records.h"

#include "base/parse.h"

enum { WEIGHED_QUOTES = 24, STRAY = 1, BROKEN = 3 };

static size_t next_quote(rf_text text, size_t from)
{
    const char *const quote =
        from < text.size ? memchr(text.data + from, '"', text.size - from) : nullptr;
    return quote != nullptr ? (size_t)(quote - text.data) : text.size;
}

/* How odd the first quotes are, if the text starts inside a quoted field or outside one. */
static size_t oddness(rf_text text, char delimiter, bool inside, bool final)
{
    size_t odd = 0;
    size_t at = next_quote(text, 0);
    for (size_t weighed = 0; at < text.size && weighed < WEIGHED_QUOTES; weighed++) {
        if (!inside) {
            inside = quote_starts_field(text, at, delimiter);
            odd += inside ? 0 : STRAY;
        } else if (at + 1 < text.size && text.data[at + 1] == '"') {
            at++;
        } else {
            inside = false;
            odd += quote_ends_field(text, at, delimiter) ? 0 : BROKEN;
        }
        at = next_quote(text, at + 1);
    }
    return odd + (inside && final && at == text.size ? BROKEN : 0);
}

/* Where the record ends that holds the quoted field in which `text` starts. */
static size_t end_of_open_record(rf_text text, char delimiter, bool final)
{
    size_t close = next_quote(text, 0);
    while (close + 1 < text.size && text.data[close + 1] == '"')
        close = next_quote(text, close + 2);
    if (close == text.size)
        return text.size;
    const record_extent rest = measure_record(text_after(text, close + 1), delimiter, final);
    return rest.state == RECORD_CUT ? text.size : after_line_end(text, close + 1 + rest.size);
}

static bool has_line_breaks(const csv_head *head)
{
    for (size_t i = 0; i < head->count; i++)
        if (find_line_end(head->records[i].text, 0) < head->records[i].text.size)
            return true;
    return false;
}

size_t guess_record_start(rf_text text, size_t line, const csv_dialect *dialect, bool final)
{
    const rf_text rest = text_after(text, line);
    const char delimiter = dialect->delimiter;
    const size_t outside = oddness(rest, delimiter, false, final);
    const size_t inside = oddness(rest, delimiter, true, final);
    const record_extent first = measure_record(rest, delimiter, final);
    const bool regular = first.state == RECORD_WHOLE && first.fields == dialect->shape.fields;
    /* An inch mark that ends its field looks like a closing quote, so a regular row
     * outweighs it. */
    const bool suspect = !regular || has_line_breaks(&dialect->head);
    if (suspect && inside < outside)
        return line + end_of_open_record(rest, delimiter, final);
    return line;
}
