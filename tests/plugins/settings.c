/* Reports its options and surroundings, as rows of a name and a value. */
#include <rankfold.h>
#include <stdlib.h>

static const char *or_none(const char *text)
{
    return text != NULL ? text : "none";
}

static void drive(rf_task *task)
{
    const char *const rows[][2] = {
        {"query", or_none(rf_option_text(task, "query"))},
        {"count", rf_format(task, "%lld", (long long)rf_option_int(task, "count"))},
        {"ratio", rf_format(task, "%g", rf_option_real(task, "ratio"))},
        {"loud", rf_option_flag(task, "loud") ? "yes" : "no"},
        {"list", or_none(rf_option_text(task, "list"))},
        {"MiB", rf_format(task, "%.0f", (double)rf_memory(task) / (1 << 20))},
        {"ranks", or_none(getenv("OMPI_COMM_WORLD_SIZE"))},
        {"pml", or_none(getenv("OMPI_MCA_pml"))},
        {"terminal", or_none(getenv("RANKFOLD_TERMINAL"))},
    };
    enum { COUNT = sizeof rows / sizeof rows[0] };
    rf_text cells[2][COUNT];
    for (size_t row = 0; row < COUNT; row++)
        for (size_t column = 0; column < 2; column++)
            cells[column][row] = (rf_text){rows[row][column], strlen(rows[row][column])};
    const rf_column columns[] = {{.type = RF_TEXT, .values = cells[0]},
                                 {.type = RF_TEXT, .values = cells[1]}};
    rf_publish(task, "result",
               rf_keep(task, "name text, value text", &(rf_batch){COUNT, 2, columns}));
}

RF_JOB(.summary = "Report the settings",
       .options = RF_OPTIONS({.name = "query", .argument = "QUERY", .positional = true},
                             {.name = "count", .type = RF_OPTION_INT, .fallback = "3"},
                             {.name = "ratio", .type = RF_OPTION_REAL, .fallback = "0.5"},
                             {.name = "loud", .type = RF_OPTION_FLAG, .help = "be loud"},
                             {.name = "list", .type = RF_OPTION_FILE}),
       .drive = drive);
