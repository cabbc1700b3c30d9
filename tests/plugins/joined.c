/* Joins the input, "k int, a int", to a file of "k int, b text". */
#include <rankfold.h>

static rf_data *load(rf_task *task, const char *path, const char *columns)
{
    rf_data *rows = nullptr;
    rf_run(task,
           &(rf_stage){.input = rf_open(task, &(rf_source){.path = path}),
                       .reads = columns,
                       .tables = RF_TABLES({.values = columns})},
           &rows);
    return rows;
}

static void drive(rf_task *task)
{
    rf_data *const left = load(task, nullptr, "k int, a int");
    const rf_join join = {load(task, rf_option_text(task, "right"), "k int, b text"), 1,
                          rf_option_flag(task, "left")};
    rf_data *rows = nullptr;
    rf_run(task,
           &(rf_stage){.data = left,
                       .join = &join,
                       .tables = RF_TABLES({.values = "k int, a int, k2 int, b text"})},
           &rows);
    rf_publish(
        task, "result",
        rf_select(task, rows, (const size_t[]){0, 1, 3}, (const char *const[]){"k", "a", "b"}, 3));
}

RF_JOB(.summary = "A join", .drive = drive,
       .options = RF_OPTIONS({.name = "right", .type = RF_OPTION_FILE},
                             {.name = "left", .type = RF_OPTION_FLAG}));
