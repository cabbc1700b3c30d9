#include "reduce/lookup.h"

#include "base/error.h"
#include "reduce/int_index.h"
#include "store/share.h"

struct rf_lookup {
    int_index ints;  /* if the key is one int or time */
    key_table table; /* otherwise. A state is the key's first row, plus one */
    uint32_t *chain;
    size_t key_count;
    key_part *parts;
    rf_column *slice;
    batch_builder padded;
    key_list keys;
    void *states[BATCH_ROWS];
    uint32_t next[BATCH_ROWS]; /* a batch's part of the chain */
};

static bool has_missing_part(const rf_batch *keys, size_t row)
{
    for (size_t i = 0; i < keys->column_count; i++)
        if (!is_present(keys->columns[i].values, keys->columns[i].type, row))
            return true;
    return false;
}

/* Encodes up to BATCH_ROWS keys, and returns them as a batch. */
static rf_batch encode_keys(rf_lookup *lookup, const rf_batch *rows, size_t first)
{
    const rf_batch keys = {rows->rows, lookup->key_count, rows->columns};
    const rf_batch slice =
        batch_slice(&keys, first, MIN(BATCH_ROWS, rows->rows - first), lookup->slice);
    keys_encode(&lookup->keys, builder_padded(&lookup->padded, &slice), lookup->parts,
                lookup->key_count, nullptr);
    return slice;
}

/* As int_index_push, for any key. */
static void push_encoded(rf_lookup *lookup, const rf_batch *rows, size_t first, uint32_t *displaced)
{
    const rf_batch keys = encode_keys(lookup, rows, first);
    key_table_find(&lookup->table, &lookup->keys, lookup->states);
    for (size_t i = keys.rows; i-- > 0;) {
        uint64_t *const state = lookup->states[i];
        displaced[i] = (uint32_t)(*state - 1);
        if (!has_missing_part(&keys, i))
            *state = first + i + 1;
    }
}

/* As int_index_find, for any key. */
static void find_encoded(rf_lookup *lookup, const rf_batch *keys, size_t first, uint32_t *rows)
{
    const size_t count = encode_keys(lookup, keys, first).rows;
    key_table_peek(&lookup->table, &lookup->keys, lookup->states);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *const state = lookup->states[i];
        rows[i] = state != nullptr ? (uint32_t)(*state - 1) : RF_NO_ROW;
    }
}

/* There is no chain until some key repeats. */
static void link_rows(rf_lookup *lookup, const uint32_t *next, size_t first, size_t count,
                      size_t row_count)
{
    uint32_t common_bits = RF_NO_ROW;
    for (size_t i = 0; i < count; i++)
        common_bits &= next[i];
    if (common_bits == RF_NO_ROW)
        return;
    if (lookup->chain == nullptr)
        lookup->chain =
            memset(xmalloc(row_count * sizeof *next), UINT8_MAX, row_count * sizeof *next);
    memcpy(lookup->chain + first, next, count * sizeof *next);
}

static void index_rows(rf_lookup *lookup, const rf_batch *rows)
{
    if (is_one_int(rows, lookup->key_count))
        int_index_init(&lookup->ints, rows->columns[0].values, rows->rows);
    else
        key_table_expect(&lookup->table, rows->rows);

    /* From the last row back, so that each chain comes out in row order. */
    for (size_t batches = (rows->rows + BATCH_ROWS - 1) / BATCH_ROWS; batches-- > 0;) {
        const size_t first = batches * BATCH_ROWS, count = MIN(BATCH_ROWS, rows->rows - first);
        uint32_t *const next = lookup->next;
        if (lookup->ints.slot_count > 0)
            int_index_push(&lookup->ints, rows->columns[0].values, first, count, next);
        else
            push_encoded(lookup, rows, first, next);
        link_rows(lookup, next, first, count, rows->rows);
    }
}

rf_lookup *lookup_create(const rf_batch *rows, size_t key_count)
{
    rf_lookup *const lookup = xcalloc(1, sizeof *lookup);
    rf_field *const fields = xcalloc(key_count, sizeof *fields);
    lookup->table.state_size = sizeof(uint64_t);
    lookup->key_count = key_count;
    lookup->parts = xcalloc(key_count, sizeof(key_part));
    lookup->slice = xcalloc(key_count, sizeof(rf_column));
    for (size_t i = 0; i < key_count; i++) {
        lookup->parts[i].column = i;
        fields[i].type = rows->columns[i].type;
    }
    builder_init(&lookup->padded, (rf_schema){key_count, fields});
    free(fields);
    index_rows(lookup, rows);
    return lookup;
}

void lookup_destroy(rf_lookup *lookup)
{
    if (lookup == nullptr)
        return;
    int_index_free(&lookup->ints);
    key_table_free(&lookup->table);
    builder_free(&lookup->padded);
    keys_free(&lookup->keys);
    free(lookup->chain);
    free(lookup->parts);
    free(lookup->slice);
    free(lookup);
}

bool lookup_find(rf_lookup *lookup, const rf_batch *keys, uint32_t *rows)
{
    for (size_t i = 0; i < lookup->key_count; i++)
        if (i == keys->column_count || keys->columns[i].type != lookup->padded.columns[i].type)
            return fail("key column %zu of a lookup or join must be %s", i,
                        type_name(lookup->padded.columns[i].type));
    for (size_t first = 0; first < keys->rows; first += BATCH_ROWS) {
        if (lookup->ints.slot_count > 0)
            int_index_find(&lookup->ints, (const int64_t *)keys->columns[0].values + first,
                           MIN(BATCH_ROWS, keys->rows - first), rows + first);
        else
            find_encoded(lookup, keys, first, rows + first);
    }
    return true;
}

const uint32_t *rf_lookup_chain(const rf_lookup *lookup)
{
    return lookup->chain;
}
