/* Copies rows from any format to any other: a job with no reduce, and a global sort. */
#include "common/schema.h"

#include <rankfold.h>
#include <strings.h>

typedef struct {
    const char *reads;
    rf_schema columns; /* those asked for, then any that are only sorted by */
    const char *order;
} selection;

/* The " asc" or " desc" that ends an item of --sort, unless it is part of a column's own name. */
static const char *direction_of(rf_schema all, const char *item)
{
    for (size_t i = 0; i < all.count; i++)
        if (strcasecmp(all.fields[i].name, item) == 0)
            return "";
    const char *const last = strrchr(item, ' ');
    if (last != nullptr && strcasecmp(last, " desc") == 0)
        return " desc";
    return last != nullptr && strcasecmp(last, " asc") == 0 ? " asc" : "";
}

static void add_sort_column(rf_task *task, rf_input *input, const char *item, selection *chosen)
{
    const char *const direction = direction_of(rf_columns(task, input, "*"), item);
    const char *const name = rf_format(task, "%.*s", (int)(strlen(item) - strlen(direction)), item);
    const rf_field field = rf_columns(task, input, rf_quote(task, name)).fields[0];
    const char *const quoted = rf_quote(task, field.name);
    if (schema_find(chosen->columns, field.name) == chosen->columns.count) {
        chosen->reads = comma_join(task, chosen->reads, quoted);
        chosen->columns = schema_append(task, chosen->columns, field);
    }
    chosen->order = comma_join(task, chosen->order, rf_format(task, "%s%s", quoted, direction));
}

static rf_data *first_columns(rf_task *task, rf_data *rows, rf_schema wanted)
{
    size_t *const indexes = rf_alloc(task, wanted.count * sizeof *indexes);
    const char **const names = rf_alloc(task, wanted.count * sizeof *names);
    for (size_t i = 0; i < wanted.count; i++) {
        indexes[i] = i;
        names[i] = wanted.fields[i].name;
    }
    return rf_select(task, rows, indexes, names, wanted.count);
}

static void emit_nothing(rf_task *, const rf_batch *)
{
}

static void drive(rf_task *task)
{
    const name_list names = option_names(task, "columns");
    const name_list sort = option_names(task, "sort");
    rf_input *const input = rf_open(task, &(rf_source){});

    selection chosen = {.reads = names.count > 0 ? quote_names(task, names) : "*", .order = ""};
    const rf_schema wanted = rf_columns(task, input, chosen.reads);
    for (size_t i = 0; i < wanted.count; i++)
        if (schema_find(wanted, wanted.fields[i].name) < i)
            rf_fail_usage(task, "--columns names '%s' twice", wanted.fields[i].name);
    chosen.columns = wanted;
    for (size_t i = 0; i < sort.count; i++)
        add_sort_column(task, input, sort.names[i], &chosen);
    if (chosen.columns.count == 0) /* the input has none, but a stage needs one */
        chosen.columns = schema_append(task, wanted, (rf_field){.name = "none", .type = RF_INT});

    rf_data *rows;
    rf_run(task,
           &(rf_stage){.name = sort.count > 0 ? "sort" : "convert",
                       .input = input,
                       .reads = chosen.reads,
                       .map = wanted.count == 0 ? emit_nothing : nullptr,
                       .tables = RF_TABLES({.values = rf_declare(task, chosen.columns),
                                            .order = sort.count > 0 ? chosen.order : nullptr})},
           &rows);
    if (chosen.columns.count > wanted.count)
        rows = first_columns(task, rows, wanted);
    rf_publish(task, "result", rows);
}

RF_JOB(.summary = "Copy rows to another format, in input order or sorted",
       .revision = "rankfold convert 1",
       .options = RF_OPTIONS(
           {.name = "columns", .argument = "COL,...", .help = "keep these columns, in this order"},
           {.name = "sort",
            .argument = "COL,...",
            .help = "sort by these columns; 'COL desc' puts the largest first"}),
       .drive = drive);
