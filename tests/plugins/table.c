/* Sends the columns that it reads to a table declared on the command line. */
#include <rankfold.h>

static void drive(rf_task *task)
{
    const rf_table tables[] = {{.key = rf_option_text(task, "key"),
                                .values = rf_option_text(task, "values"),
                                .reduce = rf_option_text(task, "aggregates"),
                                .order = rf_option_text(task, "order"),
                                .limit = (uint64_t)rf_option_int(task, "limit")},
                               {}};
    const char *const key = tables->key ? tables->key : "";
    const char *const values = tables->values ? tables->values : "";
    rf_data *result = nullptr;
    rf_run(task,
           &(rf_stage){.input = rf_open(task, &(rf_source){}),
                       .reads = rf_format(task, "%s%s%s", key, *key && *values ? "," : "", values),
                       .tables = tables},
           &result);
    rf_publish(task, "result", result);
}

RF_JOB(.summary = "Any table", .drive = drive,
       .options = RF_OPTIONS({.name = "key"}, {.name = "values"}, {.name = "aggregates"},
                             {.name = "order"},
                             {.name = "limit", .type = RF_OPTION_INT, .fallback = "0"}));
