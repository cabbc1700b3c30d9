/* Cells to lines of CSV, in any dialect, or of JSON. */
#include "generate.h"

#include <string.h>

enum { MAX_COLUMNS = 512, MAX_ROW_BYTES = 1 << 16 };

typedef struct {
    const char *column;
    const char *text;
    bool is_number;
} cell;

static cell cells[MAX_COLUMNS];
static size_t cell_count;
static char contents[MAX_ROW_BYTES], *contents_end = contents;

char *put_digits(char *text, int64_t value, int width)
{
    int size = 1;
    for (int64_t rest = value; rest >= 10; rest /= 10)
        size++;
    size = size > width ? size : width;
    for (int i = size; i-- > 0; value /= 10)
        text[i] = (char)('0' + value % 10);
    text[size] = '\0';
    return text + size;
}

void cell_missing(const char *column)
{
    cells[cell_count++] = (cell){column, "", true};
}

void cell_decimal(const char *column, int64_t scaled, int places)
{
    if (given.missing > 0 && random_below(100) < given.missing) {
        cell_missing(column);
        return;
    }
    cells[cell_count++] = (cell){column, contents_end, true};
    if (scaled < 0)
        *contents_end++ = '-';
    char *end = put_digits(contents_end, scaled < 0 ? -scaled : scaled, places + 1);
    if (places > 0) {
        memmove(end - places + 1, end - places, (size_t)places + 1);
        end++ [-places] = given.european ? ',' : '.';
    }
    contents_end = end + 1;
}

void cell_int(const char *column, int64_t value)
{
    cell_decimal(column, value, 0);
}

void cell_text(const char *column, const char *text)
{
    cells[cell_count++] = (cell){column, contents_end, false};
    contents_end = stpcpy(contents_end, text) + 1;
}

static char *put_plain(char *end, const char *text)
{
    while (*text != '\0')
        *end++ = *text++;
    return end;
}

static char *put_quoted(char *end, const char *text)
{
    *end++ = '"';
    for (; *text != '\0'; text++) {
        const bool escape = *text == '"' || (given.jsonl && *text == '\n');
        if (escape)
            *end++ = given.jsonl ? '\\' : '"';
        *end++ = escape && *text == '\n' ? 'n' : *text;
    }
    *end++ = '"';
    return end;
}

static char *put_csv(char *end, bool is_header)
{
    for (size_t i = 0; i < cell_count; i++) {
        const cell *const one = &cells[given.reversed ? cell_count - 1 - i : i];
        const char *const text = is_header ? one->column : one->text;
        const bool quote = given.quoted || (!one->is_number && strpbrk(text, ",;\"\n") != nullptr);
        if (i > 0)
            *end++ = given.european ? ';' : ',';
        end = quote ? put_quoted(end, text) : put_plain(end, text);
    }
    return put_plain(end, given.crlf ? "\r\n" : "\n");
}

static char *put_json(char *end)
{
    for (size_t i = 0; i < cell_count; i++) {
        *end++ = i == 0 ? '{' : ',';
        end = put_plain(put_quoted(end, cells[i].column), ":");
        if (cells[i].is_number)
            end = put_plain(end, *cells[i].text != '\0' ? cells[i].text : "null");
        else
            end = put_quoted(end, cells[i].text);
    }
    return put_plain(end, "}\n");
}

void row_write(FILE *file, bool is_first)
{
    static char line[4 * MAX_ROW_BYTES];
    char *end = is_first && !given.jsonl ? put_csv(line, true) : line;
    end = given.jsonl ? put_json(end) : put_csv(end, false);
    fwrite(line, 1, (size_t)(end - line), file);
    cell_count = 0;
    contents_end = contents;
}
