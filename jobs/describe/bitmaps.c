#include "bitmaps.h"

/* Each value has one place on one of these scales, whatever else the column holds. */
enum { UNITS, HUNDREDTHS, TEN_THOUSANDTHS, RAW_BITS, SCALE_COUNT };
enum { BLOCK_BITS = 6 };

static int64_t place_of_real(double value, int64_t *scale)
{
    int64_t fine = fabs(value) < 1e11 ? (int64_t)(value * 1e4 + copysign(0.5, value)) : 0;
    if ((double)fine / 1e4 != value) {
        *scale = RAW_BITS;
        memcpy(&fine, &value, sizeof fine);
        return fine;
    }
    *scale = fine % 10000 == 0 ? UNITS : fine % 100 == 0 ? HUNDREDTHS : TEN_THOUSANDTHS;
    return *scale == UNITS ? fine / 10000 : *scale == HUNDREDTHS ? fine / 100 : fine;
}

void bitmaps_emit(rf_task *task, size_t table, const rf_batch *values, int64_t *space)
{
    const size_t rows = values->rows;
    const int64_t *const columns = rf_ints(values, 0);
    const rf_column numbers = values->columns[1];
    int64_t *const lines = space, *const blocks = space + rows, *const bits = space + 2 * rows;
    for (size_t row = 0; row < rows; row++) {
        int64_t scale = UNITS;
        const int64_t place = numbers.type == RF_REAL
                                  ? place_of_real(((const double *)numbers.values)[row], &scale)
                                  : ((const int64_t *)numbers.values)[row];
        lines[row] = columns[row] * SCALE_COUNT + scale;
        blocks[row] = place >> BLOCK_BITS;
        bits[row] = place & ((1 << BLOCK_BITS) - 1);
    }
    const rf_column emitted[] = {{.type = RF_INT, .values = lines},
                                 {.type = RF_INT, .values = blocks},
                                 {.type = RF_INT, .values = bits}};
    rf_emit_batch(task, table, &(rf_batch){rows, 3, emitted});
}

static void set_bit(void *state, const rf_batch *values, size_t row)
{
    *(uint64_t *)state |= UINT64_C(1) << ((const int64_t *)values->columns[0].values)[row];
}

static void unite(void *state, const void *other)
{
    *(uint64_t *)state |= *(const uint64_t *)other;
}

static void count_bits(rf_task *task, const void *state)
{
    rf_emit(task, __builtin_popcountll(*(const uint64_t *)state));
}

static const rf_combiner bitmap = {
    .state_size = sizeof(uint64_t), .add = set_bit, .merge = unite, .finish = count_bits};

const rf_table bitmaps_table = {.name = "bitmaps",
                                .key = "line int, block int",
                                .values = "bit int",
                                .combiner = &bitmap,
                                .yields = "count int"};

static void by_column(rf_task *task, const rf_batch *in)
{
    const int64_t *const lines = rf_ints(in, 0), *const counts = rf_ints(in, 2);
    int64_t total = 0;
    for (size_t row = 0; row < in->rows; row++) {
        total += counts[row];
        if (row + 1 == in->rows || lines[row + 1] != lines[row]) {
            rf_emit(task, lines[row] / SCALE_COUNT, total);
            total = 0;
        }
    }
}

rf_data *bitmaps_count(rf_task *task, rf_data *blocks)
{
    rf_data *counts;
    rf_run(
        task,
        &(rf_stage){.name = "count distinct",
                    .data = blocks,
                    .map = by_column,
                    .tables = RF_TABLES({.key = "column int", .reduce = "sum(int) as distinct"})},
        &counts);
    return counts;
}
