// rankfold: -llbfgs
#include "common/linear.h"

static void drive(rf_task *task)
{
    linear_fit(task, "logreg", LABEL_BINARY);
}

RF_JOB(.summary = "Fit a logistic regression to labels of 0 and 1", .revision = "rankfold logreg 1",
       .options = LINEAR_OPTIONS, .drive = drive);
