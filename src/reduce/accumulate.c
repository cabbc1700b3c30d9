#include "reduce/accumulate.h"

#include "base/cpu.h"
#include "reduce/backlog.h"
#include "reduce/cell_groups.h"
#include "reduce/tallies.h"

struct accumulator {
    const aggregate_plan *plan;
    const key_table *records;
    part_writer parts;
    rf_column *operands;
    buffer *paired_values;
    key_list keys;    /* of the groups */
    backlog *waiting; /* nullptr if grouping would not pay */
};

/* Large, and in use only during a call, so all tables share it. */
static grouping groups;

static size_t operand_count(const aggregate_plan *plan)
{
    return plan->column_count + plan->paired_count;
}

/* Counts and integer sums alone cost less than grouping their rows would. */
static bool is_worth_grouping(const aggregate_plan *plan)
{
    for (const tally *kept = plan->tallies; kept < plan->tallies + plan->tally_count; kept++)
        if (kept->kind == TALLY_PRODUCT || (kept->kind == TALLY_SUM && kept->type == RF_REAL))
            return true;
    return false;
}

accumulator *accumulator_create(const aggregate_plan *plan, const key_table *records,
                                key_table *parts)
{
    accumulator *const adder = xcalloc(1, sizeof *adder);
    adder->plan = plan;
    adder->records = records;
    adder->parts.table = parts;
    parts->state_size = sizeof(int128);
    adder->operands = xcalloc(operand_count(plan), sizeof(rf_column));
    adder->paired_values = xcalloc(plan->paired_count, sizeof(buffer));
    groups.level = cpu_chosen();
    if (is_worth_grouping(plan))
        adder->waiting = backlog_create(plan, records, &adder->parts);
    return adder;
}

void accumulator_destroy(accumulator *adder)
{
    if (adder == nullptr)
        return;
    for (size_t i = 0; i < adder->plan->paired_count; i++)
        buffer_free(&adder->paired_values[i]);
    backlog_destroy(adder->waiting);
    free(adder->paired_values);
    free(adder->operands);
    keys_free(&adder->keys);
    keys_free(&adder->parts.keys);
    free(adder);
}

static rf_column pair_up(const rf_column *column, const rf_column *partner, size_t rows,
                         buffer *space)
{
    double *const values = buffer_resize(space, rows * sizeof *values);
    for (size_t row = 0; row < rows; row++) {
        if (!is_present(column->values, column->type, row) ||
            !is_present(partner->values, partner->type, row))
            values[row] = RF_MISSING_REAL;
        else if (column->type == RF_REAL)
            values[row] = ((const double *)column->values)[row];
        else
            values[row] = (double)((const int64_t *)column->values)[row];
    }
    return (rf_column){.type = RF_REAL, .values = values};
}

/* The rows that are in no group, for the tallies that the groups have had. */
static void tally_rest(accumulator *adder, row_group rest, row_entries entries)
{
    void *states[BATCH_ROWS];
    rf_text keys[BATCH_ROWS];
    int64_t a[BATCH_ROWS], b[BATCH_ROWS];
    for (size_t i = 0; i < rest.count; i++) {
        states[i] = entries.states[rest.rows[i]];
        keys[i] = key_of_row(entries, rest.rows[i]);
    }
    for (uint32_t i = 0; i < adder->plan->tally_count; i++) {
        const tally *const kept = &adder->plan->tallies[i];
        if (!tally_can_group(kept))
            continue;
        gather_group(rest, &adder->operands[kept->a], a);
        gather_group(rest, &adder->operands[kept->b], b);
        tally_scattered(&(tally_rows){kept, i, &adder->parts, rest.count, {states, keys}},
                        &(rf_column){.type = kept->type, .values = a},
                        &(rf_column){.type = kept->type, .values = b});
    }
}

/* If `grouped`, by `groups`. */
static void tally_batch(accumulator *adder, const rf_batch *batch, row_entries entries,
                        bool grouped)
{
    const aggregate_plan *const plan = adder->plan;
    rf_column *const operands = adder->operands;
    for (size_t i = 0; i < operand_count(plan); i++) {
        const size_t pair = i - plan->column_count;
        operands[i] = i < plan->column_count ? batch->columns[i]
                                             : pair_up(&operands[plan->paired[pair].column],
                                                       &operands[plan->paired[pair].partner],
                                                       batch->rows, &adder->paired_values[pair]);
    }
    for (size_t i = 0; grouped && i < groups.count; i++) {
        const size_t row = first_row_of(groups.groups[i]);
        backlog_add(adder->waiting, groups.groups[i], operands, key_of_row(entries, row),
                    entries.states[row]);
    }
    if (grouped && groups.rest.count > 0)
        tally_rest(adder, groups.rest, entries);
    for (uint32_t i = 0; i < plan->tally_count; i++) {
        const tally_rows in = {&plan->tallies[i], i, &adder->parts, batch->rows, entries};
        if (!grouped || !tally_can_group(in.kept))
            tally_scattered(&in, &operands[in.kept->a], &operands[in.kept->b]);
    }
    parts_flush(&adder->parts);
}

void accumulate(accumulator *adder, const rf_batch *batch, row_entries entries)
{
    const bool grouped = adder->waiting != nullptr &&
                         group_rows(&groups, adder->records, entries.states, batch->rows);
    tally_batch(adder, batch, entries, grouped);
}

#ifdef TARGET_AVX512
static bool groups_every_tally(const aggregate_plan *plan)
{
    for (const tally *kept = plan->tallies; kept < plan->tallies + plan->tally_count; kept++)
        if (!tally_can_group(kept))
            return false;
    return true;
}

/* Sets the state of each group's first row, and of the others only if some tally goes by row. */
static void find_group_states(accumulator *adder, key_table *records, const rf_column *keys,
                              void **states)
{
    uint32_t firsts[MOST_CELL_GROUPS] = {};
    void *found[MOST_CELL_GROUPS];
    for (size_t i = 0; i < groups.count; i++)
        firsts[i] = (uint32_t)first_row_of(groups.groups[i]);
    keys_encode_rows(&adder->keys, keys, firsts, groups.count);
    key_table_find(records, &adder->keys, found);
    const bool firsts_suffice = groups_every_tally(adder->plan);
    for (size_t i = 0; i < groups.count; i++)
        if (firsts_suffice)
            states[firsts[i]] = found[i];
        else
            set_masked(groups.groups[i], found[i], states);
}

bool accumulate_few_keys(accumulator *adder, key_table *records, const rf_batch *batch)
{
    if (adder->waiting == nullptr || records->count > MOST_CELL_GROUPS ||
        !group_cells(&groups, batch->columns, batch->rows))
        return false;
    void *states[BATCH_ROWS];
    find_group_states(adder, records, batch->columns, states);
    tally_batch(adder, batch, (row_entries){states, nullptr}, true);
    return true;
}
#else
bool accumulate_few_keys(accumulator *, key_table *, const rf_batch *)
{
    return false;
}
#endif

void accumulator_settle(accumulator *adder)
{
    if (adder == nullptr || adder->waiting == nullptr)
        return;
    backlog_settle(adder->waiting);
    parts_flush(&adder->parts);
}
