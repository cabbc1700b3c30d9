#include "output/cells.h"

#include "base/memory.h"
#include "base/print.h"

#include <ctype.h>
#include <utf8proc.h>

enum { MOST_BYTES_A_COLUMN = 16 }; /* a letter with a few combining marks */

static void put_int(buffer *to, int64_t value)
{
    const size_t size = print_int(value, buffer_reserve(to, RF_PRINT_SIZE));
    to->size += size;
}

static void put_real(buffer *to, double value)
{
    const size_t size = print_real(value, buffer_reserve(to, RF_PRINT_SIZE));
    to->size += size;
}

void put_sparse(buffer *to, rf_sparse row)
{
    for (size_t i = 0; i < row.size; i++) {
        if (i > 0)
            buffer_put(to, " ", 1);
        put_int(to, row.indexes[i]);
        buffer_put(to, ":", 1);
        put_real(to, row.values[i]);
        if (memcmp(to->data + to->size - 2, ".0", 2) == 0)
            to->size -= 2;
    }
}

/* The length of the first character, or 0 if it is not UTF-8. */
static size_t first_character(const char *text, size_t size, utf8proc_int32_t *code)
{
    const utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)size, code);
    return (size_t)MAX(length, 0);
}

void put_percent_escaped(buffer *to, rf_text text, const char *also)
{
    for (size_t at = 0; at < text.size;) {
        const char *const next = text.data + at;
        utf8proc_int32_t code = 0;
        const size_t size = first_character(next, text.size - at, &code);
        const bool like_escape = *next == '%' && text.size - at > 2 && isxdigit((uint8_t)next[1]) &&
                                 isxdigit((uint8_t)next[2]);
        if (size == 0 || *next == '\0' || like_escape || strchr(also, *next) != nullptr) {
            buffer_printf(to, "%%%02X", (uint8_t)*next);
            at++;
        } else {
            buffer_put(to, next, size);
            at += size;
        }
    }
}

static void put_vector_head(buffer *to, rf_vector vector, size_t enough)
{
    buffer_put(to, "[", 1);
    for (size_t i = 0; i < vector.size && to->size <= enough; i++) {
        if (i > 0)
            buffer_put(to, ", ", 2);
        if (isnan(vector.values[i]))
            buffer_printf(to, "null");
        else
            put_real(to, vector.values[i]);
    }
    buffer_put(to, "]", 1);
}

static bool is_missing(const rf_value *value)
{
    if (value->type == RF_INT || value->type == RF_TIME)
        return rf_missing(value->integer);
    return value->type == RF_REAL ? rf_missing(value->real)
                                  : value->type == RF_TEXT && rf_missing(value->text);
}

/* All of a value, or enough to fill more than `limit` columns. */
static void put_head(buffer *to, const rf_value *value, bool date, size_t limit)
{
    if (is_missing(value)) {
        buffer_printf(to, "null");
    } else if (value->type == RF_INT) {
        put_int(to, value->integer);
    } else if (value->type == RF_REAL) {
        put_real(to, value->real);
    } else if (value->type == RF_TIME) {
        char text[RF_PRINT_SIZE];
        buffer_put(to, text, (date ? print_date : print_time)(value->integer, text));
    } else if (value->type == RF_TEXT) {
        const size_t size = MIN(value->text.size, limit * MOST_BYTES_A_COLUMN);
        buffer_put_visible(to, (rf_text){value->text.data, size}, false);
    } else if (value->type == RF_VECTOR) {
        put_vector_head(to, value->vector, limit);
    } else {
        rf_sparse head = value->sparse;
        head.size = MIN(head.size, limit);
        put_sparse(to, head);
    }
}

/* How many bytes of valid text fit in `limit` columns, and the columns that they take. */
static size_t fitting_bytes(const buffer *text, size_t limit, size_t *width)
{
    size_t at = 0;
    for (*width = 0; at < text->size;) {
        utf8proc_int32_t code = 0;
        const size_t size = first_character(text->data + at, text->size - at, &code);
        const size_t columns = (size_t)utf8proc_charwidth(code);
        if (*width + columns > limit)
            break;
        *width += columns;
        at += MAX(size, 1);
    }
    return at;
}

size_t put_display(buffer *to, const rf_value *value, bool date, size_t limit)
{
    buffer head = {};
    put_head(&head, value, date, limit);
    size_t width = 0;
    if (fitting_bytes(&head, limit, &width) == head.size) {
        buffer_put(to, head.data, head.size);
    } else {
        buffer_put(to, head.data, fitting_bytes(&head, limit - 1, &width));
        buffer_printf(to, "…");
        width++;
    }
    buffer_free(&head);
    return width;
}

void put_count(buffer *to, uint64_t count)
{
    char digits[RF_PRINT_SIZE];
    const size_t size = print_int((int64_t)count, digits);
    for (size_t i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            buffer_put(to, ",", 1);
        buffer_put(to, digits + i, 1);
    }
}

void put_row_count(buffer *to, uint64_t rows, uint64_t limit)
{
    if (rows > limit) {
        buffer_printf(to, "first ");
        put_count(to, limit);
        buffer_printf(to, " of ");
    }
    put_count(to, rows);
    buffer_printf(to, rows == 1 ? " row" : " rows");
}

bool all_midnights(const int64_t *times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!rf_missing(times[i]) && times[i] % MICROSECONDS_A_DAY != 0)
            return false;
    return true;
}
