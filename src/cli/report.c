#include "cli/report.h"

#include "base/error.h"
#include "cli/file_command.h"
#include "cli/report/sections.h"
#include "output/staging.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: rankfold report FILE.h5 -o PAGE.html [--overwrite]\n"
    "\n"
    "Draws the run that made FILE.h5 as one self-contained page: what limited it, its stages,\n"
    "each rank's timeline, memory and traffic, the slowest chunks, and the result's first rows.\n"
    "\n"
    "  -o PAGE.html   where to write the page; - is standard output\n"
    "  --overwrite    replace a file that is not an earlier report\n"
    "\n"
    "Example:\n"
    "  rankfold report delay.h5 -o delay.html\n";

static bool is_earlier_report(const char *path)
{
    char start[sizeof PAGE_START] = {};
    struct stat status;
    FILE *const file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : nullptr;
    if (file == nullptr)
        return false;
    const size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return size > 0 && strcmp(start, PAGE_START) == 0;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool save_page(const buffer *page, const char *path, bool overwrite)
{
    signal(SIGXFSZ, SIG_IGN);
    if (strcmp(path, "-") == 0)
        return write_fully(STDOUT_FILENO, page->data, page->size, "standard output");
    staged_file *const file = staging_open(path, overwrite || is_earlier_report(path));
    if (file == nullptr)
        return false;
    const int descriptor = staging_begin(file);
    if (descriptor >= 0)
        write_fully(descriptor, page->data, page->size, path);
    const bool saved = staging_end(file);
    staging_close(file);
    return saved;
}

bool command_report(int argc, char **argv)
{
    const char *target = nullptr;
    const char *overwrite = nullptr;
    const file_option options[] = {{"output", 'o', true, &target},
                                   {"overwrite", 0, false, &overwrite}};
    const char *const path = parse_file_command(argc, argv, options, COUNT_OF(options), HELP);
    if (path == nullptr)
        return !failed();
    if (target == nullptr)
        return fail_usage("report needs -o PAGE.html");
    if (is_same_file(path, target))
        return fail("%s is the input, which is never overwritten", target);

    saved_run run;
    buffer page = {};
    if (saved_run_load(&run, path)) {
        put_page(&page, &run);
        save_page(&page, target, overwrite != nullptr);
    }
    buffer_free(&page);
    saved_run_free(&run);
    return !failed();
}
