/* A column's stored values, to those of a batch. */
#include "input/hdf5/column.h"

#include "base/cpu.h"
#include "base/error.h"
#include "input/encoding.h"
#include "input/libsvm.h"

#include <inttypes.h>
#include <stdckdint.h>

/* ---- Numbers ---- */

static void finish_reals(const hdf5_column *column, double *values, size_t count)
{
    for (size_t fill = 0; fill < column->fill_count; fill++)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == column->fill_reals[fill] ? RF_MISSING_REAL : values[i];
    if (column->scale != 1 || column->shift != 0)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] * column->scale + column->shift;
}

static void finish_integers(const hdf5_column *column, int64_t *values, size_t count)
{
    for (size_t fill = 0; fill < column->fill_count; fill++) {
        const int64_t missing = column->fill_integers[fill];
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == missing ? RF_MISSING_INT : values[i];
    }
}

/* False if it is out of range. */
static bool integer_to_time(const hdf5_column *column, int64_t *value)
{
    if (rf_missing(*value))
        return true;
    if (column->held == HELD_UNSIGNED && *value < 0)
        return false;
    if (column->unit_ns == 1)
        *value = *value / 1000 - (*value % 1000 < 0);
    else if (ckd_mul(value, *value, column->unit_ns / 1000))
        return false;
    return !ckd_add(value, *value, column->epoch);
}

static bool real_to_time(const hdf5_column *column, int64_t *value)
{
    double real = 0;
    memcpy(&real, value, sizeof real);
    const double microseconds = round(real * ((double)column->unit_ns / 1000));
    if (fabs(microseconds) > 0x1p62)
        return false;
    *value = isnan(real) ? RF_MISSING_INT : (int64_t)microseconds + column->epoch;
    return true;
}

static bool finish_times(const hdf5_column *column, int64_t *values, size_t count)
{
    if (column->held == HELD_INTEGERS && column->unit_ns == 1000 && column->epoch == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!(column->held == HELD_REALS ? real_to_time : integer_to_time)(column, &values[i]))
            return fail("column '%s' holds a time that is out of range: if it stands for a missing "
                        "one, set it as the dataset's _FillValue",
                        column->name.data);
    return true;
}

/* An unsigned column is put a value at a time, so that one past the ints keeps its digits. */
static bool is_put_singly(const hdf5_column *column)
{
    return column->held == HELD_UNSIGNED && column->type == RF_INT;
}

/* A block's numbers, side by side, with room for 8 bytes each. */
static char *numbers_apart(hdf5_column *column, stored_rows block)
{
    const size_t widened = column->elements * sizeof(double);
    if (column->size == block.row_size && column->size >= widened)
        return block.data;
    char *const values = buffer_resize(&column->converted, block.rows * MAX(widened, column->size));
    if (column->size == block.row_size)
        return memcpy(values, block.data, block.rows * column->size);
    for (size_t row = 0; row < block.rows; row++)
        memcpy(values + row * column->size, block.data + row * block.row_size + column->offset,
               column->size);
    return values;
}

bool hdf5_column_convert(hdf5_column *column, stored_rows block)
{
    if (column->held > HELD_NAMES)
        return true;
    const size_t count = block.rows * column->elements;
    char *const values = column->numbers = numbers_apart(column, block);
    const hid_t native = column->held == HELD_REALS      ? H5T_NATIVE_DOUBLE
                         : column->held == HELD_UNSIGNED ? H5T_NATIVE_UINT64
                                                         : H5T_NATIVE_INT64;
    if (H5Tconvert(column->element_type, native, count, values, nullptr, H5P_DEFAULT) < 0)
        return hdf5_fail("convert", column->name.data);
    if (column->held == HELD_REALS)
        finish_reals(column, (double *)values, count);
    else if (!is_put_singly(column))
        finish_integers(column, (int64_t *)values, count);
    return column->type != RF_TIME || finish_times(column, (int64_t *)values, count);
}

static rf_text print_digits(sink *to, const char *format, int64_t value)
{
    const char *const digits = arena_printf(sink_arena(to), format, value);
    return (rf_text){digits, strlen(digits)};
}

static void put_unsigned(const hdf5_column *column, const int64_t *values, size_t rows, sink *to)
{
    for (size_t row = 0; row < rows; row++) {
        bool missing = false;
        for (size_t fill = 0; fill < column->fill_count; fill++)
            missing = missing || values[row] == column->fill_integers[fill];
        if (!missing && values[row] >= 0)
            sink_put_int(to, column->slot, row, values[row]);
        else if (!missing)
            sink_put_number(to, column->slot, row, print_digits(to, "%" PRIu64, values[row]));
    }
}

/* ---- Text ---- */

static rf_text enum_text(const hdf5_column *column, int64_t value, sink *to)
{
    size_t low = 0;
    for (size_t count = column->name_count; count > 1; count -= count / 2)
        low += column->names[low + count / 2].value <= value ? count / 2 : 0;
    return column->names[low].value == value ? column->names[low].name
                                             : print_digits(to, "%" PRId64, value);
}

/* How many of the first `size` bytes, from 1 to 8, are followed by nothing but `pad`. */
static inline size_t trimmed_word(const char *text, size_t size, uint8_t pad)
{
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    /* Reversed, since counting leading zeros is slow on some processors. */
    word = __builtin_bswap64(word ^ pad * UINT64_C(0x0101010101010101)) >> 8 * (8 - size);
    return word == 0 ? 0 : size - (size_t)__builtin_ctzll(word) / 8;
}

/* The size without trailing `pad` bytes, found a word at a time. */
static inline size_t trimmed_size(const char *text, size_t size, uint8_t pad)
{
    size_t start = (size - 1) & ~(size_t)7;
    size_t kept = trimmed_word(text + start, size - start, pad);
    while (kept == 0 && start > 0)
        kept = trimmed_word(text + (start -= 8), 8, pad);
    return start + kept;
}

static void cut_fixed(const hdf5_column *column, stored_rows batch, rf_text *texts)
{
    const size_t size = column->size;
    const char *cell = batch.data + column->offset;
    if (column->padding == H5T_STR_NULLPAD && size <= sizeof(uint64_t))
#pragma GCC unroll 4
        for (size_t row = 0; row < batch.rows; row++, cell += batch.row_size)
            texts[row] = (rf_text){cell, trimmed_word(cell, size, 0)};
    else if (column->padding == H5T_STR_NULLPAD)
        for (size_t row = 0; row < batch.rows; row++, cell += batch.row_size)
            texts[row] = (rf_text){cell, trimmed_size(cell, size, 0)};
    else
        for (size_t row = 0; row < batch.rows; row++, cell += batch.row_size) {
            texts[row] = (rf_text){cell, strnlen(cell, size)};
            if (column->padding == H5T_STR_SPACEPAD && texts[row].size > 0)
                texts[row].size = trimmed_size(cell, texts[row].size, ' ');
        }
}

/* Whether a batch's cells are ASCII and fill their width, as codes and ids do. */
ALSO_FOR_AVX2 static bool cut_if_full(stored_rows batch, rf_text *texts)
{
    int8_t least = INT8_MAX;
    for (size_t i = 0; i < batch.rows * batch.row_size; i++)
        least = MIN(least, (int8_t)batch.data[i]);
    if (least <= ' ')
        return false;
    typedef uintptr_t two_texts __attribute__((vector_size(2 * sizeof(rf_text))));
    const uintptr_t start = (uintptr_t)batch.data, size = batch.row_size;
    two_texts next = {start, size, start + size, size};
    for (size_t row = 0; row < batch.rows; row += 2, next += (two_texts){2 * size, 0, 2 * size})
        memcpy(texts + row, &next, sizeof next); /* the last may reach into the padding */
    return true;
}

static void cut_variable(const hdf5_column *column, stored_rows batch, rf_text *texts)
{
    static const char empty[RF_PADDING] = "";
    for (size_t row = 0; row < batch.rows; row++) {
        const char *text = nullptr;
        memcpy(&text, batch.data + row * batch.row_size + column->offset, sizeof text);
        texts[row] = text != nullptr ? (rf_text){text, strlen(text)} : (rf_text){empty, 0};
    }
}

static bool is_ascii(const char *text, size_t size)
{
    char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= text[i];
    return (bits & 0x80) == 0;
}

static void check_texts(const hdf5_column *column, rf_text *texts, size_t rows, sink *to)
{
    for (size_t row = 0; row < rows; row++) {
        const rf_text text = texts[row];
        if (is_ascii(text.data, text.size))
            continue;
        texts[row].size = utf8_prefix(text.data, text.size);
        if (texts[row].size < text.size)
            sink_bad_row(to, row, "column '%s' holds text that is not UTF-8 (byte 0x%02x)",
                         column->name.data, (uint8_t)text.data[texts[row].size]);
    }
}

static void finish_texts(const hdf5_column *column, rf_text *texts, size_t rows)
{
    const rf_text fill = column->fill_text;
    if (column->escaped)
        for (size_t row = 0; row < rows; row++)
            texts[row].size = percent_decode((char *)texts[row].data, texts[row].size);
    if (!rf_missing(fill))
        for (size_t row = 0; row < rows; row++)
            if (texts[row].size == fill.size &&
                (fill.size == 0 || memcmp(texts[row].data, fill.data, fill.size) == 0))
                texts[row] = RF_MISSING_TEXT;
}

static void cut_texts(const hdf5_column *column, stored_rows batch, size_t first, rf_text *texts,
                      sink *to)
{
    const bool adjacent = column->held == HELD_FIXED_TEXT && column->size == batch.row_size;
    if (adjacent && cut_if_full(batch, texts))
        return;
    if (column->held == HELD_NAMES)
        for (size_t row = 0; row < batch.rows; row++)
            texts[row] = enum_text(column, ((int64_t *)column->numbers)[first + row], to);
    else if (column->held == HELD_FIXED_TEXT)
        cut_fixed(column, batch, texts);
    else
        cut_variable(column, batch, texts);
    if (!adjacent || !is_ascii(batch.data, batch.rows * batch.row_size))
        check_texts(column, texts, batch.rows, to);
}

static const rf_text *batch_texts(hdf5_column *column, stored_rows block, size_t first, size_t rows,
                                  sink *to)
{
    rf_text *const texts = buffer_resize(&column->texts, rows * sizeof *texts);
    const stored_rows batch = {block.data + first * block.row_size, block.row_size, rows};
    cut_texts(column, batch, first, texts, to);
    finish_texts(column, texts, rows);
    return texts;
}

static void put_sparse(hdf5_column *column, const rf_text *texts, size_t rows, sink *to)
{
    for (size_t row = 0; row < rows; row++) {
        if (!rf_missing(texts[row]) &&
            !libsvm_put_features(to, column->slot, row, texts[row], &column->converted))
            return;
    }
}

void hdf5_column_put(hdf5_column *column, stored_rows block, size_t first, size_t rows, sink *to)
{
    rf_column batch = {.type = column->type,
                       .width = column->type == RF_VECTOR ? (uint32_t)column->elements : 0,
                       .padded = true};
    if (rows > 0 && column->held >= HELD_NAMES)
        batch.values = batch_texts(column, block, first, rows, to);
    else if (rows > 0)
        batch.values = column->numbers + first * column->elements * sizeof(double);

    if (rows > 0 && is_put_singly(column))
        put_unsigned(column, batch.values, rows, to);
    else if (rows > 0 && column->type == RF_SPARSE)
        put_sparse(column, batch.values, rows, to);
    else
        sink_put_column(to, column->slot, &batch, rows);
}
