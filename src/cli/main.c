#include "base/error.h"
#include "base/names.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "comm/comm.h"
#include "launch/join.h"

static const struct {
    const char *name;
    bool (*perform)(int count, char **arguments);
} COMMANDS[] = {
    {"run", command_run},       {"submit", command_submit}, {"new", command_new},
    {"build", command_build},   {"jobs", command_jobs},     {"show", command_show},
    {"report", command_report},
};

static bool dispatch(int count, char **arguments)
{
    const char *names[COUNT_OF(COMMANDS)];
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        names[i] = COMMANDS[i].name;
        if (strcmp(arguments[0], names[i]) == 0)
            return COMMANDS[i].perform(count, arguments);
    }
    const char *const nearest = nearest_name(arguments[0], names, COUNT_OF(names));
    if (nearest != nullptr)
        return fail_usage("unknown command '%s'; did you mean %s?", arguments[0], nearest);
    return fail_usage("unknown command '%s'; a job starts with `rankfold run JOB`, and `rankfold "
                      "--help` lists the rest",
                      arguments[0]);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    const bool help = asks_for_help(arguments[1]) || strcmp(arguments[1], "help") == 0;
    if (help && count == 2)
        print_overview(stdout);
    else if (help)
        dispatch(2, (char *[]){arguments[2], "--help", nullptr});
    else if (strcmp(arguments[1], "--version") == 0)
        print_version();
    else
        dispatch(count - 1, arguments + 1);
    if (fflush(stdout) != 0)
        fail_errno("cannot write to standard output");

    /* A launcher kills every rank once one exits with an error, so only the one that reports it
     * does, after the rest are through. */
    const bool reports = failed() && launch_is_first();
    if (reports && *error_message() != '\0')
        tell_user("%s", error_message());
    comm_finalize();
    return reports ? launch_exit_status((int)error_status()) : STATUS_DONE;
}
