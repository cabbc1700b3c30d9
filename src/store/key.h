/*
 * Values as bytes that compare by memcmp as the values do, the missing value last. No encoding is
 * the start of another, so columns are simply put one after another.
 *
 *   int, time   a byte for sign and length, then 1 to 8 bytes, the highest first
 *   real        8 bytes, the highest first, flipped to sort
 *   text        its bytes, with 00, 01, FE and FF escaped, then 00
 *   vector, sparse   raw: they are carried, never compared
 */
#ifndef STORE_KEY_H
#define STORE_KEY_H

#include "base/columns.h"

/* Keys in a key_list are filled with zeros to a multiple of this, and are at least this long. */
#define KEY_STEP ((size_t)16)

static inline size_t key_room(size_t size)
{
    return (size + KEY_STEP) & ~(KEY_STEP - 1);
}

typedef struct {
    size_t column;
    bool descending;
    bool missing_first;
} key_part;

/* Where a row stands in the input, which orders rows that are not combined. */
typedef struct {
    uint32_t file;
    uint64_t offset;  /* of its task in the file; 48 bits */
    uint64_t ordinal; /* among what the task emitted; 48 bits */
} position;

#define POSITION_SIZE ((size_t)16)

char *key_put_position(char *out, position place);
uint32_t key_position_file(const char *encoded);
void key_set_position_file(char *encoded, uint32_t file);

/* The keys of a batch's rows. Starts as zeros. */
typedef struct {
    rf_text *keys;
    size_t count;
    buffer bytes;
    buffer list;
} key_list;

/* Encodes each row's `parts`, then its position if `first` is given. Text must be padded. */
void keys_encode(key_list *list, const rf_batch *batch, const key_part *parts, size_t part_count,
                 const position *first);

/* The same for up to BATCH_ROWS chosen rows of a column of numbers or text, in plain order. */
void keys_encode_rows(key_list *list, const rf_column *column, const uint32_t *rows, size_t count);

/* For keys made by hand: room for `count` of them, of `size` bytes in all. Each is written where
 * the last call's result points, and ended by keys_add. */
char *keys_start(key_list *list, size_t count, size_t size);

static inline char *keys_add(key_list *list, char *start, char *end)
{
    memset(end, 0, KEY_STEP);
    list->keys[list->count++] = (rf_text){start, (size_t)(end - start)};
    return start + key_room((size_t)(end - start));
}

/* Fails, naming the least budget that would do, if a key is too long for this one. */
void keys_require_budget(const key_list *list);

void keys_free(key_list *list);

/* The most bytes that a batch's column can take. */
size_t key_column_bound(const rf_column *column, size_t rows);

/* One cell. It writes up to KEY_STEP bytes past what it returns. */
char *key_put_part(char *out, const rf_column *column, size_t row, key_part part);

/* Decodes `count` cells into a reserved row of a builder, from column `first` on. */
const char *key_get_row(const char *in, batch_builder *into, size_t first, size_t count,
                        size_t row);

/* An int, a time or a real. */
const char *key_get_number(const char *in, rf_type type, rf_value *value);

/* Past one cell that is not missing, or past `count` cells in plain order. */
const char *key_skip_part(const char *in, rf_type type, key_part part);
const char *key_skip(const char *in, const rf_field *fields, size_t count);

/* At least 1. The bytes are reversed, since counting leading zeros is slow on some processors. */
static inline size_t significant_bytes(uint64_t number)
{
    return sizeof number - (size_t)__builtin_ctzll(__builtin_bswap64(number | 1)) / 8;
}

/* A real's bits as an unsigned number of the same order, and back. */
static inline uint64_t real_to_ordered(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

static inline double real_from_ordered(uint64_t ordered)
{
    const uint64_t bits = ordered ^ ((uint64_t)((int64_t)~ordered >> 63) | (uint64_t)1 << 63);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
