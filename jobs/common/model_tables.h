/* What every fitted model publishes beside `result`, and how `predict` reads it back. */
#ifndef COMMON_MODEL_TABLES_H
#define COMMON_MODEL_TABLES_H

#include "examples.h"

/* The objective at each iteration. It starts as zeros. */
typedef struct {
    double *objectives;
    size_t count;
    size_t capacity;
} history;

void history_add(rf_task *task, history *log, double objective);

typedef struct {
    int64_t iterations;
    double tolerance;
} stopping_rule;

/* --max-iter and --tol. */
stopping_rule stopping_options(rf_task *task);

typedef struct {
    const char *job;
    history history;
    bool converged;
    double loss;
} fit_summary;

/* Publishes the tables `history`, `model` and `features`, and says if the fit stopped short. */
void model_publish(rf_task *task, const examples *all, const fit_summary *fit, stopping_rule rule);

typedef struct {
    const char *path;
    const char *job;
    int64_t negative_label;
    features features;
} saved_model;

saved_model model_open(rf_task *task, const char *path);

/* Some columns of one of a saved model's tables. Collective. */
const rf_batch *model_table(rf_task *task, const char *path, const char *table, const char *reads);

[[noreturn]] void model_damaged(rf_task *task, const char *path);

#endif
