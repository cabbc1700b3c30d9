/* A job that goes wrong --how (fail, crash, abort, overflow, exit) in the callback --where. With
 * --alone, only the first rank to get there does. */
#include <fcntl.h>
#include <rankfold.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static rf_task *running;

static size_t recurse(size_t depth)
{
    volatile char frame[1024];
    frame[0] = (char)depth;
    return depth == SIZE_MAX ? 0 : recurse(depth + 1) + (size_t)frame[0];
}

static void reach(const char *place)
{
    if (strcmp(rf_option_text(running, "where"), place) != 0 ||
        (rf_option_flag(running, "alone") && open("culprit", O_CREAT | O_EXCL, 0666) < 0))
        return;
    const char *const how = rf_option_text(running, "how");
    if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "overflow") == 0)
        recurse(0);
    if (strcmp(how, "exit") == 0)
        exit(0);
    rf_fail(running, "gave up in %s", place);
}

static void *setup(rf_task *task)
{
    running = task;
    reach("setup");
    return nullptr;
}

static void map(rf_task *task, const rf_batch *in)
{
    reach("map");
    for (size_t row = 0; row < in->rows; row++)
        if (rf_ints(in, 0)[row] < 0)
            rf_fail_row(task, row, "a negative number");
    for (size_t row = 0; row < in->rows; row++)
        for (size_t table = 0; table < 2; table++)
            rf_emit_to(task, table, rf_ints(in, 0)[row] % 10, 1);
}

static void end(rf_task *)
{
    reach("end");
}

static void add(void *state, const rf_batch *values, size_t row)
{
    reach("add");
    *(int64_t *)state += rf_ints(values, 0)[row];
}

static void merge(void *state, const void *other)
{
    reach("merge");
    *(int64_t *)state += *(const int64_t *)other;
}

static void finish(rf_task *task, const void *state)
{
    reach("finish");
    rf_emit(task, *(const int64_t *)state);
}

static void walk(rf_task *task, const rf_batch *)
{
    rf_next_values(task);
    reach("walk");
}

static void map_kept(rf_task *task, const rf_batch *in)
{
    reach("kept");
    rf_emit_batch(task, 0, in);
}

static void drive(rf_task *task)
{
    static const rf_combiner count = {sizeof(int64_t), nullptr, add, merge, finish};
    rf_data *results[2];
    reach("driver");
    rf_run(task,
           &(rf_stage){.input = rf_open(task, &(rf_source){}),
                       .reads = "n int",
                       .map = map,
                       .end = end,
                       .tables = RF_TABLES(
                           {nullptr, "digit int", "one int", .combiner = &count, .yields = "n int"},
                           {nullptr, "digit int", "one int", .walk = walk, .yields = "n int"})},
           results);
    reach("between");
    rf_data *copy = nullptr;
    rf_run(task,
           &(rf_stage){.data = results[0],
                       .map = map_kept,
                       .tables = RF_TABLES({.values = "digit int, n int"})},
           &copy);
    rf_publish(task, "result", copy);
    reach("last");
}

RF_JOB(.setup = setup, .drive = drive,
       .options = RF_OPTIONS({.name = "where", .fallback = "nowhere"},
                             {.name = "how", .fallback = "fail"},
                             {.name = "alone", .type = RF_OPTION_FLAG}));
