#include "reduce/partition.h"

#include "reduce/exchange.h"
#include "reduce/int_index.h"
#include "store/budget.h"

#define GATHERED_BYTES (2 * MIB)

/* Rows are gathered until each partition has enough of them to be worth a record. */
typedef struct {
    uint64_t partition_count;
    uint64_t first_row;
    key_part *parts;
    size_t key_count;
    key_list keys;
    batch_builder rows;
    buffer partitions; /* of each row */
    buffer values;
    rf_column *columns; /* of the ordered rows, then of a slice of them */
    uint32_t *ends;
} partitioner;

uint64_t partition_of(rf_text key)
{
    uint64_t number = 0;
    memcpy(&number, key.data, sizeof number);
    return __builtin_bswap64(number);
}

/* By the high bits, since the index of a partition goes by the low ones. */
static inline uint32_t partition_by(uint64_t hash, uint64_t count)
{
    return (uint32_t)((hash >> 32) * count >> 32);
}

static void assign_partitions(partitioner *work, const rf_batch *batch)
{
    const size_t rows = batch->rows;
    const uint64_t count = work->partition_count;
    uint32_t *const partitions = buffer_extend(&work->partitions, rows * sizeof *partitions);
    if (is_one_int(batch, work->key_count)) {
        const int64_t *const keys = batch->columns[0].values;
        for (size_t row = 0; row < rows; row++)
            partitions[row] = partition_by(int_hash(keys[row]), count);
        return;
    }
    keys_encode(&work->keys, batch, work->parts, work->key_count, nullptr);
    for (size_t row = 0; row < rows; row++)
        partitions[row] = partition_by(key_hash(work->keys.keys[row]), count);
}

/* Turns each row's partition into its place, once the rows are ordered by partition. */
static const uint32_t *place_rows(partitioner *work)
{
    uint32_t *const places = (uint32_t *)work->partitions.data;
    uint32_t *const ends = memset(work->ends, 0, (work->partition_count + 1) * sizeof *ends);
    const size_t rows = work->rows.rows;
    for (size_t row = 0; row < rows; row++)
        ends[places[row] + 1]++;
    for (size_t i = 0; i < work->partition_count; i++)
        ends[i + 1] += ends[i];
    for (size_t row = 0; row < rows; row++)
        places[row] = ends[places[row]]++;
    return places;
}

static inline void scatter_values(char *to, const char *from, size_t size, const uint32_t *places,
                                  size_t count)
{
    for (size_t row = 0; row < count; row++)
        memcpy(to + places[row] * size, from + row * size, size);
}

/* Scattering writes to one cache line a partition, where picking would miss the cache each row. */
static rf_batch order_by_partition(partitioner *work)
{
    const uint32_t *const places = place_rows(work);
    const rf_batch *const rows = builder_batch(&work->rows);
    char *space = buffer_resize(&work->values, rows->rows * work->rows.row_size);
    for (size_t i = 0; i < rows->column_count; i++) {
        const rf_column *const from = &rows->columns[i];
        const size_t size = value_size(from->type, from->width);
        if (size == sizeof(int64_t)) /* a constant size needs no call */
            scatter_values(space, from->values, sizeof(int64_t), places, rows->rows);
        else if (size == sizeof(rf_text))
            scatter_values(space, from->values, sizeof(rf_text), places, rows->rows);
        else
            scatter_values(space, from->values, size, places, rows->rows);
        work->columns[i] = (rf_column){from->type, from->width, space, from->padded};
        space += rows->rows * size;
    }
    return (rf_batch){rows->rows, rows->column_count, work->columns};
}

static void write_run(partitioner *work, run_set *into)
{
    const rf_batch rows = order_by_partition(work);
    run records = {};
    size_t start = 0;
    for (uint64_t partition = 0; partition < work->partition_count; partition++) {
        while (start < work->ends[partition]) {
            const size_t count = MIN(BATCH_ROWS, work->ends[partition] - start);
            const uint64_t key[] = {__builtin_bswap64(partition),
                                    __builtin_bswap64(work->first_row + start)};
            const rf_batch slice =
                batch_slice(&rows, start, count, work->columns + rows.column_count);
            packed_add(&records, (rf_text){(const char *)key, sizeof key}, &slice);
            start += count;
        }
    }
    run_set_add(into, &records);
    work->first_row += rows.rows;
    work->partitions.size = 0;
    builder_clear(&work->rows);
}

void partition_rows(const join_side *side, size_t key_count, uint64_t partition_count,
                    run_set *into)
{
    partitioner work = {.partition_count = partition_count,
                        .first_row = side->first_row,
                        .parts = xcalloc(key_count, sizeof(key_part)),
                        .key_count = key_count,
                        .columns = xcalloc(2 * side->schema.count, sizeof(rf_column)),
                        .ends = xcalloc(partition_count + 1, sizeof(uint32_t))};
    builder_init(&work.rows, side->schema);
    for (size_t i = 0; i < key_count; i++)
        work.parts[i].column = i;
    const size_t most_bytes =
        MIN(budget_for_tables() / 4, MAX(GATHERED_BYTES, partition_count * 4 * KIB));

    share_cursor cursor;
    share_open(&cursor, side->rows, side->schema, nullptr);
    for (const rf_batch *batch = nullptr; (batch = share_next(&cursor)) != nullptr;) {
        assign_partitions(&work, batch);
        builder_add_batch(&work.rows, batch);
        if (builder_bytes(&work.rows) >= MIN(most_bytes, 4 * GIB))
            write_run(&work, into);
    }
    write_run(&work, into);

    share_close(&cursor);
    keys_free(&work.keys);
    free(work.parts);
    builder_free(&work.rows);
    buffer_free(&work.partitions);
    buffer_free(&work.values);
    free(work.columns);
    free(work.ends);
}

static size_t partition_size(const void *, rf_text key)
{
    return MIN(key.size, sizeof(uint64_t));
}

void partitions_exchange(run_set *sets, size_t count)
{
    merge_rule *const rules = xcalloc(count, sizeof *rules);
    exchange_runs(&(exchange_sets){sets, rules, count, partition_size, nullptr}, REDUCE_SHUFFLE);
    free(rules);
}
