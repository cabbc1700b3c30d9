// rankfold: -llbfgs
#include "common/linear.h"

static void drive(rf_task *task)
{
    linear_fit(task, "linreg", LABEL_REAL);
}

RF_JOB(.summary = "Fit a linear regression by least squares", .revision = "rankfold linreg 1",
       .options = LINEAR_OPTIONS, .drive = drive);
