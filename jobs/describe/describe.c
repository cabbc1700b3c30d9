/* Profiles every column in one pass, and joins what that found into a row a column. */
#include "narrowest.h"
#include "profile.h"

#include <rankfold.h>

enum { LEAST = 1, GREATEST };
enum { NULLS = 1, HAS_FRACTION, NEEDS_DOUBLE, LONGEST };

typedef struct {
    rf_schema columns;
    const rf_batch *tables[MEANS];
} findings;

typedef struct {
    int64_t distinct;
    rf_text min, max;
    const char *narrowest;
} value_range;

static rf_value value_at(const rf_batch *table, size_t column, size_t row, rf_type type)
{
    if (type == RF_REAL)
        return (rf_value){.type = type, .real = rf_reals(table, column)[row]};
    if (type == RF_INT || type == RF_TIME)
        return (rf_value){.type = type, .integer = rf_ints(table, column)[row]};
    return (rf_value){.type = RF_TEXT,
                      .text = type == RF_TEXT ? rf_texts(table, column)[row] : RF_MISSING_TEXT};
}

static rf_text as_text(rf_task *task, rf_value value)
{
    if (value.type == RF_TEXT)
        return value.text;
    char *const printed = rf_alloc(task, RF_PRINT_SIZE);
    return (rf_text){printed, rf_print(value, printed)};
}

/* Of the next column that has values. Only those have rows, so `next_row` keeps each
 * table's place. */
static value_range next_range(rf_task *task, const findings *found, size_t column, size_t *next_row)
{
    const rf_type type = found->columns.fields[column].type;
    const size_t row = next_row[range_table(type)]++;
    const rf_batch *const table = found->tables[range_table(type)];
    const rf_batch *const tallies = found->tables[TALLIES];
    const rf_value min = value_at(table, LEAST, row, type),
                   max = value_at(table, GREATEST, row, type);
    const demands needs = {rf_ints(tallies, HAS_FRACTION)[column],
                           rf_ints(tallies, NEEDS_DOUBLE)[column],
                           rf_ints(tallies, LONGEST)[column]};
    const int64_t distinct = range_table(type) == TEXTS ? rf_ints(table, GREATEST + 1)[row]
                                                        : rf_ints(found->tables[DISTINCT_NUMBERS],
                                                                  1)[next_row[DISTINCT_NUMBERS]++];
    return (value_range){distinct, as_text(task, min), as_text(task, max),
                         narrowest_type(task, type, needs, min, max)};
}

static const char *type_name(rf_task *task, rf_field field)
{
    field.name = "x";
    return strchr(rf_declare(task, (rf_schema){1, &field}), ' ') + 1;
}

static void emit_columns(rf_task *task, const rf_batch *means)
{
    const findings *const found = rf_context(task);
    const int64_t rows = rf_ints(means, 0)[0];
    size_t next_mean = 1, next_row[TABLE_COUNT] = {};
    for (size_t i = 0; i < found->columns.count; i++) {
        const rf_field field = found->columns.fields[i];
        const int64_t nulls = rows > 0 ? rf_ints(found->tables[TALLIES], NULLS)[i] : 0;
        const double mean =
            is_number(field.type) ? rf_reals(means, next_mean++)[0] : RF_MISSING_REAL;
        value_range range = {};
        if (nulls < rows)
            range = next_range(task, found, i, next_row);
        rf_emit(task, field.name, type_name(task, field), rows - nulls, nulls, range.distinct,
                range.min, range.max, mean, range.narrowest);
    }
}

static void drive(rf_task *task)
{
    static const char result_columns[] =
        "column text, type text, count int, nulls int, "
        "distinct int, min text, max text, mean real, narrowest text";
    rf_input *const input = rf_open(task, &(rf_source){});
    findings found = {.columns = rf_columns(task, input, "*")};

    rf_data *tables[TABLE_COUNT], *result;
    profile(task, input, found.columns, tables);
    for (size_t i = 0; i < MEANS; i++)
        found.tables[i] = rf_gather(task, tables[i]);
    rf_run(task,
           &(rf_stage){.name = "summarise",
                       .data = tables[MEANS],
                       .map = emit_columns,
                       .context = &found,
                       .tables = RF_TABLES({.values = result_columns})},
           &result);
    rf_publish(task, "result", result);
}

RF_JOB(.summary =
           "Profile each column: type, counts, range, mean and the narrowest type that holds it",
       .revision = "rankfold describe 1", .drive = drive);
