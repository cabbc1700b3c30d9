#include "reduce/accumulate.h"

#include "base/cpu.h"
#include "reduce/grouping.h"
#include "reduce/tallies.h"

struct accumulator {
    const aggregate_plan *plan;
    const key_table *records;
    part_writer parts;
    rf_column *operands;
    buffer *paired_values;

    bool worth_grouping;
    buffer *gathered; /* each operand by group; empty until a tally of this batch needs it */
};

/* Large, and in use only during a call, so all tables share them. */
static grouping groups;
static folds folding;

static size_t operand_count(const aggregate_plan *plan)
{
    return plan->column_count + plan->paired_count;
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
    adder->gathered = xcalloc(operand_count(plan), sizeof(buffer));
    /* Counts and integer sums alone cost less than grouping their rows would. */
    for (const tally *kept = plan->tallies; kept < plan->tallies + plan->tally_count; kept++)
        adder->worth_grouping |=
            kept->kind == TALLY_PRODUCT || (kept->kind == TALLY_SUM && kept->type == RF_REAL);
    folding.wide = cpu_chosen() >= CPU_AVX2;
    return adder;
}

void accumulator_destroy(accumulator *adder)
{
    if (adder == NULL)
        return;
    for (size_t i = 0; i < adder->plan->paired_count; i++)
        buffer_free(&adder->paired_values[i]);
    for (size_t i = 0; i < operand_count(adder->plan); i++)
        buffer_free(&adder->gathered[i]);
    free(adder->paired_values);
    free(adder->gathered);
    free(adder->operands);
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

static const int64_t *gathered_operand(accumulator *adder, size_t operand)
{
    buffer *const values = &adder->gathered[operand];
    if (values->size == 0)
        gather_groups(&groups, &adder->operands[operand],
                      buffer_resize(values, GROUPED_ROWS * sizeof(int64_t)));
    return (const int64_t *)values->data;
}

static void tally_each_group(accumulator *adder, const tally_rows *all)
{
    const int64_t *const a = gathered_operand(adder, all->kept->a);
    const int64_t *const b = gathered_operand(adder, all->kept->b);
    for (const row_group *group = groups.groups; group < groups.groups + groups.count; group++) {
        const size_t row = group->rows[0];
        const tally_rows in = {all->kept,     all->number,     all->parts,
                               group->filled, all->keys + row, all->states + row};
        tally_grouped(&in, a + group->start, b + group->start, &folding);
    }
}

void accumulate(accumulator *adder, const rf_batch *batch, const rf_text *keys, void *const *states)
{
    const aggregate_plan *const plan = adder->plan;
    rf_column *const operands = adder->operands;
    for (size_t i = 0; i < operand_count(plan); i++) {
        const size_t pair = i - plan->column_count;
        adder->gathered[i].size = 0;
        operands[i] = i < plan->column_count ? batch->columns[i]
                                             : pair_up(&operands[plan->paired[pair].column],
                                                       &operands[plan->paired[pair].partner],
                                                       batch->rows, &adder->paired_values[pair]);
    }
    const bool grouped =
        adder->worth_grouping && group_rows(&groups, adder->records, states, batch->rows);
    for (uint32_t i = 0; i < plan->tally_count; i++) {
        const tally_rows in = {&plan->tallies[i], i, &adder->parts, batch->rows, keys, states};
        if (grouped && tally_can_group(in.kept))
            tally_each_group(adder, &in);
        else
            tally_scattered(&in, &operands[in.kept->a], &operands[in.kept->b]);
    }
    parts_flush(&adder->parts);
}
