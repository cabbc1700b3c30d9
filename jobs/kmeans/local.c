#include "local.h"

#include "../common/examples.h"
#include "../common/lanes.h"

#define SMALL_GAIN 1e-4
#define NUDGE 0.0625
enum { MOVES_A_TRY = 3 };

struct local_search {
    rf_task *task;
    uint64_t seed;
    uint64_t draws;
    size_t iterations;
    centers best;
    bool has_best;
    centers trial;
    centers candidate; /* one centre */
    double *masses;    /* of each cluster */
    double *costs;

    weighted_rows rows;
    int64_t *nearest;
    double *distances;
    double *with_candidate;
    double *with_chosen;
};

local_search *local_create(rf_task *task, const features *of, size_t k, uint64_t seed,
                           size_t iterations)
{
    local_search *const search = rf_alloc(task, sizeof *search);
    *search = (local_search){.task = task,
                             .seed = seed,
                             .iterations = iterations,
                             .best = centers_create(task, of, k),
                             .trial = centers_create(task, of, k),
                             .candidate = centers_create(task, of, 1),
                             .masses = new_reals(task, k),
                             .costs = new_reals(task, k)};
    return search;
}

const centers *local_best(const local_search *search)
{
    return &search->best;
}

static double cost_of(weighted_rows rows, const double *distances)
{
    double cost = 0;
    for (size_t row = 0; row < rows.count; row++)
        cost += rows.weights[row] * distances[row];
    return cost;
}

/* A row, with a chance in proportion to its share of the cost. */
static size_t pick_row(local_search *search, double cost)
{
    double left = random_at(search->seed, search->draws++) * cost;
    size_t row = 0;
    for (; row + 1 < search->rows.count; row++) {
        left -= search->rows.weights[row] * search->distances[row];
        if (left < 0)
            break;
    }
    return row;
}

/* The cost if `row` were a centre too. */
static double try_row(local_search *search, size_t row, bool first)
{
    double *const distances = search->with_candidate;
    centers_set(&search->candidate, 0, search->rows.column, row);
    centers_changed(&search->candidate);
    centers_nearest(&search->candidate, search->rows.column, 0, search->rows.count, search->nearest,
                    distances);
    for (size_t at = 0; !first && at < search->rows.count; at++)
        distances[at] =
            distances[at] < search->distances[at] ? distances[at] : search->distances[at];
    return cost_of(search->rows, distances);
}

static void swap(double **a, double **b)
{
    double *const held = *a;
    *a = *b;
    *b = held;
}

/* Greedy k-means++ (Arthur and Vassilvitskii): each centre is the best of a few picks. */
static void spread_centers(local_search *search)
{
    size_t picks = 2;
    for (size_t k = search->trial.count; k > 2; k /= 3)
        picks++;
    for (size_t row = 0; row < search->rows.count; row++)
        search->distances[row] = 1;
    double cost = cost_of(search->rows, search->distances);

    for (size_t center = 0; center < search->trial.count; center++) {
        double lowest = INFINITY;
        size_t chosen = 0;
        for (size_t pick = 0; pick < (center == 0 ? 1 : picks); pick++) {
            const size_t row = pick_row(search, cost);
            const double tried = try_row(search, row, center == 0);
            if (tried < lowest) {
                lowest = tried;
                chosen = row;
                swap(&search->with_chosen, &search->with_candidate);
            }
        }
        centers_set(&search->trial, center, search->rows.column, chosen);
        swap(&search->distances, &search->with_chosen);
        cost = lowest;
    }
    centers_changed(&search->trial);
}

KERNEL static void add_row(const rf_value *row, double weight, double *restrict sums)
{
    if (row->type == RF_VECTOR)
        for (size_t at = 0; at < row->vector.size; at++)
            sums[at] += weight * row->vector.values[at];
    else
        for (size_t at = 0; at < row->sparse.size; at++)
            sums[row->sparse.indexes[at]] += weight * row->sparse.values[at];
}

static void weigh_clusters(local_search *search)
{
    const weighted_rows rows = search->rows;
    memset(search->masses, 0, search->best.count * sizeof *search->masses);
    memset(search->costs, 0, search->best.count * sizeof *search->costs);
    for (size_t row = 0; row < rows.count; row++) {
        search->masses[search->nearest[row]] += rows.weights[row];
        search->costs[search->nearest[row]] += rows.weights[row] * search->distances[row];
    }
}

/* Moves each centre that has rows to their mean. */
static void move_centers(local_search *search, centers *all)
{
    const weighted_rows rows = search->rows;
    weigh_clusters(search);
    for (size_t center = 0; center < all->count; center++)
        if (search->masses[center] > 0)
            memset(all->values + center * all->stride, 0, all->stride * sizeof *all->values);
    for (size_t row = 0; row < rows.count; row++) {
        const size_t center = (size_t)search->nearest[row];
        const rf_value values = example_features(rows.column, row);
        add_row(&values, rows.weights[row] / search->masses[center],
                all->values + center * all->stride);
    }
    centers_changed(all);
}

/* Lloyd's iterations. Returns the cost. */
static double settle(local_search *search, centers *all)
{
    double before = INFINITY;
    for (size_t iteration = 0;; iteration++) {
        centers_nearest(all, search->rows.column, 0, search->rows.count, search->nearest,
                        search->distances);
        const double cost = cost_of(search->rows, search->distances);
        if (iteration == search->iterations || before - cost <= SMALL_GAIN * cost || cost == 0)
            return cost;
        before = cost;
        move_centers(search, all);
    }
}

/* Settles the trial, which becomes the best if it costs less than `*lowest`. */
static void judge_trial(local_search *search, double *lowest)
{
    const double cost = settle(search, &search->trial);
    if (cost < *lowest) {
        const centers beaten = search->best;
        search->best = search->trial;
        search->trial = beaten;
        *lowest = cost;
    }
}

/* The centre whose rows would cost least to merge into another cluster (Ward's criterion). */
static size_t least_needed(const local_search *search)
{
    const centers *const all = &search->best;
    const double *const masses = search->masses;
    double lowest = INFINITY;
    size_t chosen = 0;
    for (size_t a = 0; a < all->count; a++)
        for (size_t b = 0; b < a; b++) {
            double distance = 0;
            for (size_t at = 0; at < all->stride; at++) {
                const double gap =
                    all->values[a * all->stride + at] - all->values[b * all->stride + at];
                distance += gap * gap;
            }
            const double cost = distance * masses[a] * masses[b] / fmax(masses[a] + masses[b], 1);
            if (cost < lowest) {
                lowest = cost;
                chosen = masses[a] < masses[b] ? a : b;
            }
        }
    return chosen;
}

/* The cluster with the most cost beyond `usual` for each of its rows. */
static size_t loosest(const local_search *search, double usual)
{
    size_t chosen = 0;
    for (size_t at = 1; at < search->best.count; at++)
        if (search->costs[at] - usual * search->masses[at] >
            search->costs[chosen] - usual * search->masses[chosen])
            chosen = at;
    return chosen;
}

/*
 * Lloyd's method is stuck once two centres share a cluster and one serves two. So the trial is the
 * best with its least needed centre moved into a loose cluster: loose for its size, or outright.
 */
static void move_one_center(local_search *search, bool for_its_size)
{
    const weighted_rows rows = search->rows;
    const centers *const best = &search->best;
    centers_nearest(best, rows.column, 0, rows.count, search->nearest, search->distances);
    weigh_clusters(search);
    double mass = 0;
    for (size_t at = 0; at < best->count; at++)
        mass += search->masses[at];
    const size_t loose =
        loosest(search, for_its_size ? cost_of(rows, search->distances) / mass : 0);
    for (size_t row = 0; row < rows.count; row++)
        search->distances[row] *= (size_t)search->nearest[row] == loose;
    const size_t row = pick_row(search, search->costs[loose]);

    /* Part of the way only: in many dimensions a single row is far from all the others. */
    centers *const trial = &search->trial;
    const size_t moved = least_needed(search);
    memcpy(trial->values, best->values, best->count * best->stride * sizeof *best->values);
    centers_set(trial, moved, rows.column, row);
    for (size_t at = 0; at < best->stride; at++) {
        const double from = best->values[loose * best->stride + at];
        double *const to = &trial->values[moved * best->stride + at];
        *to = from + (*to - from) * NUDGE;
    }
    centers_changed(trial);
}

double local_improve(local_search *search, weighted_rows rows, size_t tries)
{
    search->rows = rows;
    search->nearest = rf_alloc(search->task, rows.count * sizeof *search->nearest);
    search->distances = new_reals(search->task, rows.count);
    search->with_candidate = new_reals(search->task, rows.count);
    search->with_chosen = new_reals(search->task, rows.count);

    double lowest = search->has_best ? settle(search, &search->best) : INFINITY;
    for (size_t attempt = 0; attempt < tries; attempt++) {
        spread_centers(search);
        judge_trial(search, &lowest);
    }
    /* Until a move of each kind in a row has gained next to nothing. */
    for (size_t move = 0, idle = 0; move < MOVES_A_TRY * (tries - 1) && idle < 2; move++) {
        const double before = lowest;
        move_one_center(search, idle == 0);
        judge_trial(search, &lowest);
        idle = before - lowest > SMALL_GAIN * lowest ? 0 : idle + 1;
    }
    search->has_best = true;
    return lowest;
}
