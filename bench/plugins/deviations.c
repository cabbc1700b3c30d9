#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    const rf_text *const name = rf_texts(in, 0);
    const double *const x = rf_reals(in, 1), *const y = rf_reals(in, 2);
    for (size_t row = 0; row < in->rows; row++)
        if (x[row] > 0)
            rf_emit(task, name[row], x[row], y[row]);
}

RF_JOB(.summary = "Standard deviations of x and y by name, where x is positive",
       .reads = "name text, x real, y real", .map = map, .key = "name text",
       .reduce = "std(real) as std_x, std(real) as std_y");
