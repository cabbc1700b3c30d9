#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    const rf_text *const origin = rf_texts(in, 0);
    const double *const delay = rf_reals(in, 1);
    for (size_t row = 0; row < in->rows; row++)
        rf_emit(task, origin[row], delay[row]);
}

RF_JOB(.summary = "What `stats` gives for delay by airport, emitted a row at a time",
       .reads = "Origin text, ArrDelay real", .map = map, .key = "Origin text", .values = "x real",
       .reduce = "count(x) as count, sum(x) as sum, mean(x) as mean, std(x) as std,"
                 "min(x) as min, max(x) as max");
