#include "store/row_values.h"

#include "store/key.h"
#include "store/run.h"

#define WORD sizeof(uint64_t)

/* In place of a length. Most texts are shorter, and their size is this one byte. */
enum { LONG_TEXT = 0xFE, MISSING = 0xFF };

static value_kind kind_of(rf_type type)
{
    if (type == RF_REAL || type == RF_TIME)
        return VALUES_WHOLE;
    return type == RF_INT ? VALUES_INT : type == RF_TEXT ? VALUES_TEXT : VALUES_OTHER;
}

row_layout row_layout_of(rf_schema values, arena *pool)
{
    uint32_t *next = arena_alloc(pool, values.count * sizeof *next);
    row_layout layout = {.columns = next};
    for (value_kind kind = 0; kind < VALUE_KINDS; kind++) {
        for (uint32_t i = 0; i < values.count; i++)
            if (kind_of(values.fields[i].type) == kind)
                *next++ = i;
        layout.ends[kind] = next;
    }
    return layout;
}

/* One more than the number with its sign in the lowest bit, which makes the missing value 0. */
ALWAYS_INLINE char *put_int(char *out, int64_t value)
{
    const uint64_t code = ((uint64_t)value << 1 ^ (uint64_t)(value >> 63)) + 1;
    const size_t size = significant_bytes(code);
    *out = (char)size;
    memcpy(out + 1, &code, WORD);
    return out + 1 + size;
}

ALWAYS_INLINE const char *get_int(const char *in, int64_t *value)
{
    const size_t size = (uint8_t)*in;
    uint64_t code = 0;
    memcpy(&code, in + 1, WORD);
    code = (code & UINT64_MAX >> 8 * (WORD - size)) - 1;
    *value = (int64_t)(code >> 1 ^ -(code & 1));
    return in + 1 + size;
}

ALWAYS_INLINE char *put_text(char *out, rf_text text)
{
    *out++ = (char)(rf_missing(text) ? MISSING : MIN(text.size, LONG_TEXT));
    if (text.size >= LONG_TEXT)
        out = put_int(out, (int64_t)text.size);
    copy_padded(out, text.data, text.size);
    return out + text.size;
}

ALWAYS_INLINE const char *get_text(const char *in, arena *pool, rf_text *text)
{
    int64_t size = (uint8_t)*in++;
    if (size == MISSING) {
        *text = RF_MISSING_TEXT;
        return in;
    }
    if (size == LONG_TEXT)
        in = get_int(in, &size);
    char *const copy = arena_bytes(pool, (size_t)size);
    copy_padded(copy, in, (size_t)size);
    *text = (rf_text){copy, (size_t)size};
    return in + size;
}

char *row_put(char *out, const row_layout *layout, const rf_column *columns, size_t row)
{
    const row_layout kinds = *layout; /* which the stores through `out` cannot alias */
    const uint32_t *next = kinds.columns;
    for (; next < kinds.ends[VALUES_WHOLE]; next++, out += WORD)
        memcpy(out, (const uint64_t *)columns[*next].values + row, WORD);
    for (; next < kinds.ends[VALUES_INT]; next++)
        out = put_int(out, ((const int64_t *)columns[*next].values)[row]);
    for (; next < kinds.ends[VALUES_TEXT]; next++)
        out = put_text(out, ((const rf_text *)columns[*next].values)[row]);
    for (; next < kinds.ends[VALUES_OTHER]; next++)
        out = key_put_part(out, &columns[*next], row, (key_part){});
    return out;
}

void row_get(const char *in, const row_layout *layout, batch_builder *into, size_t first,
             size_t row)
{
    const row_layout kinds = *layout;
    const rf_column *const columns = into->columns + first;
    const uint32_t *next = kinds.columns;
    for (; next < kinds.ends[VALUES_WHOLE]; next++, in += WORD)
        memcpy((uint64_t *)columns[*next].values + row, in, WORD);
    for (; next < kinds.ends[VALUES_INT]; next++)
        in = get_int(in, (int64_t *)columns[*next].values + row);
    for (; next < kinds.ends[VALUES_TEXT]; next++)
        in = get_text(in, &into->contents, (rf_text *)columns[*next].values + row);
    for (; next < kinds.ends[VALUES_OTHER]; next++)
        in = key_get_row(in, into, first + *next, 1, row);
}
