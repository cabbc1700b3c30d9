#include "store/key.h"

#include "store/budget.h"
#include "store/share.h"

enum {
    MISSING = 0xFF,
    LOW_ESCAPE = 0x01,  /* 01 01 is 00, and 01 02 is 01 */
    HIGH_ESCAPE = 0xFE, /* FE 01 is FE, and FE 02 is FF */
    INT_MIDDLE = 0x80,
    LONGEST_NUMBER = 9
};

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

ALWAYS_INLINE bytes16 load16(const void *from)
{
    bytes16 bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* FF in each byte that text has to escape, which includes the 00 that ends it. */
ALWAYS_INLINE bytes16 special_bytes(bytes16 bytes)
{
    return (bytes16)((bytes16)(bytes + 2) <= 3);
}

ALWAYS_INLINE void put_big_endian(char *out, uint64_t value)
{
    value = __builtin_bswap64(value);
    memcpy(out, &value, sizeof value);
}

ALWAYS_INLINE uint64_t get_big_endian(const char *in)
{
    uint64_t value = 0;
    memcpy(&value, in, sizeof value);
    return __builtin_bswap64(value);
}

ALWAYS_INLINE char *put_int(char *out, int64_t value)
{
    if (value == RF_MISSING_INT) {
        *out = (char)MISSING;
        return out + 1;
    }
    const uint64_t sign = (uint64_t)(value >> 63);
    const unsigned size = (unsigned)significant_bytes((uint64_t)value ^ sign);
    *out = (char)((INT_MIDDLE + size) ^ sign);
    put_big_endian(out + 1, (uint64_t)value << (64 - 8 * size));
    return out + 1 + size;
}

ALWAYS_INLINE char *put_real(char *out, double value)
{
    put_big_endian(out, isnan(value) ? UINT64_MAX : real_to_ordered(value));
    return out + sizeof value;
}

static char *put_escaped_text(char *out, rf_text text)
{
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = (uint8_t)text.data[at];
        if (byte <= LOW_ESCAPE || byte >= HIGH_ESCAPE) {
            *out++ = (char)(byte <= LOW_ESCAPE ? LOW_ESCAPE : HIGH_ESCAPE);
            *out++ = (char)((byte & 1) + 1);
        } else {
            *out++ = (char)byte;
        }
    }
    *out = 0;
    return out + 1;
}

ALWAYS_INLINE char *put_text(char *out, rf_text text)
{
    static const uint8_t ones_then_zeros[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                255, 255, 255, 255, 255, 255, 255, 255};
    if (text.data == nullptr) {
        *out = (char)MISSING;
        return out + 1;
    }
    bytes16 special = {};
    size_t at = 0;
    for (; __builtin_expect(text.size - at >= sizeof special, 0); at += sizeof special) {
        const bytes16 bytes = load16(text.data + at);
        special |= special_bytes(bytes);
        memcpy(out + at, &bytes, sizeof bytes);
    }
    const bytes16 kept = load16(ones_then_zeros + sizeof kept - (text.size - at));
    const bytes16 last = load16(text.data + at) & kept;
    special |= special_bytes(last) & kept;
    memcpy(out + at, &last, sizeof last);
    if (__builtin_expect((((words2)special)[0] | ((words2)special)[1]) != 0, 0))
        return put_escaped_text(out, text);
    return out + text.size + 1;
}

static char *put_raw(char *out, const void *data, size_t size)
{
    return size > 0 ? mempcpy(out, data, size) : out;
}

static char *put_carried(char *out, const rf_column *column, size_t row)
{
    const rf_value value = column_value(column, row);
    if (value.type == RF_VECTOR)
        return put_raw(out, value.vector.values, value.vector.size * sizeof(double));
    out = put_int(out, (int64_t)value.sparse.size);
    out = put_raw(out, value.sparse.values, value.sparse.size * sizeof(double));
    return put_raw(out, value.sparse.indexes, value.sparse.size * sizeof(uint32_t));
}

/* Adding zero turns -0.0 into 0.0, so that the two are one key. */
ALWAYS_INLINE char *put_cell(char *out, const rf_column *column, rf_type type, size_t row)
{
    if (type == RF_TEXT)
        return put_text(out, ((const rf_text *)column->values)[row]);
    if (type == RF_INT || type == RF_TIME)
        return put_int(out, ((const int64_t *)column->values)[row]);
    if (type != RF_REAL)
        return put_carried(out, column, row);
    return put_real(out, ((const double *)column->values)[row] + 0.0);
}

static bool is_plain(key_part part)
{
    return !part.descending && !part.missing_first;
}

/* Any other order is a byte that places the missing value, then the cell, inverted to descend. */
static char *put_reordered(char *out, const rf_column *column, size_t row, key_part part)
{
    char *const cell = out + 1;
    char *const end = put_cell(cell, column, column->type, row);
    const bool missing =
        column->type == RF_REAL ? get_big_endian(cell) == UINT64_MAX : (uint8_t)*cell == MISSING;
    *out = (char)(missing != part.missing_first);
    for (char *byte = cell; part.descending && byte < end; byte++)
        *byte = (char)~*byte;
    return end;
}

char *key_put_part(char *out, const rf_column *column, size_t row, key_part part)
{
    return is_plain(part) ? put_cell(out, column, column->type, row)
                          : put_reordered(out, column, row, part);
}

char *key_put_position(char *out, position place)
{
    put_big_endian(out, (uint64_t)place.file << 32 | place.offset >> 16);
    put_big_endian(out + sizeof(uint64_t), place.offset << 48 | place.ordinal);
    return out + POSITION_SIZE;
}

uint32_t key_position_file(const char *encoded)
{
    return (uint32_t)(get_big_endian(encoded) >> 32);
}

void key_set_position_file(char *encoded, uint32_t file)
{
    put_big_endian(encoded, (uint64_t)file << 32 | (uint32_t)get_big_endian(encoded));
}

size_t key_column_bound(const rf_column *column, size_t rows)
{
    const size_t bytes =
        column->type == RF_INT || column->type == RF_TIME || column->type == RF_REAL
            ? 0
            : batch_bytes(&(rf_batch){rows, 1, column});
    return 2 * bytes + rows * (LONGEST_NUMBER + 1);
}

char *keys_start(key_list *list, size_t count, size_t size)
{
    list->keys = buffer_resize(&list->list, count * sizeof *list->keys);
    list->count = 0;
    return buffer_resize(&list->bytes, size + count * KEY_STEP);
}

/* The commonest keys, of one text or of ints, get loops with no dispatch in them. */
ALWAYS_INLINE void encode_columns(key_list *list, char *out, const rf_column *columns, size_t count,
                                  rf_type type, size_t rows)
{
    /* Copies, which the stores through `out` cannot alias. */
    key_list local = *list;
    const rf_column first = columns[0];
    for (size_t row = 0; row < rows; row++) {
        char *end = put_cell(out, &first, type, row);
        for (size_t i = 1; i < count; i++)
            end = put_cell(end, &columns[i], type, row);
        out = keys_add(&local, out, end);
    }
    list->count = local.count;
}

/* Whether the parts are the batch's first columns, in plain order, and all of this type. */
static bool are_leading(const rf_batch *batch, const key_part *parts, size_t count, rf_type type)
{
    for (size_t i = 0; i < count; i++)
        if (parts[i].column != i || !is_plain(parts[i]) || batch->columns[i].type != type)
            return false;
    return count > 0;
}

void keys_encode(key_list *list, const rf_batch *batch, const key_part *parts, size_t part_count,
                 const position *first)
{
    const size_t rows = batch->rows;
    size_t bound = rows * POSITION_SIZE;
    for (size_t i = 0; i < part_count; i++)
        bound += key_column_bound(&batch->columns[parts[i].column], rows);
    char *out = keys_start(list, rows, bound);

    if (first == nullptr && part_count == 1 && are_leading(batch, parts, 1, RF_TEXT)) {
        encode_columns(list, out, batch->columns, 1, RF_TEXT, rows);
    } else if (first == nullptr && are_leading(batch, parts, part_count, RF_INT)) {
        encode_columns(list, out, batch->columns, part_count, RF_INT, rows);
    } else {
        for (size_t row = 0; row < rows; row++) {
            char *end = out;
            for (size_t i = 0; i < part_count; i++) {
                const rf_column *const column = &batch->columns[parts[i].column];
                end = is_plain(parts[i]) ? put_cell(end, column, column->type, row)
                                         : put_reordered(end, column, row, parts[i]);
            }
            if (first != nullptr)
                end = key_put_position(
                    end, (position){first->file, first->offset, first->ordinal + row});
            out = keys_add(list, out, end);
        }
    }
}

void keys_encode_rows(key_list *list, const rf_column *column, const uint32_t *rows, size_t count)
{
    rf_text cells[BATCH_ROWS];
    rf_column picked;
    batch_pick(&(rf_batch){0, 1, column}, rows, count, &picked, (char *)cells);
    keys_encode(list, &(rf_batch){count, 1, &picked}, &(key_part){}, 1, nullptr);
}

void keys_require_budget(const key_list *list)
{
    size_t longest = 0;
    for (size_t i = 0; list->bytes.size > FREE_RECORD_SIZE && i < list->count; i++)
        longest = MAX(longest, list->keys[i].size);
    budget_require_record(longest);
}

void keys_free(key_list *list)
{
    buffer_free(&list->bytes);
    buffer_free(&list->list);
}

ALWAYS_INLINE unsigned int_size(uint8_t header)
{
    return header == MISSING
               ? 0
               : (header < INT_MIDDLE ? (uint8_t)~header : header) - (unsigned)INT_MIDDLE;
}

ALWAYS_INLINE const char *get_int(const char *in, int64_t *value)
{
    const uint8_t header = (uint8_t)*in;
    const unsigned size = int_size(header);
    const uint64_t sign = header < INT_MIDDLE ? UINT64_MAX : 0;
    *value = size == 0 ? RF_MISSING_INT
                       : (int64_t)(((get_big_endian(in + 1) ^ sign) >> (64 - 8 * size)) ^ sign);
    return in + 1 + size;
}

ALWAYS_INLINE const char *get_real(const char *in, double *value)
{
    const uint64_t ordered = get_big_endian(in);
    *value = ordered == UINT64_MAX ? RF_MISSING_REAL : real_from_ordered(ordered);
    return in + sizeof ordered;
}

const char *key_get_number(const char *in, rf_type type, rf_value *value)
{
    value->type = type;
    return type == RF_REAL ? get_real(in, &value->real) : get_int(in, &value->integer);
}

static const char *get_any_text(const char *in, arena *pool, rf_text *text)
{
    if ((uint8_t)*in == MISSING) {
        *text = RF_MISSING_TEXT;
        return in + 1;
    }
    char *const start = arena_bytes(pool, strlen(in));
    char *out = start;
    for (; *in != 0; in++) {
        const uint8_t byte = (uint8_t)*in;
        const bool escape = byte == LOW_ESCAPE || byte == HIGH_ESCAPE;
        *out++ = (char)(escape ? (byte & HIGH_ESCAPE) + *++in - 1 : byte);
    }
    *text = (rf_text){start, (size_t)(out - start)};
    return in + 1;
}

ALWAYS_INLINE const char *get_text(const char *in, arena *pool, rf_text *text)
{
    size_t size = 0;
    words2 special = (words2)special_bytes(load16(in));
    while ((special[0] | special[1]) == 0) {
        size += sizeof special;
        special = (words2)special_bytes(load16(in + size));
    }
    size +=
        (size_t)(special[0] ? __builtin_ctzll(special[0]) : 64 + __builtin_ctzll(special[1])) / 8;
    if (in[size] != 0)
        return get_any_text(in, pool, text);
    char *const copy = arena_bytes(pool, size);
    for (size_t at = 0; at < size; at += sizeof special)
        memcpy(copy + at, in + at, sizeof special);
    *text = (rf_text){copy, size};
    return in + size + 1;
}

static const char *get_sparse(const char *in, arena *pool, rf_sparse *row)
{
    int64_t count = 0;
    in = get_int(in, &count);
    const size_t size = (size_t)count * (sizeof(double) + sizeof(uint32_t));
    const double *const values = memcpy(arena_alloc(pool, size), in, size);
    *row = (rf_sparse){(const uint32_t *)(values + count), values, (size_t)count};
    return in + size;
}

const char *key_get_row(const char *in, batch_builder *into, size_t first, size_t count, size_t row)
{
    for (const rf_column *column = into->columns + first; count > 0; column++, count--) {
        void *const values = (void *)column->values;
        if (column->type == RF_TEXT) {
            in = get_text(in, &into->contents, (rf_text *)values + row);
        } else if (column->type == RF_INT || column->type == RF_TIME) {
            in = get_int(in, (int64_t *)values + row);
        } else if (column->type == RF_REAL) {
            in = get_real(in, (double *)values + row);
        } else if (column->type == RF_SPARSE) {
            in = get_sparse(in, &into->contents, (rf_sparse *)values + row);
        } else {
            memcpy((double *)values + row * column->width, in, column->width * sizeof(double));
            in += column->width * sizeof(double);
        }
    }
    return in;
}

const char *key_skip_part(const char *in, rf_type type, key_part part)
{
    const uint8_t inverted = part.descending ? UINT8_MAX : 0;
    in += is_plain(part) ? 0 : 1;
    const uint8_t first = (uint8_t)*in ^ inverted;
    if (type == RF_REAL)
        return in + sizeof(double);
    if (type != RF_TEXT)
        return in + 1 + int_size(first);
    return first == MISSING ? in + 1 : (const char *)rawmemchr(in, inverted) + 1;
}

const char *key_skip(const char *in, const rf_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        in = key_skip_part(in, fields[i].type, (key_part){});
    return in;
}
