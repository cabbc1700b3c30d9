#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    rf_emit_batch(task, 0, in);
}

RF_JOB(.summary = "A sum and a mean by one key", .reads = "id3 text, v1 int, v3 real", .map = map,
       .key = "id3 text", .values = "v1 int, v3 real", .reduce = "sum(v1) as v1, mean(v3) as v3");
