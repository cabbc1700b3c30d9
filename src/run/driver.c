#include "run/driver.h"

#include "comm/comm.h"
#include "reduce/table_plan.h"
#include "run/checkpoint/journal.h"
#include "run/data.h"
#include "run/inputs.h"

/* A job with no driver of its own is one stage over the command line's inputs. */
static void drive_one_stage(rf_task *task)
{
    const rf_job *const job = task->job;
    const rf_table only[] = {{.key = job->key, .values = job->values, .reduce = job->reduce}, {}};
    if (job->tables != nullptr &&
        (job->key != nullptr || job->values != nullptr || job->reduce != nullptr))
        rf_fail(task, "the job has .tables, so its .key, .values and .reduce go in one of those");
    const rf_table *const tables = job->tables != nullptr ? job->tables : only;
    size_t count = 0;
    while (is_table(&tables[count]))
        count++;

    rf_data **const results = (rf_data **)rf_alloc(task, count * sizeof(rf_data *));
    const rf_stage stage = {.input = rf_open(task, &(rf_source){.record = job->record}),
                            .reads = job->reads,
                            .map = job->map,
                            .end = job->end,
                            .tables = tables};
    rf_run(task, &stage, results);
    for (size_t i = 0; i < count; i++)
        rf_publish(task, tables[i].name != nullptr ? tables[i].name : "result", results[i]);
}

static void drive(void *argument)
{
    rf_task *const task = argument;
    if (task->job->drive != nullptr)
        task->job->drive(task);
    else
        drive_one_stage(task);
    task_agree(task);
    inputs_check_types(task);
    if (task->driver.bad_rows != nullptr)
        rf_publish(task, "bad_rows", task->driver.bad_rows);
    if (!task->driver.used_inputs && task->config->input_count > 0)
        rf_fail_usage(task, "job %s takes no inputs on the command line, but was given '%s'",
                      task->config->plugin->name, task->config->inputs[0]);
}

void driver_state_free(driver_state *driver)
{
    for (size_t i = 0; i < driver->table_count; i++)
        data_destroy(driver->tables[i]);
    free((void *)driver->tables);
    free(driver->published);
    counters_free(&driver->stage_totals);
    counters_free(&driver->own);
    buffer_free(&driver->notes);
    *driver = (driver_state){};
}

bool driver_run(rf_task *task)
{
    for (;;) {
        const bool returned = task_guard(task, IN_DRIVER, drive, task);
        if (returned || task->driver.exit == LEFT_ALONE)
            return comm_agree();
        if (task->driver.exit != LEFT_TO_RESTART)
            return task->driver.exit == LEFT_AFTER_CHECK;
        journal_drop_waiting(task->journal);
        driver_state_free(&task->driver);
    }
}
