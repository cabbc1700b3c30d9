#include "reduce/backlog.h"

#include "base/cpu.h"
#include "reduce/tallies.h"

#define ENOUGH_ROWS ((size_t)256)
#define MOST_VALUES ((size_t)2048) /* that wait beside one key, in all of its operands */
#define MOST_BYTES (8 * MIB)       /* for all tables, since the budget does not count them */

typedef struct {
    buffer key;
    size_t state; /* its offset, since the table's entries may move */
    size_t rows;
    int64_t *values; /* `capacity` for each operand */
} waiting_key;

struct backlog {
    const aggregate_plan *plan;
    const key_table *records;
    part_writer *parts;
    size_t *operands; /* that the tallies read */
    size_t operand_count;
    size_t *places; /* of each operand of the plan, among those */
    size_t capacity;
    waiting_key keys[MOST_GROUPS];
    size_t key_count;
    uint8_t key_at[GROUPED_STATES]; /* from 1, by a state's offset */
};

/* Large, and in use only during a call, so all tables share them. */
static folds folding;
static int64_t large_group[2][BATCH_ROWS];

static size_t all_bytes;

static size_t bytes_a_key(const backlog *waiting)
{
    return waiting->operand_count * waiting->capacity * sizeof(int64_t);
}

static void use_operand(backlog *waiting, size_t operand)
{
    if (waiting->places[operand] != SIZE_MAX)
        return;
    waiting->places[operand] = waiting->operand_count;
    *ARRAY_PUSH(waiting->operands, waiting->operand_count) = operand;
}

backlog *backlog_create(const aggregate_plan *plan, const key_table *records, part_writer *parts)
{
    backlog *const waiting = xcalloc(1, sizeof *waiting);
    const size_t places_size = (plan->column_count + plan->paired_count) * sizeof(size_t);
    waiting->plan = plan;
    waiting->records = records;
    waiting->parts = parts;
    waiting->places = memset(xmalloc(places_size), UINT8_MAX, places_size);
    for (const tally *kept = plan->tallies; kept < plan->tallies + plan->tally_count; kept++)
        if (tally_can_group(kept)) {
            use_operand(waiting, kept->a);
            use_operand(waiting, kept->b);
        }
    waiting->capacity =
        MIN(ENOUGH_ROWS, MOST_VALUES / MAX(waiting->operand_count, 1)) / FOLD_LANES * FOLD_LANES;
    folding.wide = cpu_chosen() >= CPU_AVX2;
    return waiting;
}

static void forget_keys(backlog *waiting)
{
    for (waiting_key *held = waiting->keys; waiting->key_count > 0; held++, waiting->key_count--) {
        waiting->key_at[held->state / sizeof(uint64_t)] = 0;
        buffer_free(&held->key);
        free(held->values);
        all_bytes -= bytes_a_key(waiting);
    }
}

void backlog_destroy(backlog *waiting)
{
    if (waiting == NULL)
        return;
    forget_keys(waiting);
    free(waiting->operands);
    free(waiting->places);
    free(waiting);
}

static void fill_lanes(int64_t *values, size_t rows, rf_type type)
{
    const rf_value missing = missing_value(type);
    for (size_t row = rows; row % FOLD_LANES != 0; row++)
        values[row] = missing.integer;
}

static void tally_values(const backlog *waiting, uint32_t number, rf_text key, void *state,
                         int64_t *a, int64_t *b, size_t rows)
{
    const tally *const kept = &waiting->plan->tallies[number];
    fill_lanes(a, rows, kept->type);
    if (b != a)
        fill_lanes(b, rows, kept->type);
    const size_t filled = (rows + FOLD_LANES - 1) / FOLD_LANES * FOLD_LANES;
    tally_grouped(&(tally_rows){kept, number, waiting->parts, filled, &key, &state}, a, b,
                  &folding);
}

static int64_t *values_of(const backlog *waiting, const waiting_key *held, size_t operand)
{
    return held->values + waiting->places[operand] * waiting->capacity;
}

static void settle_key(const backlog *waiting, waiting_key *held)
{
    const aggregate_plan *const plan = waiting->plan;
    for (uint32_t i = 0; held->rows > 0 && i < plan->tally_count; i++)
        if (tally_can_group(&plan->tallies[i]))
            tally_values(waiting, i, (rf_text){held->key.data, held->key.size},
                         waiting->records->entries.data + held->state,
                         values_of(waiting, held, plan->tallies[i].a),
                         values_of(waiting, held, plan->tallies[i].b), held->rows);
    held->rows = 0;
}

static void tally_at_once(const backlog *waiting, row_group group, const rf_column *operands,
                          rf_text key, void *state)
{
    int64_t *const a = large_group[0];
    size_t gathered = SIZE_MAX;
    for (uint32_t i = 0; i < waiting->plan->tally_count; i++) {
        const tally *const kept = &waiting->plan->tallies[i];
        if (!tally_can_group(kept))
            continue;
        if (kept->a != gathered)
            gather_group(group, &operands[gathered = kept->a], a);
        int64_t *const b = kept->b == kept->a ? a : large_group[1];
        if (b != a)
            gather_group(group, &operands[kept->b], b);
        tally_values(waiting, i, key, state, a, b, group.count);
    }
}

/* NULL if there is no room for it. */
static waiting_key *find_key(backlog *waiting, rf_text key, const char *state)
{
    const size_t offset = (size_t)(state - waiting->records->entries.data);
    uint8_t *const number = &waiting->key_at[offset / sizeof(uint64_t)];
    if (*number == 0) {
        if (all_bytes + bytes_a_key(waiting) > MOST_BYTES)
            return NULL;
        all_bytes += bytes_a_key(waiting);
        waiting_key *const held = &waiting->keys[waiting->key_count++];
        *number = (uint8_t)waiting->key_count;
        *held = (waiting_key){.state = offset, .values = xmalloc(bytes_a_key(waiting))};
        buffer_put(&held->key, key.data, key.size);
    }
    return &waiting->keys[*number - 1];
}

void backlog_add(backlog *waiting, row_group group, const rf_column *operands, rf_text key,
                 void *state)
{
    waiting_key *const held =
        group.count <= waiting->capacity / 2 ? find_key(waiting, key, state) : NULL;
    if (held == NULL) {
        tally_at_once(waiting, group, operands, key, state);
        return;
    }
    if (held->rows + group.count > waiting->capacity)
        settle_key(waiting, held);
    for (size_t i = 0; i < waiting->operand_count; i++)
        gather_group(group, &operands[waiting->operands[i]],
                     held->values + i * waiting->capacity + held->rows);
    held->rows += group.count;
}

void backlog_settle(backlog *waiting)
{
    for (size_t i = 0; i < waiting->key_count; i++)
        settle_key(waiting, &waiting->keys[i]);
    forget_keys(waiting);
}
