#include "cli/help.h"

#include "base/version.h"
#include "cli/options.h"
#include "launch/library.h"

#include <H5public.h>

enum { OPTION_WIDTH = 28 };

bool asks_for_help(const char *word)
{
    return word != nullptr && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

void print_overview(FILE *to)
{
    fputs("rankfold: MapReduce over folders of CSV, JSON Lines, HDF5 or text, on MPI\n"
          "\n"
          "Usage:\n"
          "  rankfold run JOB [OPTION...] [INPUT...]    run a job, here or under mpirun or srun\n"
          "  rankfold submit [SBATCH-OPTION...] -- JOB [OPTION...] [INPUT...]\n"
          "                                             the same job through sbatch\n"
          "  rankfold new NAME                          write NAME.c, a word count to start from\n"
          "  rankfold build JOB.c [MORE.c...] [FLAG...] compile a plugin to JOB.so\n"
          "  rankfold jobs                              list the bundled jobs\n"
          "  rankfold show FILE.h5 [--table NAME]       print a result\n"
          "  rankfold report FILE.h5 -o PAGE.html       draw a run\n"
          "  rankfold --version\n"
          "\n"
          "JOB is a bundled job, a .c file or a .so. An INPUT is a file, a glob or a folder.\n"
          "Every command takes --help, and `rankfold run JOB --help` shows one job's options.\n"
          "\n"
          "Examples:\n"
          "  rankfold run stats --by Origin --of ArrDelay flights/\n"
          "  mpirun -np 4 rankfold run my_job.c 'logs/*.jsonl.gz' -o out.h5\n"
          "  rankfold run sql \"SELECT Origin, avg(ArrDelay) FROM 'flights/' GROUP BY Origin\"\n"
          "  rankfold submit -N 4 -t 2:00:00 -- wordcount books/ -o words.h5\n"
          "\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage, 75 stopped with a checkpoint.\n",
          to);
}

void print_version(void)
{
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    H5get_libversion(&major, &minor, &release);
    printf("rankfold %s\nplugin interface %d\n%s\nHDF5 %u.%u.%u\n", RANKFOLD_VERSION, RF_VERSION,
           library_version(), major, minor, release);
}

/* Leaves the line open. */
static void print_option(char letter, const char *name, const char *argument, const char *help)
{
    int width = letter != 0 ? printf("  -%c, --%s", letter, name) : printf("  --%s", name);
    if (argument != nullptr)
        width += printf(" %s", argument);
    printf("%*s  %s", MAX(OPTION_WIDTH - width, 0), "", help != nullptr ? help : "");
}

static const char *argument_of(const rf_option *option)
{
    static const char *const by_type[] = {"TEXT", "N", "X", nullptr, "FILE"};
    if (option->argument != nullptr && option->type != RF_OPTION_FLAG)
        return option->argument;
    return option->type < COUNT_OF(by_type) ? by_type[option->type] : nullptr;
}

static void print_job_help(const char *name, const rf_job *job)
{
    printf("Usage: rankfold run %s", name);
    for (const rf_option *option = job->options; option != nullptr && option->name != nullptr;
         option++) {
        if (option->positional)
            printf(option->required ? " %s" : " [%s]", argument_of(option));
        else if (option->required && option->type != RF_OPTION_FLAG)
            printf(" --%s %s", option->name, argument_of(option));
    }
    printf(" [OPTION...] [INPUT...]\n");
    if (job->summary != nullptr)
        printf("\n%s\n", job->summary);
    if (job->options == nullptr || job->options->name == nullptr)
        return;
    printf("\nThis job:\n");
    for (const rf_option *option = job->options; option->name != nullptr; option++) {
        print_option(0, option->name, argument_of(option), option->help);
        if (option->fallback != nullptr)
            printf(" (default: %s)", option->fallback);
        printf("\n");
    }
}

void print_run_help(const run_request *request)
{
    if (request->job != nullptr)
        print_job_help(request->job, request->plugin->job);
    else
        printf(
            "Usage: rankfold run JOB [OPTION...] [INPUT...]\n"
            "\n"
            "JOB is a .c file, a .so file or one of `rankfold jobs`; name it to see its options.\n"
            "An INPUT is a file, a glob or a folder. Without -o, the first rows are printed.\n"
            "\n"
            "Examples:\n"
            "  rankfold run wordcount --top 10 books/\n"
            "  mpirun -np 4 rankfold run stats --by Origin --of ArrDelay flights/ -o delay.h5\n");
    for (const run_option *option = RUN_OPTIONS; option->name != nullptr; option++) {
        if (option->heading != nullptr)
            printf("\n%s:\n", option->heading);
        print_option(option->letter, option->name, option->argument, option->help);
        printf("\n");
    }
}
