#include "profile.h"

#include "../common/room.h"
#include "bitmaps.h"
#include "narrowest.h"
#include "sieve.h"

/* What a map task has found of one column. */
typedef struct {
    sieve seen;
    int64_t nulls;
    demands needs;
    rf_value least, greatest; /* of numbers and times; with no type until there is one */
    room array_cells;
} column_state;

typedef struct {
    size_t count;
    column_state *columns;
    rf_column *numbers;
    room indexes, values, bits; /* of the fresh values of one type */
} workspace;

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

static void widen_range(column_state *state, rf_type type, const void *values, size_t count)
{
    const int64_t *const ints = values;
    const double *const reals = values;
    rf_value least = state->least, greatest = state->greatest;
    if (count > 0 && least.type == 0)
        least = greatest = type == RF_REAL ? (rf_value){.type = type, .real = reals[0]}
                                           : (rf_value){.type = type, .integer = ints[0]};
    for (size_t i = 0; type == RF_REAL && i < count; i++) {
        least.real = reals[i] < least.real ? reals[i] : least.real;
        greatest.real = reals[i] > greatest.real ? reals[i] : greatest.real;
    }
    for (size_t i = 0; type == RF_INT && i < count; i++) {
        least.integer = ints[i] < least.integer ? ints[i] : least.integer;
        greatest.integer = ints[i] > greatest.integer ? ints[i] : greatest.integer;
    }
    if (least.type == RF_REAL) { /* whether -0 or 0 came first depends on the chunks */
        least.real += 0.0;
        greatest.real += 0.0;
    }
    state->least = least;
    state->greatest = greatest;
}

/* Emits the fresh values of all the columns that share a table, as one batch. */
static void emit_fresh(rf_task *task, workspace *work, const rf_batch *in, size_t table)
{
    static const rf_type types[] = {[INTS] = RF_INT, [REALS] = RF_REAL, [TEXTS] = RF_TEXT};
    const size_t value_size = table == TEXTS ? sizeof(rf_text) : sizeof(int64_t);
    const size_t most = in->rows * in->column_count;
    int64_t *const indexes = room_for(task, &work->indexes, most * sizeof *indexes);
    char *const values = room_for(task, &work->values, most * sizeof(rf_text));
    size_t count = 0;
    bool padded = true;
    for (size_t i = 0; i < in->column_count; i++) {
        column_state *const state = &work->columns[i];
        rf_column column = in->columns[i];
        if (range_table(column.type) != table)
            continue;
        const bool as_bytes = is_array(column.type);
        if (as_bytes) {
            demands_add(&state->needs, &column, in->rows);
            column = array_bytes(task, &state->array_cells, &column, in->rows);
        }
        padded &= column.padded;
        char *const next = values + count * value_size;
        const size_t added = sieve_sift(&state->seen, &column, in->rows, next, &state->nulls);
        if (!as_bytes)
            demands_add(&state->needs, &(rf_column){.type = column.type, .values = next}, added);
        if (table != TEXTS)
            widen_range(state, types[table], next, added);
        for (size_t row = 0; row < added; row++)
            indexes[count++] = (int64_t)i;
    }
    const rf_column fresh[] = {{.type = RF_INT, .values = indexes},
                               {.type = types[table], .values = values, .padded = padded}};
    const rf_batch batch = {count, 2, fresh};
    if (table == TEXTS)
        rf_emit_batch(task, TEXTS, &batch);
    else
        bitmaps_emit(task, DISTINCT_NUMBERS, &batch,
                     room_for(task, &work->bits, 3 * count * sizeof(int64_t)));
}

static void map(rf_task *task, const rf_batch *in)
{
    workspace *const work = rf_context(task);
    for (size_t table = INTS; table <= TEXTS; table++)
        emit_fresh(task, work, in, table);
    size_t number_count = 0;
    for (size_t i = 0; i < in->column_count; i++)
        if (is_number(in->columns[i].type))
            work->numbers[number_count++] = in->columns[i];
    rf_emit_batch(task, MEANS, &(rf_batch){in->rows, number_count, work->numbers});
}

static void end_task(rf_task *task)
{
    const workspace *const work = rf_context(task);
    for (size_t i = 0; i < work->count; i++) {
        column_state *const state = &work->columns[i];
        rf_emit_to(task, TALLIES, i, state->nulls, state->needs.has_fraction,
                   state->needs.needs_double, state->needs.longest);
        if (state->least.type != 0) {
            rf_emit_to(task, range_table(state->least.type), i, state->least);
            rf_emit_to(task, range_table(state->least.type), i, state->greatest);
        }
        *state = (column_state){.seen = state->seen, .array_cells = state->array_cells};
        sieve_forget(&state->seen);
    }
}

static rf_table means_table(rf_task *task, rf_schema columns)
{
    room reduce = {};
    size_t size = room_append(task, &reduce, 0, "count() as rows");
    for (size_t i = 0; i < columns.count; i++) {
        const rf_type type = columns.fields[i].type;
        if (is_number(type))
            size = room_append(
                task, &reduce, size,
                rf_format(task, ", mean(%s) as mean_%zu", type == RF_INT ? "int" : "real", i));
    }
    return (rf_table){.name = "means", .reduce = reduce.data};
}

void profile(rf_task *task, rf_input *input, rf_schema columns, rf_data *results[TABLE_COUNT])
{
    workspace work = {.count = columns.count,
                      .columns = rf_alloc(task, columns.count * sizeof *work.columns),
                      .numbers = rf_alloc(task, columns.count * sizeof *work.numbers)};
    for (size_t i = 0; i < columns.count; i++)
        work.columns[i].seen = sieve_create(task, columns.count);

    const char *const key = "column int";
    const char *const range = "min(x) as min, max(x) as max";
    const rf_table tables[TABLE_COUNT + 1] = {
        [INTS] = {.name = "ints", .key = key, .values = "x int", .reduce = range},
        [REALS] = {.name = "reals", .key = key, .values = "x real", .reduce = range},
        [TEXTS] = {.name = "texts",
                   .key = key,
                   .values = "x text",
                   .reduce = rf_format(task, "%s, distinct(x) as distinct", range)},
        [DISTINCT_NUMBERS] = bitmaps_table,
        [TALLIES] = {.name = "tallies",
                     .key = key,
                     .reduce = "sum(int) as nulls, max(int) as has_fraction,"
                               "max(int) as needs_double, max(int) as longest"},
        [MEANS] = means_table(task, columns)};
    rf_run(task,
           &(rf_stage){.name = "profile",
                       .input = input,
                       .reads = "*",
                       .map = map,
                       .end = end_task,
                       .context = &work,
                       .tables = tables},
           results);
    results[DISTINCT_NUMBERS] = bitmaps_count(task, results[DISTINCT_NUMBERS]);
}
