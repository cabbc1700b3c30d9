#include "cli/show.h"

#include "base/error.h"
#include "base/parse.h"
#include "cli/file_command.h"
#include "cli/saved_table.h"
#include "output/terminal.h"

enum { MOST_ROWS = 100000, MOST_TABLES_NAMED = 20 };

static const char HELP[] =
    "Usage: rankfold show FILE.h5 [--table NAME] [--rows N]\n"
    "\n"
    "Prints the first rows of a table, ours or another program's, and its row count.\n"
    "\n"
    "  --table NAME   the group to print (default: /result, else the only table)\n"
    "  --rows N       how many rows to print (default: 40)\n"
    "\n"
    "Examples:\n"
    "  rankfold show flights.h5 --table per_year\n"
    "  rankfold show flights.h5 --table run/stages\n"
    "  rankfold run convert flights.h5 -o -      # every row, as CSV\n";

static bool name_other_tables(const saved_table *shown)
{
    hdf5_table_list list = {};
    buffer names = {};
    size_t others = 0;
    const bool listed = hdf5_list_tables(shown->files.files[0].path, &list);
    for (const hdf5_table *table = list.tables; table < list.tables + list.count; table++)
        if (strcmp(table->path, shown->chosen.path) != 0 && others++ < MOST_TABLES_NAMED)
            buffer_printf(&names, "%s%s", others > 1 ? ", " : "",
                          table->path + (table->path[1] != '\0'));
    if (others > MOST_TABLES_NAMED)
        buffer_printf(&names, " and %zu more", others - MOST_TABLES_NAMED);
    if (others > 0)
        tell_user("other tables, for --table: %s", buffer_string(&names));
    buffer_free(&names);
    hdf5_tables_free(&list);
    return listed;
}

bool command_show(int argc, char **argv)
{
    const char *group = nullptr;
    const char *rows = nullptr;
    const file_option options[] = {{"table", 0, true, &group}, {"rows", 0, true, &rows}};
    const char *const path = parse_file_command(argc, argv, options, COUNT_OF(options), HELP);
    if (path == nullptr)
        return !failed();
    int64_t limit = TERMINAL_ROWS;
    if (rows != nullptr &&
        (!parse_int((rf_text){rows, strlen(rows)}, &limit) || limit < 0 || limit > MOST_ROWS))
        return fail_usage(
            "--rows takes a number up to %d; `rankfold run convert %s -o -` prints every row",
            MOST_ROWS, path);

    saved_table saved;
    const bool shown = saved_open(&saved, path, group) &&
                       terminal_write(&saved.table, (uint64_t)limit) &&
                       (group != nullptr || name_other_tables(&saved));
    saved_close(&saved);
    return shown;
}
