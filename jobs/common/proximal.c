#include "proximal.h"

#include "lanes.h"

/* The work on one step, in products. More ranks do not speed it up. */
enum { BUDGET = 1 << 27 };

quadratic quadratic_create(rf_task *task, size_t size, double *curvature)
{
    for (size_t row = 0; row < size; row++)
        for (size_t at = 0; at < row; at++)
            curvature[at * size + row] = curvature[row * size + at];
    return (quadratic){size, curvature, new_reals(task, size)};
}

KERNEL static void add_multiple(double *restrict sums, const double *values, double factor,
                                size_t size)
{
    for (size_t at = 0; at < size; at++)
        sums[at] += factor * values[at];
}

/* Coordinate descent. */
void quadratic_solve(const quadratic *model, const double *point, const double *gradient, double l1,
                     double tolerance, double *target)
{
    const size_t size = model->size;
    double *const slopes = memcpy(model->work, gradient, size * sizeof *gradient);
    memcpy(target, point, size * sizeof *point);
    double squares = INFINITY;
    for (size_t spent = 0; squares > tolerance * tolerance && spent < BUDGET;
         spent += size * (size + 64)) {
        squares = 0;
        for (size_t at = 0; at < size; at++) {
            const double *const row = model->curvature + at * size;
            const double pull = row[at] * target[at] - slopes[at];
            const double excess = fabs(pull) - (at + 1 < size ? l1 : 0);
            const double best = excess > 0 ? copysign(excess, pull) / row[at] : 0;
            const double move = best - target[at];
            target[at] = best;
            squares += (move * row[at]) * (move * row[at]);
            if (move != 0)
                add_multiple(slopes, row, move, size);
        }
    }
}

void quadratic_learn(quadratic *model, const double *step, const double *change)
{
    const size_t size = model->size;
    double *const expected = memset(model->work, 0, size * sizeof *step);
    for (size_t at = 0; at < size; at++)
        add_multiple(expected, model->curvature + at * size, step[at], size);
    double seen = 0, foreseen = 0;
    for (size_t at = 0; at < size; at++) {
        seen += step[at] * change[at];
        foreseen += step[at] * expected[at];
    }
    if (!(seen > 0 && foreseen > 0))
        return;
    for (size_t at = 0; at < size; at++) {
        add_multiple(model->curvature + at * size, change, change[at] / seen, size);
        add_multiple(model->curvature + at * size, expected, -expected[at] / foreseen, size);
    }
}
