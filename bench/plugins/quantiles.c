#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    rf_emit_batch(task, 0, in);
}

RF_JOB(.summary = "Exact quantiles of delay by airport", .reads = "Origin text, ArrDelay real",
       .map = map, .key = "Origin text", .values = "ArrDelay real",
       .reduce = "quantile(ArrDelay, 0.1) as p10, median(ArrDelay) as p50, quantile(ArrDelay, 0.9) "
                 "as p90");
