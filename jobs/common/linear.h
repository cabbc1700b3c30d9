/* Linear and logistic regression with an elastic net, by Spark MLlib's conventions. */
#ifndef COMMON_LINEAR_H
#define COMMON_LINEAR_H

#include "model_tables.h"

/* clang-format off */
#define LINEAR_OPTIONS RF_OPTIONS(                                                                 \
    {.name = "label", .argument = "COL", .help = "the column to predict", .fallback = "label"},    \
    {.name = "features", .argument = "COL,...",                                                    \
     .help = "the columns to predict it from (default: all the others)"},                          \
    {.name = "reg", .type = RF_OPTION_REAL, .argument = "R",                                       \
     .help = "the strength of the penalty on weights", .fallback = "0"},                           \
    {.name = "l1-ratio", .type = RF_OPTION_REAL, .argument = "A",                                  \
     .help = "the penalty's mix, from 0 (ridge) to 1 (lasso)", .fallback = "0"},                   \
    {.name = "max-iter", .type = RF_OPTION_INT, .argument = "N",                                   \
     .help = "stop after this many iterations", .fallback = "1000"},                               \
    {.name = "tol", .type = RF_OPTION_REAL, .argument = "T",                                       \
     .help = "stop when the gradient is this short", .fallback = "1e-7"})
/* clang-format on */

/* The whole driver of either job. */
void linear_fit(rf_task *task, const char *job, label_kind label);

#endif
