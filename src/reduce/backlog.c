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
    int64_t *values; /* `capacity` for each operand, and FOLD_LANES to fill */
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
static group_operand sides[2];
static int64_t large_group[2][BATCH_ROWS + FOLD_LANES];

static size_t all_bytes;

static size_t bytes_a_key(const backlog *waiting)
{
    return waiting->operand_count * (waiting->capacity + FOLD_LANES) * sizeof(int64_t);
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
    folding.level = cpu_chosen();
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
    if (waiting == nullptr)
        return;
    forget_keys(waiting);
    free(waiting->operands);
    free(waiting->places);
    free(waiting);
}

static int64_t *values_of(const backlog *waiting, const waiting_key *held, size_t operand)
{
    return held->values + waiting->places[operand] * (waiting->capacity + FOLD_LANES);
}

/* One key's rows: those that wait beside it, or else a group of a batch. */
typedef struct {
    const waiting_key *held;
    row_group group;
    const rf_column *operands;
} key_rows;

static size_t filled_count(size_t rows)
{
    return (rows + FOLD_LANES - 1) / FOLD_LANES * FOLD_LANES;
}

static void ready_operand(const backlog *waiting, const key_rows *from, size_t operand,
                          rf_type type, size_t side)
{
    int64_t *values = large_group[side];
    if (from->held != nullptr)
        values = values_of(waiting, from->held, operand);
    else
        gather_group(from->group, &from->operands[operand], values);
    const rf_value missing = missing_value(type);
    for (size_t i = 0; i < FOLD_LANES; i++) /* a count that varied would be mispredicted */
        values[from->group.count + i] = missing.integer;
    sides[side].values = values;
    if (type == RF_REAL)
        survey_reals(&folding, &sides[side].reals, (const double *)values,
                     filled_count(from->group.count));
}

static void tally_key(const backlog *waiting, const key_rows *from, rf_text key, void *state)
{
    const size_t rows = filled_count(from->group.count);
    size_t ready = SIZE_MAX;
    for (uint32_t i = 0; i < waiting->plan->tally_count; i++) {
        const tally *const kept = &waiting->plan->tallies[i];
        if (!tally_can_group(kept))
            continue;
        if (kept->a != ready)
            ready_operand(waiting, from, ready = kept->a, kept->type, 0);
        if (kept->b != kept->a)
            ready_operand(waiting, from, kept->b, kept->type, 1);
        tally_grouped(&(tally_rows){kept, i, waiting->parts, rows, {&state, &key}}, &sides[0],
                      &sides[kept->b != kept->a], &folding);
    }
}

static void settle_key(const backlog *waiting, waiting_key *held)
{
    if (held->rows > 0)
        tally_key(waiting, &(key_rows){.held = held, .group.count = held->rows},
                  (rf_text){held->key.data, held->key.size},
                  waiting->records->entries.data + held->state);
    held->rows = 0;
}

/* nullptr if there is no room for it. */
static waiting_key *find_key(backlog *waiting, rf_text key, const char *state)
{
    const key_table *const records = waiting->records;
    if (records->count > MOST_GROUPS || records->entries.size > GROUPED_TABLE_BYTES)
        return nullptr;
    const size_t offset = (size_t)(state - records->entries.data);
    uint8_t *const number = &waiting->key_at[offset / sizeof(uint64_t)];
    if (*number == 0) {
        if (all_bytes + bytes_a_key(waiting) > MOST_BYTES)
            return nullptr;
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
        group.count <= waiting->capacity / 2 ? find_key(waiting, key, state) : nullptr;
    if (held == nullptr) {
        tally_key(waiting, &(key_rows){nullptr, group, operands}, key, state);
        return;
    }
    if (held->rows + group.count > waiting->capacity)
        settle_key(waiting, held);
    for (size_t i = 0; i < waiting->operand_count; i++)
        gather_group(group, &operands[waiting->operands[i]],
                     values_of(waiting, held, waiting->operands[i]) + held->rows);
    held->rows += group.count;
}

void backlog_settle(backlog *waiting)
{
    for (size_t i = 0; i < waiting->key_count; i++)
        settle_key(waiting, &waiting->keys[i]);
    forget_keys(waiting);
}
