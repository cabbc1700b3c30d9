#include "cli/report/record.h"

#include "base/error.h"
#include "cli/saved_table.h"
#include "input/hdf5/file.h"
#include "output/terminal.h"

enum { MOST_HISTORY_ROWS = 1000000 };

const char *const PHASE_NAMES[PHASE_COUNT] = {"plan",     "map",    "wait", "sort",
                                              "exchange", "finish", "save", "write"};

static rf_value cell(const sheet *table, const char *column, size_t row)
{
    for (size_t i = 0; i < table->schema.count && row < table->held.rows; i++)
        if (strcmp(table->schema.fields[i].name, column) == 0)
            return column_value(&table->held.columns[i], row);
    return missing_value(RF_TEXT);
}

double sheet_number(const sheet *table, const char *column, size_t row)
{
    const rf_value value = cell(table, column, row);
    if (value.type == RF_INT && !rf_missing(value.integer))
        return (double)value.integer;
    return value.type == RF_REAL && isfinite(value.real) ? value.real : 0;
}

const char *sheet_text(const sheet *table, const char *column, size_t row, arena *pool)
{
    const rf_value value = cell(table, column, row);
    return value.type == RF_TEXT ? arena_string(pool, value.text.data, value.text.size) : "";
}

bool sheet_text_is(const sheet *table, const char *column, size_t row, const char *text)
{
    const rf_value value = cell(table, column, row);
    return value.type == RF_TEXT && !rf_missing(value.text) && value.text.size == strlen(text) &&
           memcmp(value.text.data, text, value.text.size) == 0;
}

double sheet_sum(const sheet *table, const char *column)
{
    double sum = 0;
    for (size_t row = 0; row < table->held.rows; row++)
        sum += sheet_number(table, column, row);
    return sum;
}

size_t sheet_greatest_row(const sheet *table, const char *column)
{
    size_t greatest = 0;
    for (size_t row = 1; row < table->held.rows; row++)
        if (sheet_number(table, column, row) > sheet_number(table, column, greatest))
            greatest = row;
    return greatest;
}

double sheet_greatest(const sheet *table, const char *column)
{
    return sheet_number(table, column, sheet_greatest_row(table, column));
}

run_phase phase_of_row(const saved_run *run, size_t row)
{
    run_phase phase = 0;
    while (phase < PHASE_COUNT && !sheet_text_is(&run->phases, "phase", row, PHASE_NAMES[phase]))
        phase++;
    return phase;
}

double run_counter(const saved_run *run, const char *name)
{
    for (size_t row = 0; row < run->counters.held.rows; row++)
        if (sheet_text_is(&run->counters, "name", row, name))
            return sheet_number(&run->counters, "value", row);
    return 0;
}

static rf_schema copy_schema(rf_schema schema, arena *pool)
{
    rf_field *const fields = arena_alloc(pool, schema.count * sizeof *fields);
    for (size_t i = 0; i < schema.count; i++) {
        fields[i] = schema.fields[i];
        fields[i].name = arena_printf(pool, "%s", fields[i].name);
    }
    return (rf_schema){schema.count, fields};
}

static void load_sheet(saved_run *run, sheet *to, const char *group, uint64_t limit)
{
    saved_table saved;
    if (saved_open(&saved, run->path, group)) {
        to->name = arena_printf(&run->pool, "%s", strrchr(group, '/') + 1);
        to->total_rows = saved.table.rows;
        to->schema = copy_schema(saved.table.schema, &run->pool);
        builder_init(&to->held, to->schema);
        copy_first_rows(&saved.table, MIN(to->total_rows, limit), &to->held);
    }
    saved_close(&saved);
}

static void load_results(saved_run *run)
{
    hdf5_table_list list = {};
    if (!hdf5_list_tables(run->path, &list))
        error_prefix("%s", run->path);
    for (const hdf5_table *table = list.tables; table < list.tables + list.count && !failed();
         table++) {
        sheet *const loaded = ARRAY_PUSH(run->results, run->result_count);
        load_sheet(run, loaded, table->path,
                   strcmp(table->path, "/history") == 0 ? MOST_HISTORY_ROWS : PREVIEW_ROWS);
        if (strcmp(table->path, "/result") == 0) {
            const sheet result = *loaded;
            memmove(run->results + 1, run->results, (run->result_count - 1) * sizeof(sheet));
            run->results[0] = result;
        }
    }
    hdf5_tables_free(&list);
}

static void load_record(saved_run *run, hid_t group)
{
    const struct {
        const char *group;
        sheet *to;
    } parts[] = {{"/run/inputs", &run->inputs}, {"/run/counters", &run->counters},
                 {"/run/stages", &run->stages}, {"/run/phases", &run->phases},
                 {"/run/ranks", &run->ranks},   {"/run/chunks", &run->chunks}};
    run->command = hdf5_text_attribute(group, "command", &run->pool);
    run->job = hdf5_text_attribute(group, "job", &run->pool);
    run->version = hdf5_text_attribute(group, "version", &run->pool);
    for (size_t i = 0; i < COUNT_OF(parts) && !failed(); i++)
        if (H5Lexists(group, parts[i].group, H5P_DEFAULT) > 0)
            load_sheet(run, parts[i].to, parts[i].group, UINT64_MAX);
}

static void add_up_phases(saved_run *run)
{
    double ended = 0;
    for (size_t row = 0; row < run->phases.held.rows; row++) {
        const double start = sheet_number(&run->phases, "start", row);
        const double seconds = sheet_number(&run->phases, "seconds", row);
        const run_phase phase = phase_of_row(run, row);
        run->began = row == 0 ? start : fmin(run->began, start);
        ended = fmax(ended, start + seconds);
        if (phase < PHASE_COUNT) {
            run->phase_seconds[phase] += seconds;
            run->busy_seconds += seconds;
        }
    }
    run->seconds = ended - run->began;
}

bool saved_run_load(saved_run *run, const char *path)
{
    *run = (saved_run){.path = path};
    hdf5_file file = {};
    if (!hdf5_open(&file, path))
        return error_prefix("%s", path);
    const hid_t group = H5Gopen2(file.id, "/run", H5P_DEFAULT);
    if (group >= 0) {
        load_record(run, group);
        H5Gclose(group);
    }
    hdf5_close(&file);
    if (run->command == nullptr || run->job == nullptr || run->version == nullptr)
        return fail("%s has no record of a run, which `rankfold run -o FILE.h5` writes; `rankfold "
                    "show` prints its tables",
                    path);
    add_up_phases(run);
    if (!failed())
        load_results(run);
    return !failed();
}

void saved_run_free(saved_run *run)
{
    sheet *const parts[] = {&run->inputs, &run->counters, &run->stages,
                            &run->phases, &run->ranks,    &run->chunks};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        builder_free(&parts[i]->held);
    for (size_t i = 0; i < run->result_count; i++)
        builder_free(&run->results[i].held);
    free(run->results);
    arena_free(&run->pool);
}
