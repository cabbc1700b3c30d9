/*
 * The sql job: a script is parsed (syntax.h), its names are resolved (relation.h), it is planned as
 * tables (plan.h), and those are computed by the framework's stages (pipeline.h).
 */
#include "plan.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_SCRIPT_BYTES = 4 << 20 };

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static const char *read_script(rf_task *task, const char *path)
{
    char *const text = rf_alloc(task, MAX_SCRIPT_BYTES + 1);
    FILE *const file = fopen(path, "r");
    const size_t size = file != nullptr ? fread(text, 1, MAX_SCRIPT_BYTES + 1, file) : 0;
    const int error = file == nullptr || ferror(file) ? errno : 0;
    if (file != nullptr)
        fclose(file);
    if (error != 0)
        rf_fail(task, "cannot read %s: %s", path, strerror(error));
    if (size > MAX_SCRIPT_BYTES)
        rf_fail(task, "%s is longer than a script can be, %d MiB", path, MAX_SCRIPT_BYTES >> 20);
    if (strlen(text) != size)
        rf_fail(task, "%s holds NUL bytes; save it as UTF-8", path);
    return strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? text + 3 : text;
}

static context *open_script(rf_task *task)
{
    const char *const text = rf_option_text(task, "query");
    const char *const path = rf_option_text(task, "file");
    if ((text == nullptr) == (path == nullptr))
        rf_fail_usage(task, "sql takes either a query or --file, as in: rankfold run sql \"SELECT "
                            "count(*) FROM 'data.csv'\"");
    context *const sql = rf_alloc(task, sizeof *sql);
    sql->task = task;
    sql->script = text != nullptr ? text : read_script(task, path);
    sql->origin = text != nullptr ? "query" : path;
    return sql;
}

static void drive(rf_task *task)
{
    context *const sql = open_script(task);
    const script parsed = parse_script(sql);
    block *const *const blocks = bind_script(sql, &parsed);
    plan all = {.sql = sql, .broadcast_rows = (double)rf_option_int(task, "broadcast")};
    for (size_t i = 0; i < parsed.statements.count; i++)
        plan_statement(&all, parsed.statements.items[i].name, blocks[i]);
    if (parsed.explain)
        explain_plan(&all);
    else
        run_plan(&all);
}

RF_JOB(.summary = "Answer SQL queries over files", .revision = "rankfold sql 1",
       .options = RF_OPTIONS({.name = "query",
                              .argument = "QUERY",
                              .positional = true,
                              .help = "SELECT ... FROM 'file, folder or glob' ..."},
                             {.name = "file",
                              .type = RF_OPTION_FILE,
                              .argument = "FILE",
                              .help = "read the query from a file"},
                             {.name = "broadcast",
                              .type = RF_OPTION_INT,
                              .argument = "ROWS",
                              .fallback = "2000000",
                              .help = "shuffle a join whose smaller side has more"}),
       .drive = drive);
