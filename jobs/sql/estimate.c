/* How many rows there will be, from samples of the input. */
#include "evaluate.h"
#include "plan.h"
#include "sources.h"

#define UNKNOWN_SELECTIVITY (1.0 / 3)
#define BROADCAST_SHARE 0.125 /* of the memory budget */

constexpr int TEXT_BYTES = 40;
constexpr int INDEX_BYTES = 32;
constexpr int BISECTIONS = 50;

/* An expression over a sample of the files that it reads. */
typedef struct {
    expr *value;
    expr_list variables;
    const rf_batch *rows;
    double all_rows;
    double count; /* what was counted in it */
} sample;

static const rf_batch *sample_files(context *sql, const source *files, expr_list variables,
                                    double *all_rows)
{
    uint64_t rows = 0;
    const rf_batch *const sampled =
        rf_sample(sql->task, files->input, read_items(sql, variables), &rows);
    *all_rows = (double)rows;
    return sampled;
}

static frame *open_sample(context *sql, const sample *taken)
{
    frame *const rows = open_frame(sql, 0, taken->rows->rows);
    for (size_t i = 0; i < taken->variables.count; i++)
        bind_column(rows, taken->variables.items[i], taken->rows, i);
    return rows;
}

static void count_passing(context *sql, void *state)
{
    sample *const taken = state;
    taken->count = (double)filter_rows(open_sample(sql, taken), taken->value)->rows;
}

static void count_distinct(context *sql, void *state)
{
    sample *const taken = state;
    const rf_batch values = evaluate_batch(open_sample(sql, taken), EXPRS(taken->value));
    uint32_t *const first = SCRATCH(sql, uint32_t, values.rows);
    rf_lookup_find(rf_lookup_create(sql->task, &values, 1), &values, first);
    for (size_t row = 0; row < values.rows; row++)
        taken->count += first[row] == row;
}

/* False if the value is not one of a single leaf's files, or fails on the sample. */
static bool count_in_sample(context *sql, sample *taken, void (*count)(context *, void *))
{
    collect_variables(sql, EXPRS(taken->value), &taken->variables);
    const expr_list variables = taken->variables;
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i]->source == nullptr ||
            variables.items[i]->leaf != variables.items[0]->leaf)
            return false;
    if (variables.count == 0)
        return false;
    taken->rows = sample_files(sql, variables.items[0]->source, variables, &taken->all_rows);
    return taken->rows->rows > 0 && try_evaluation(sql, count, taken);
}

double distinct_values(plan *all, expr *value, double fallback)
{
    sample taken = {.value = value};
    if (!count_in_sample(all->sql, &taken, count_distinct))
        return value->kind == EXPR_CONSTANT ? 1 : fallback;
    /* n rows drawn from D equally likely values show about D (1 - exp(-n / D)) of them. */
    const double drawn = (double)taken.rows->rows;
    double low = fmax(1, taken.count);
    double high = drawn < taken.all_rows ? taken.all_rows : low;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        *(-middle * expm1(-drawn / middle) < taken.count ? &low : &high) = middle;
    }
    return low;
}

double step_growth(plan *all, const step *taken)
{
    if (taken->keys.count > 0)
        return taken->growth;
    sample tested = {.value = taken->condition};
    if (!count_in_sample(all->sql, &tested, count_passing))
        return UNKNOWN_SELECTIVITY;
    return fmax(tested.count, 0.5) / (double)tested.rows->rows;
}

double source_rows(plan *all, const flow *rows)
{
    if (rows->files == nullptr)
        return table_rows(all, rows->data) * (rows->shuffled.right ? rows->shuffled.growth : 1);
    source *const files = rows->files->source;
    if (files->expected_rows == 0)
        sample_files(all->sql, files, (expr_list){}, &files->expected_rows);
    return files->expected_rows;
}

double flow_rows(plan *all, const flow *rows)
{
    double count = source_rows(all, rows);
    for (size_t i = 0; i < rows->steps.count; i++)
        count *= step_growth(all, &rows->steps.items[i]);
    return count;
}

static double estimate_table(plan *all, const table *target)
{
    if (target->kind == TABLE_ONE_ROW || target->kind == TABLE_CONCATENATION) {
        double total = target->kind == TABLE_ONE_ROW;
        for (size_t i = 0; i < target->parts.count; i++)
            total += table_rows(all, target->parts.items[i]);
        return total;
    }
    const double rows = flow_rows(all, &target->rows);
    if (target->kind == TABLE_ROWS)
        return target->limit > 0 ? fmin(rows, (double)target->limit) : rows;
    double groups = 1;
    for (size_t i = 0; i < target->values.count; i++)
        groups = fmin(rows, groups * distinct_values(all, target->values.items[i], sqrt(rows)));
    return groups;
}

double table_rows(plan *all, table *target)
{
    if (target->expected_rows == 0)
        target->expected_rows = estimate_table(all, target);
    return target->expected_rows;
}

static double side_rows(plan *all, table *side)
{
    return side->data != nullptr ? (double)rf_data_rows(all->sql->task, side->data)
                                 : table_rows(all, side);
}

double broadcast_budget(plan *all)
{
    return BROADCAST_SHARE * (double)rf_memory(all->sql->task);
}

double broadcast_size(plan *all, table *side)
{
    const double rows = side_rows(all, side);
    if (side->data != nullptr)
        return (double)rf_data_bytes(all->sql->task, side->data) + rows * INDEX_BYTES;
    size_t row_bytes = INDEX_BYTES;
    for (size_t i = 0; i < side->columns.count; i++)
        row_bytes += side->columns.items[i]->type.kind == TYPE_TEXT ? TEXT_BYTES : sizeof(int64_t);
    return rows * (double)row_bytes;
}

bool can_broadcast(plan *all, table *side, double bytes_taken)
{
    return side_rows(all, side) <= all->broadcast_rows &&
           bytes_taken + broadcast_size(all, side) <= broadcast_budget(all);
}
