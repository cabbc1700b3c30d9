#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    rf_emit_batch(task, 0, in);
}

RF_JOB(.summary = "A sum and a count by six columns",
       .reads = "id1 text, id2 text, id3 text, id4 int, id5 int, id6 int, v3 real", .map = map,
       .key = "id1 text, id2 text, id3 text, id4 int, id5 int, id6 int", .values = "v3 real",
       .reduce = "sum(v3) as v3, count() as n");
