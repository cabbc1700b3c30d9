#include "linear.h"

#include "cholesky.h"
#include "lanes.h"
#include "linear_loss.h"
#include "minimize.h"

/* Vectors of one real a feature, beyond the search's own. */
enum { OWN_VECTORS = 24 };

/* Up to this many features, a sample shows the shape of the problem for less than a pass costs. */
enum { SAMPLED_FEATURES = 512, SAMPLE_PRODUCTS = 1 << 30 };

/* Data this many times the sample's size starts from the sample's own model. */
enum { WARM_START_RATIO = 8, WARM_START_ITERATIONS = 40 };
#define WARM_START_TOLERANCE 1e-3

/* Below this mean loss, no row is near the wrong side. */
#define SEPARATED 1e-6

/* A redundant feature whose coefficient is still below this was of no use outside the sample. */
#define UNUSED 1e-6

enum { NAMED_FEATURES = 5 };

typedef struct {
    linear_loss *loss;
    size_t count; /* features */
    double l1;
    double l2;
    const rf_batch *sample; /* while fitting to it alone */
    bool *redundant; /* for each coefficient: whether earlier features explain it in the sample */
} objective;

/* A sample says little about a rare feature. This prior keeps its weight from running away. */
static double ridge_of(const objective *goal, size_t feature)
{
    if (goal->sample == nullptr)
        return goal->l2;
    return goal->l2 + 0.25 / ((double)goal->sample->rows * loss_spread(goal->loss, feature));
}

static double evaluate(void *context, const double *coefficients, double *gradient)
{
    const objective *const goal = context;
    const double loss = loss_evaluate(goal->loss, goal->sample, coefficients, gradient);
    double penalty = 0;
    for (size_t at = 0; at < goal->count; at++) {
        const double pull = ridge_of(goal, at) * coefficients[at];
        penalty += pull * coefficients[at];
        gradient[at] += pull;
    }
    return loss + penalty / 2;
}

static double *curvature_of(const objective *goal, const rf_batch *sample,
                            const double *coefficients)
{
    double *const square = loss_curvature(goal->loss, sample, coefficients, false);
    for (size_t at = 0; at < goal->count; at++)
        square[at * (goal->count + 1) + at] += ridge_of(goal, at);
    return square;
}

/* Hands what a warm start gave to redundant features over to the features that explain them. */
static void clear_redundant(const objective *goal, const double *factor, double *changes,
                            double *coefficients)
{
    const size_t size = goal->count + 1;
    for (size_t column = size; column-- > 0;) {
        double moved = 0;
        for (size_t row = column + 1; row < size; row++)
            moved += factor[row * size + column] * changes[row];
        changes[column] = goal->redundant[column] ? -coefficients[column]
                                                  : -moved / factor[column * size + column];
        coefficients[column] += changes[column];
    }
}

static const double *factor_of(rf_task *task, const objective *goal, const rf_batch *sample,
                               double *coefficients)
{
    const size_t size = goal->count + 1;
    double *const square = curvature_of(goal, sample, coefficients);
    if (cholesky_factorize(square, size))
        return square;
    double *const root = loss_curvature(goal->loss, sample, coefficients, true);
    double *const zeros = new_reals(task, size);
    for (size_t at = 0; at < goal->count; at++)
        root_add_diagonal(root, size, at, ridge_of(goal, at), zeros);
    root_to_factor(root, size, zeros, goal->redundant);
    clear_redundant(goal, root, zeros, coefficients);
    return root;
}

/* Minimises, guided by the curvature of `sample` if there is one. */
static bool solve(rf_task *task, objective *goal, const rf_batch *sample, stopping_rule rule,
                  double *coefficients, history *log)
{
    problem posed = {
        .size = goal->count + 1, .evaluate = evaluate, .context = goal, .l1 = goal->l1};
    if (sample != nullptr && goal->l1 > 0)
        posed.curvature = curvature_of(goal, sample, coefficients);
    else if (sample != nullptr)
        posed.factor = factor_of(task, goal, sample, coefficients);
    return minimize(task, &posed, rule, coefficients, log);
}

static const rf_batch *draw_sample(rf_task *task, const examples *all)
{
    const size_t count = all->features.count;
    if (count > SAMPLED_FEATURES)
        return nullptr;
    const size_t rows = least(examples_sample_size(all), SAMPLE_PRODUCTS / (count * count));
    return rf_gather(task, examples_sample(task, all, rows, 0));
}

static void warm_start(rf_task *task, objective goal, const rf_batch *sample, stopping_rule rule,
                       double *coefficients)
{
    goal.sample = sample;
    rule.tolerance = WARM_START_TOLERANCE;
    if (rule.iterations > WARM_START_ITERATIONS)
        rule.iterations = WARM_START_ITERATIONS;
    solve(task, &goal, sample, rule, coefficients, &(history){});
}

static double penalty_of(const objective *goal, const double *coefficients)
{
    double penalty = 0;
    for (size_t at = 0; at < goal->count; at++)
        penalty += (goal->l1 + goal->l2 / 2 * fabs(coefficients[at])) * fabs(coefficients[at]);
    return penalty;
}

static void note_redundant(rf_task *task, const features *of, const objective *goal,
                           const double *coefficients)
{
    const rf_text *names = nullptr;
    size_t found = 0;
    for (size_t at = of->first; at < of->count; at++) {
        if (!goal->redundant[at] || fabs(coefficients[at]) > UNUSED || ++found > NAMED_FEATURES)
            continue;
        if (names == nullptr)
            names = features_names(task, of);
        const rf_text name = names[at - of->first];
        rf_note(task, false, "feature '%.*s' was set aside, since earlier features explain it",
                (int)name.size, name.data);
    }
    if (found > NAMED_FEATURES)
        rf_note(task, false, "%zu features in all were set aside", found);
}

static void publish_weights(rf_task *task, const features *of, linear_loss *loss,
                            const double *coefficients)
{
    double *const weights = new_reals(task, of->count + 1);
    loss_original_units(loss, coefficients, weights);
    const size_t listed = of->count - of->first;
    rf_text *const names = features_names(task, of);
    names[listed] = (rf_text){"(intercept)", strlen("(intercept)")};
    const rf_column columns[] = {{.type = RF_TEXT, .values = names},
                                 {.type = RF_REAL, .values = weights + of->first}};
    rf_publish(task, "result",
               rf_keep(task, "feature text, weight real", &(rf_batch){listed + 1, 2, columns}));
}

void linear_fit(rf_task *task, const char *job, label_kind label)
{
    const double strength = rf_option_real(task, "reg"), mix = rf_option_real(task, "l1-ratio");
    if (!(strength >= 0 && isfinite(strength)))
        rf_fail_usage(task, "--reg must be 0 or more");
    if (!(mix >= 0 && mix <= 1))
        rf_fail_usage(task, "--l1-ratio must be from 0 to 1");
    const stopping_rule rule = stopping_options(task);

    const examples all =
        examples_read(task, label, (MINIMIZE_VECTORS + OWN_VECTORS) * sizeof(double));
    linear_loss *const loss = loss_create(task, &all, label);
    const double unit = loss_label_unit(loss);
    objective goal = {.loss = loss,
                      .count = all.features.count,
                      .l1 = strength / unit * mix,
                      .l2 = strength / unit * (1 - mix),
                      .redundant = rf_alloc(task, (all.features.count + 1) * sizeof(bool))};

    double *const coefficients = new_reals(task, goal.count + 1);
    const rf_batch *const sample = draw_sample(task, &all);
    if (sample != nullptr && all.rows >= WARM_START_RATIO * sample->rows)
        warm_start(task, goal, sample, rule, coefficients);
    fit_summary fit = {.job = job};
    fit.converged = solve(task, &goal, sample, rule, coefficients, &fit.history);
    rf_release(task, all.data);

    fit.loss = fit.history.objectives[fit.history.count - 1] - penalty_of(&goal, coefficients);
    if (label == LABEL_REAL)
        fit.loss = sqrt(2 * fmax(fit.loss, 0)) * unit;
    else if (strength == 0 && fit.loss < SEPARATED)
        rf_note(task, false,
                "the features separate the classes, so the weights have no best size; "
                "set --reg above 0");
    note_redundant(task, &all.features, &goal, coefficients);
    publish_weights(task, &all.features, loss, coefficients);
    model_publish(task, &all, &fit, rule);
}
