/* Statistics of one column, by any keys. A stage with no `map` reduces the columns as read. */
#include "common/schema.h"

#include <rankfold.h>

static const rf_field statistics[] = {{.name = "count"}, {.name = "sum"}, {.name = "mean"},
                                      {.name = "std"},   {.name = "min"}, {.name = "max"}};
enum { STATISTIC_COUNT = sizeof statistics / sizeof *statistics };

/* The keys under names that the result can hold: a key named `count` becomes `count_1`. */
static rf_schema name_keys(rf_task *task, rf_schema keys)
{
    rf_schema taken = {STATISTIC_COUNT, statistics};
    for (size_t i = 0; i < keys.count; i++) {
        rf_field key = keys.fields[i];
        key.name = unused_name(task, taken, key.name);
        taken = schema_append(task, taken, key);
    }
    return (rf_schema){keys.count, taken.fields + STATISTIC_COUNT};
}

static void drive(rf_task *task)
{
    const char *const by = quote_names(task, option_names(task, "by"));
    const char *const of = rf_quote(task, rf_option_text(task, "of"));
    const char *const reads = comma_join(task, by, rf_format(task, "%s number", of));

    rf_input *const input = rf_open(task, &(rf_source){});
    const rf_schema columns = rf_columns(task, input, reads);
    const rf_schema keys = name_keys(task, (rf_schema){columns.count - 1, columns.fields});
    const rf_field value = columns.fields[keys.count];

    const char *reduce = "";
    for (size_t i = 0; i < STATISTIC_COUNT; i++) {
        const char *const name = statistics[i].name;
        reduce = comma_join(
            task, reduce, rf_format(task, "%s(%s) as %s", name, rf_quote(task, value.name), name));
    }

    rf_data *result;
    rf_run(
        task,
        &(rf_stage){.name = "statistics",
                    .input = input,
                    .reads = reads,
                    .tables = RF_TABLES({.key = keys.count > 0 ? rf_declare(task, keys) : nullptr,
                                         .values = rf_declare(task, (rf_schema){1, &value}),
                                         .reduce = reduce})},
        &result);
    rf_publish(task, "result", result);
}

RF_JOB(.summary = "Count, sum, mean, standard deviation, minimum and maximum of a column",
       .revision = "rankfold stats 1",
       .options = RF_OPTIONS(
           {.name = "of", .argument = "COL", .help = "the column of numbers", .required = true},
           {.name = "by", .argument = "COL,...", .help = "give a row for each of these keys"}),
       .drive = drive);
