/* Reports its options and surroundings, as rows of NAME=VALUE. It lists its inputs, if any, without
 * reading them. */
#include <rankfold.h>
#include <stdlib.h>

static const char *or_none(const char *text)
{
    return text != nullptr ? text : "none";
}

static void drive(rf_task *task)
{
    if (rf_option_flag(task, "inputs"))
        rf_open(task, &(rf_source){.record = RF_FILES});
    const char *const rows[] = {
        rf_format(task, "query=%s", or_none(rf_option_text(task, "query"))),
        rf_format(task, "count=%lld", (long long)rf_option_int(task, "count")),
        rf_format(task, "ratio=%g", rf_option_real(task, "ratio")),
        rf_format(task, "loud=%s", rf_option_flag(task, "loud") ? "yes" : "no"),
        rf_format(task, "MiB=%.0f", (double)rf_memory(task) / (1 << 20)),
        rf_format(task, "ranks=%s", or_none(getenv("OMPI_COMM_WORLD_SIZE"))),
        rf_format(task, "pml=%s", or_none(getenv("OMPI_MCA_pml"))),
        rf_format(task, "terminal=%s", or_none(getenv("RANKFOLD_TERMINAL"))),
    };
    enum { COUNT = sizeof rows / sizeof rows[0] };
    rf_text cells[COUNT];
    for (size_t row = 0; row < COUNT; row++)
        cells[row] = (rf_text){rows[row], strlen(rows[row])};
    const rf_column column = {.type = RF_TEXT, .values = cells};
    rf_publish(task, "result", rf_keep(task, "setting text", &(rf_batch){COUNT, 1, &column}));
}

RF_JOB(.summary = "Report the settings",
       .options = RF_OPTIONS({.name = "query", .argument = "QUERY", .positional = true},
                             {.name = "count", .type = RF_OPTION_INT, .fallback = "3"},
                             {.name = "ratio", .type = RF_OPTION_REAL, .fallback = "0.5"},
                             {.name = "loud", .type = RF_OPTION_FLAG, .help = "be loud"},
                             {.name = "list", .type = RF_OPTION_FILE},
                             {.name = "inputs", .type = RF_OPTION_FLAG}),
       .drive = drive);
