/* Profiles every column in one pass. The aggregates come as one wide row, which is then turned. */
#include "../common/room.h"
#include "../common/schema.h"
#include "narrowest.h"

#include <rankfold.h>

enum { AGGREGATES, DEMANDS, TABLE_COUNT };

static bool is_number(rf_type type)
{
    return type == RF_INT || type == RF_REAL;
}

static bool is_array(rf_type type)
{
    return type == RF_VECTOR || type == RF_SPARSE;
}

/* ---- The pass ---- */

/* Arrays are counted as the text of their bytes. `space` holds the cells and then any copies. */
static rf_column array_bytes(rf_task *task, room *space, const rf_column *column, size_t rows)
{
    const rf_sparse *const sparses = column->values;
    size_t size = rows * sizeof(rf_text);
    for (size_t row = 0; column->type == RF_SPARSE && row < rows; row++)
        size += sparses[row].size * (sizeof(uint32_t) + sizeof(double));
    rf_text *const cells = room_for(task, space, size);

    char *copy = (char *)(cells + rows);
    for (size_t row = 0; row < rows; row++) {
        if (column->type == RF_VECTOR) {
            const size_t bytes = column->width * sizeof(double);
            cells[row] = (rf_text){(const char *)column->values + row * bytes, bytes};
            continue;
        }
        cells[row].data = copy;
        if (sparses[row].size > 0) {
            copy = mempcpy(copy, sparses[row].indexes, sparses[row].size * sizeof(uint32_t));
            copy = mempcpy(copy, sparses[row].values, sparses[row].size * sizeof(double));
        }
        cells[row].size = (size_t)(copy - cells[row].data);
    }
    return (rf_column){.type = RF_TEXT, .values = cells};
}

typedef struct {
    rf_column *columns;
    room *spaces; /* one a column */
} workspace;

static void map(rf_task *task, const rf_batch *in)
{
    const workspace *const work = rf_context(task);
    for (size_t i = 0; i < in->column_count; i++) {
        const rf_column *const column = &in->columns[i];
        const demands needs = demands_of(column, in->rows);
        rf_emit_to(task, DEMANDS, i, needs.has_fraction, needs.needs_double, needs.longest);
        work->columns[i] = is_array(column->type)
                               ? array_bytes(task, &work->spaces[i], column, in->rows)
                               : *column;
    }
    rf_emit_batch(task, AGGREGATES, &(rf_batch){in->rows, in->column_count, work->columns});
}

/* Gives the row count, then of each column: count, distinct, min and max, mean, as its type allows.
 */
static rf_table aggregates_table(rf_task *task, rf_schema columns)
{
    rf_field *const values = rf_alloc(task, columns.count * sizeof *values);
    room reduce = {0};
    size_t size = room_append(task, &reduce, 0, "count() as rows");
    for (size_t i = 0; i < columns.count; i++) {
        static const char *const functions[] = {"count", "distinct", "min", "max", "mean"};
        const rf_type type = columns.fields[i].type;
        const char *const name = rf_format(task, "c%zu", i);
        values[i] = (rf_field){.name = name, .type = is_array(type) ? RF_TEXT : type};
        const size_t function_count = is_array(type) ? 2 : is_number(type) ? 5 : 4;
        for (size_t f = 0; f < function_count; f++)
            size = room_append(
                task, &reduce, size,
                rf_format(task, ", %s(%s) as %s_%zu", functions[f], name, functions[f], i));
    }
    return (rf_table){.name = "aggregates",
                      .values = rf_declare(task, (rf_schema){columns.count, values}),
                      .reduce = reduce.data};
}

static void profile(rf_task *task, rf_input *input, rf_schema columns, rf_data **results)
{
    workspace work = {rf_alloc(task, columns.count * sizeof *work.columns),
                      rf_alloc(task, columns.count * sizeof *work.spaces)};
    const rf_table tables[TABLE_COUNT + 1] = {
        [AGGREGATES] = aggregates_table(task, columns),
        [DEMANDS] = {.name = "demands",
                     .key = "column int",
                     .reduce = "max(int) as fraction, max(int) as wide, max(int) as longest"}};
    rf_run(task,
           &(rf_stage){.name = "profile",
                       .input = input,
                       .reads = "*",
                       .map = map,
                       .context = &work,
                       .tables = tables},
           results);
}

/* ---- The result ---- */

typedef struct {
    rf_schema columns;
    const rf_batch *needs; /* a row a column, unless the input has no rows */
} summary;

static rf_value take_value(const rf_batch *row, size_t *next)
{
    const size_t at = (*next)++;
    const rf_type type = row->columns[at].type;
    if (type == RF_TEXT)
        return (rf_value){.type = type, .text = rf_texts(row, at)[0]};
    if (type == RF_REAL)
        return (rf_value){.type = type, .real = rf_reals(row, at)[0]};
    return (rf_value){.type = type, .integer = rf_ints(row, at)[0]};
}

static rf_text as_text(rf_value value, char printed[RF_PRINT_SIZE])
{
    return value.type == RF_TEXT ? value.text : (rf_text){printed, rf_print(value, printed)};
}

static const char *type_name(rf_task *task, rf_field field)
{
    field.name = "x";
    return strchr(rf_declare(task, (rf_schema){1, &field}), ' ') + 1;
}

static void emit_columns(rf_task *task, const rf_batch *aggregates)
{
    const summary *const all = rf_context(task);
    const rf_value none = {.type = RF_TEXT, .text = RF_MISSING_TEXT};
    size_t next = 0;
    const int64_t rows = take_value(aggregates, &next).integer;
    for (size_t i = 0; i < all->columns.count; i++) {
        const rf_field field = all->columns.fields[i];
        const int64_t count = take_value(aggregates, &next).integer;
        const int64_t distinct = take_value(aggregates, &next).integer;
        rf_value min = is_array(field.type) ? none : take_value(aggregates, &next);
        rf_value max = is_array(field.type) ? none : take_value(aggregates, &next);
        const double mean =
            is_number(field.type) ? take_value(aggregates, &next).real : RF_MISSING_REAL;

        const char *narrowest = NULL;
        if (count > 0) {
            const demands needs = {rf_ints(all->needs, 1)[i], rf_ints(all->needs, 2)[i],
                                   rf_ints(all->needs, 3)[i]};
            narrowest = narrowest_type(task, field.type, needs, min, max);
        } else {
            min = max = none;
        }
        char printed[2][RF_PRINT_SIZE];
        rf_emit(task, field.name, type_name(task, field), count, rows - count, distinct,
                as_text(min, printed[0]), as_text(max, printed[1]), mean, narrowest);
    }
}

static void drive(rf_task *task)
{
    static const char result_columns[] =
        "column text, type text, count int, nulls int, "
        "distinct int, min text, max text, mean real, narrowest text";
    rf_input *const input = rf_open(task, &(rf_source){0});
    const rf_schema columns = rf_columns(task, input, "*");

    rf_data *found[TABLE_COUNT], *result;
    profile(task, input, columns, found);
    rf_run(task,
           &(rf_stage){.name = "summarise",
                       .data = found[AGGREGATES],
                       .map = emit_columns,
                       .context = &(summary){columns, rf_gather(task, found[DEMANDS])},
                       .tables = RF_TABLES({.values = result_columns})},
           &result);
    rf_publish(task, "result", result);
}

RF_JOB(.summary =
           "Profile each column: type, counts, range, mean and the narrowest type that holds it",
       .drive = drive);
