/* A mean that can be stopped half way: tasks past an offset wait until the file `gate` exists. It
 * creates `waiting` when some do, and logs each batch that it maps in `mapped`. */
#include <rankfold.h>
#include <stdio.h>
#include <unistd.h>

static bool task_begun;

static void append(rf_task *task, const char *path, uint64_t offset)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    FILE *const log = fopen(path, "a");
    if (log == nullptr)
        rf_fail(task, "cannot write %s", path);
    fprintf(log, "%llu %s\n", (unsigned long long)offset, host);
    fclose(log);
}

static void map(rf_task *task, const rf_batch *in)
{
    const uint64_t offset = rf_offset(task, 0);
    if (!task_begun && offset >= (uint64_t)rf_option_int(task, "from") &&
        access("gate", F_OK) != 0) {
        append(task, "waiting", offset);
        while (access("gate", F_OK) != 0) {
            if (rf_stopping(task))
                rf_abandon(task);
            usleep(10000);
        }
    }
    task_begun = true;
    append(task, "mapped", offset);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit(task, rf_texts(in, 0)[row], rf_reals(in, 1)[row] / 7);
}

static void end(rf_task *)
{
    task_begun = false;
}

RF_JOB(.options = RF_OPTIONS({.name = "from", .type = RF_OPTION_INT, .fallback = "0"}),
       .reads = "origin text, arr_delay real", .map = map, .end = end, .key = "origin text",
       .reduce = "mean(real) as delay", .external = true);
