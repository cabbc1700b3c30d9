#include "totals.h"

/* Totals travel in blocks, so that millions of them are neither one huge row nor millions of keys.
 * A total crosses as two reals, each of which holds its half exactly. */
enum { BLOCK = 128, BLOCK_REALS = 2 * BLOCK };
#define BLOCK_COLUMN "halves vector[256]"
#define HALF ((int64_t)1 << 32)

grid grid_for(uint64_t terms)
{
    int bits = 50;
    while ((terms >> (62 - bits)) != 0)
        bits--;
    const double unit = ldexp(1, -bits);
    return (grid){.unit = unit, .coarse = 0x1.8p52 * unit, .fine = 0x1.8p52 * unit * unit};
}

double scale_for(double bound)
{
    int exponent = 0;
    frexp(bound, &exponent);
    return ldexp(1, exponent < -1000 ? 1000 : -exponent);
}

totals totals_create(rf_task *task, size_t count)
{
    const size_t padded = (count + BLOCK - 1) / BLOCK * BLOCK;
    return (totals){rf_alloc(task, padded * sizeof(int64_t)), padded};
}

void totals_clear(totals sums)
{
    memset(sums.slots, 0, sums.count * sizeof *sums.slots);
}

static rf_vector split_block(const int64_t *block, double halves[BLOCK_REALS])
{
    for (size_t at = 0; at < BLOCK; at++) {
        const int64_t high = block[at] / HALF;
        halves[2 * at] = (double)high;
        halves[2 * at + 1] = (double)(block[at] - high * HALF);
    }
    return (rf_vector){halves, BLOCK_REALS};
}

static void add_halves(int64_t *block, const double *halves)
{
    for (size_t at = 0; at < BLOCK; at++)
        block[at] += (int64_t)halves[2 * at] * HALF + (int64_t)halves[2 * at + 1];
}

static void add_block(void *state, const rf_batch *values, size_t row)
{
    add_halves(state, rf_reals(values, 0) + row * BLOCK_REALS);
}

static void merge_blocks(void *state, const void *other)
{
    for (size_t at = 0; at < BLOCK; at++)
        ((int64_t *)state)[at] += ((const int64_t *)other)[at];
}

static void finish_block(rf_task *task, const void *state)
{
    double halves[BLOCK_REALS];
    rf_emit(task, split_block(state, halves));
}

static const rf_combiner block_sum = {.state_size = BLOCK * sizeof(int64_t),
                                      .add = add_block,
                                      .merge = merge_blocks,
                                      .finish = finish_block};

typedef struct {
    totals sums;
    void (*add)(void *context, const rf_batch *rows);
    void *context;
} summing;

static void add_rows(rf_task *task, const rf_batch *in)
{
    const summing *const pass = rf_context(task);
    pass->add(pass->context, in);
}

static void emit_totals(rf_task *task)
{
    const summing *const pass = rf_context(task);
    static const int64_t zeros[BLOCK];
    double halves[BLOCK_REALS];
    for (size_t first = 0; first < pass->sums.count; first += BLOCK)
        if (memcmp(pass->sums.slots + first, zeros, sizeof zeros) != 0)
            rf_emit(task, first, split_block(pass->sums.slots + first, halves));
    totals_clear(pass->sums);
}

void totals_run(rf_task *task, const char *stage, rf_data *data, totals sums,
                void (*add)(void *context, const rf_batch *rows), void *context)
{
    totals_clear(sums);
    rf_data *result;
    rf_run(task,
           &(rf_stage){.name = stage,
                       .data = data,
                       .map = add_rows,
                       .end = emit_totals,
                       .context = &(summing){sums, add, context},
                       .tables = RF_TABLES({.key = "first int",
                                            .values = BLOCK_COLUMN,
                                            .combiner = &block_sum,
                                            .yields = BLOCK_COLUMN})},
           &result);
    const rf_batch *const blocks = rf_gather(task, result);
    for (size_t row = 0; row < blocks->rows; row++)
        add_halves(sums.slots + rf_ints(blocks, 0)[row], rf_reals(blocks, 1) + row * BLOCK_REALS);
    rf_release(task, result);
}
