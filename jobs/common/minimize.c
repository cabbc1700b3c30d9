#include "minimize.h"

#include "lanes.h"
#include "proximal.h"

#include <float.h>
#include <lbfgs.h>

enum { CORRECTIONS = 10, TRIAL_STEPS = 30, STOP = 1 };

/* A gradient this short promises a gain that rounding hides. */
#define NOISE 1e-6

/* How closely a proximal step solves its model, as a share of the present slope. */
#define MODEL_TOLERANCE 1e-3

/*
 * libLBFGS searches over z, where point = origin + reach * inverse(transpose(factor)) * z. The
 * factor makes the problem nearly round. Its first step always has length 1, which `reach` turns
 * into Newton's step. With an L1 penalty there is no origin or factor, so that zeros stay zeros.
 */
typedef struct {
    rf_task *task;
    const problem *goal;
    stopping_rule rule;
    history *log;

    const double *factor;
    double *origin;
    double reach;

    double *point; /* of the last evaluation */
    double *gradient;
    double value;
    bool reuse; /* the next evaluation is of that same point */

    double slope; /* the gradient's length at the last step taken */
} search;

static void solve_lower(const double *factor, size_t size, double *values)
{
    for (size_t row = 0; factor != nullptr && row < size; row++) {
        for (size_t at = 0; at < row; at++)
            values[row] -= factor[row * size + at] * values[at];
        values[row] /= factor[row * size + row];
    }
}

static void solve_upper(const double *factor, size_t size, double *values)
{
    for (size_t row = size; factor != nullptr && row-- > 0;) {
        values[row] /= factor[row * size + row];
        for (size_t at = 0; at < row; at++)
            values[at] -= factor[row * size + at] * values[row];
    }
}

static void move_to(search *state, const double *z)
{
    const size_t size = state->goal->size;
    for (size_t at = 0; at < size; at++)
        state->point[at] = z[at] * state->reach;
    solve_upper(state->factor, size, state->point);
    for (size_t at = 0; state->origin != nullptr && at < size; at++)
        state->point[at] += state->origin[at];
}

static void evaluate_point(search *state)
{
    state->value = state->goal->evaluate(state->goal->context, state->point, state->gradient);
    solve_lower(state->factor, state->goal->size, state->gradient);
}

static double evaluate(void *context, const double *z, double *gradient, const int size,
                       const double)
{
    search *const state = context;
    if (!state->reuse) {
        move_to(state, z);
        evaluate_point(state);
    }
    state->reuse = false;
    for (int at = 0; at < size; at++)
        gradient[at] = state->gradient[at] * state->reach;
    return state->value;
}

static bool out_of_steps(const search *state)
{
    return (int64_t)state->log->count > state->rule.iterations;
}

static int step_taken(void *context, const double *, const double *, const double value,
                      const double, const double gradient_length, const double, int, int, int)
{
    search *const state = context;
    const bool stalled = value >= state->log->objectives[state->log->count - 1];
    history_add(state->task, state->log, value);
    state->slope = gradient_length / state->reach;
    return state->slope <= state->rule.tolerance || stalled || out_of_steps(state) ? STOP : 0;
}

/* Evaluates the starting point: returns the penalised value, and sets the steepest slope. */
static double look_around(search *state)
{
    evaluate_point(state);
    double value = state->value, squares = 0;
    for (size_t at = 0; at < state->goal->size; at++) {
        const double l1 = at + 1 < state->goal->size ? state->goal->l1 : 0;
        const double x = state->point[at], gradient = state->gradient[at];
        const double slope = x != 0 ? gradient + copysign(l1, x) : fmax(fabs(gradient) - l1, 0);
        squares += slope * slope;
        value += l1 * fabs(x);
    }
    state->slope = sqrt(squares);
    return value;
}

static void descend(search *state, double *z)
{
    const problem *const goal = state->goal;
    state->reach = state->slope;
    state->reuse = true;
    if (state->origin != nullptr)
        memcpy(state->origin, state->point, goal->size * sizeof *z);
    for (size_t at = 0; at < goal->size; at++)
        z[at] = state->origin != nullptr ? 0 : state->point[at] / state->reach;

    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.m = CORRECTIONS;
    settings.epsilon = 0;
    settings.max_linesearch = TRIAL_STEPS;
    if (goal->l1 > 0) {
        settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
        settings.orthantwise_c = goal->l1 * state->reach;
        settings.orthantwise_end = (int)goal->size - 1;
    }
    if (lbfgs((int)goal->size, z, nullptr, evaluate, step_taken, state, &settings) ==
        LBFGSERR_OUTOFMEMORY)
        rf_fail(state->task, "out of memory for a model of %zu features", goal->size - 1);
    move_to(state, z);
}

/* Goes towards `target`, halving the way until the objective falls. False if it never does. */
static bool approach(search *state, const double *from, const double *target)
{
    const size_t size = state->goal->size;
    const double slope = state->slope;
    memcpy(state->point, target, size * sizeof *target);
    for (int trial = 0; trial < (slope > NOISE ? TRIAL_STEPS : 1); trial++) {
        const double value = look_around(state);
        if (value < state->log->objectives[state->log->count - 1]) {
            history_add(state->task, state->log, value);
            return true;
        }
        for (size_t at = 0; at < size; at++)
            state->point[at] = (state->point[at] + from[at]) / 2;
    }
    memcpy(state->point, from, size * sizeof *from);
    state->slope = slope;
    return false;
}

static bool take_proximal_steps(search *state)
{
    const size_t size = state->goal->size;
    quadratic model = quadratic_create(state->task, size, state->goal->curvature);
    double *const target = new_reals(state->task, 3 * size);
    double *const point = target + size, *const gradient = point + size;
    while (state->slope > state->rule.tolerance && !out_of_steps(state)) {
        memcpy(point, state->point, size * sizeof *point);
        memcpy(gradient, state->gradient, size * sizeof *gradient);
        quadratic_solve(&model, point, gradient, state->goal->l1, state->slope * MODEL_TOLERANCE,
                        target);
        if (!approach(state, point, target))
            return state->slope <= NOISE;
        for (size_t at = 0; at < size; at++) {
            point[at] = state->point[at] - point[at];
            gradient[at] = state->gradient[at] - gradient[at];
        }
        quadratic_learn(&model, point, gradient);
    }
    return state->slope <= state->rule.tolerance;
}

/* Large weights that cancel each other leave more rounding in the objective. */
static double noise_at(const search *state)
{
    double size = 0;
    for (size_t at = 0; state->factor != nullptr && at < state->goal->size; at++)
        size += fabs(state->point[at]);
    return fmax(NOISE, sqrt(DBL_EPSILON * size));
}

bool minimize(rf_task *task, const problem *goal, stopping_rule rule, double *point, history *log)
{
    search state = {.task = task,
                    .goal = goal,
                    .rule = rule,
                    .log = log,

                    .gradient = new_reals(task, goal->size)};
    state.point = point;
    if (goal->factor != nullptr) {
        state.factor = goal->factor;
        state.origin = new_reals(task, goal->size);
    }
    history_add(task, log, look_around(&state));
    if (goal->curvature != nullptr)
        return take_proximal_steps(&state);

    double *const z = new_reals(task, goal->size);
    while (state.slope > rule.tolerance) {
        const double before = log->objectives[log->count - 1];
        descend(&state, z);
        if (state.slope <= rule.tolerance || out_of_steps(&state))
            break;
        if (state.slope <= NOISE || log->objectives[log->count - 1] >= before)
            return state.slope <= noise_at(&state);
        /* The line search failed: start again, without the corrections that misled it. */
        look_around(&state);
    }
    return state.slope <= rule.tolerance;
}
