/* Arrival delays in US on-time records: three tables from one pass over the input. */
#include "common/schema.h"

#include <rankfold.h>

enum { ORIGIN, YEAR, DELAY };
enum { BY_ORIGIN, PER_YEAR, TOTALS, TABLE_COUNT };

static const rf_table tables[TABLE_COUNT + 1] = {
    [BY_ORIGIN] = {.name = "result",
                   .key = "Origin text",
                   .values = "delay real",
                   .reduce = "count() as flights, mean(delay) as mean, quantile(delay, 0.1) as p10,"
                             "median(delay) as p50, quantile(delay, 0.9) as p90"},
    [PER_YEAR] = {.name = "per_year",
                  .key = "Year int",
                  .values = "delay real",
                  .reduce = "count() as flights, mean(delay) as mean, max(delay) as max"},
    [TOTALS] = {.name = "totals",
                .values = "delay real",
                .reduce = "count() as flights, mean(delay) as mean, max(delay) as max"},
};

static void map(rf_task *task, const rf_batch *in)
{
    const rf_column by_origin[] = {in->columns[ORIGIN], in->columns[DELAY]};
    const rf_column per_year[] = {in->columns[YEAR], in->columns[DELAY]};
    rf_emit_batch(task, BY_ORIGIN, &(rf_batch){in->rows, 2, by_origin});
    rf_emit_batch(task, PER_YEAR, &(rf_batch){in->rows, 2, per_year});
    rf_emit_batch(task, TOTALS, &(rf_batch){in->rows, 1, &in->columns[DELAY]});
}

static void drive(rf_task *task)
{
    rf_input *const input = rf_open(task, &(rf_source){});
    const rf_schema columns = rf_columns(task, input, "*");
    const bool is_nycflights13 = schema_find(columns, "arr_delay") < columns.count;

    rf_data *results[TABLE_COUNT];
    rf_run(task,
           &(rf_stage){.name = "delays",
                       .input = input,
                       .reads = is_nycflights13 ? "origin text, year int, arr_delay real"
                                                : "Origin text, Year int, ArrDelay real",
                       .map = map,
                       .tables = tables},
           results);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        rf_publish(task, tables[i].name, results[i]);
}

RF_JOB(.summary = "Arrival delays by airport, by year and in all", .revision = "rankfold flights 1",
       .drive = drive);
