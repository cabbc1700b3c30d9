/* A user's two kinds of reducer, and a histogram, from one pass over "k int, x real". */
#include <rankfold.h>

enum { BINS = 4 };

typedef struct {
    rf_sum sum;
    int64_t least;
} summary;

static void start(void *state)
{
    ((summary *)state)->least = INT64_MAX;
}

static void add(void *state, const rf_batch *values, size_t row)
{
    summary *const total = state;
    const double x = rf_reals(values, 0)[row];
    rf_sum_add(&total->sum, x);
    total->least = (int64_t)x < total->least ? (int64_t)x : total->least;
}

static void merge(void *state, const void *other)
{
    summary *const total = state;
    const summary *const more = other;
    rf_sum_merge(&total->sum, &more->sum);
    total->least = more->least < total->least ? more->least : total->least;
}

static void finish(rf_task *task, const void *state)
{
    const summary *const total = state;
    rf_emit(task, rf_sum_value(&total->sum), total->least);
}

/* The count, the first and last value, and how often a value is below the one before it. */
static void walk(rf_task *task, const rf_batch *)
{
    int64_t count = 0;
    int64_t falls = 0;
    double first = 0;
    double last = 0;
    for (const rf_batch *values = nullptr; (values = rf_next_values(task)) != nullptr;) {
        for (size_t row = 0; row < values->rows; row++, count++) {
            const double x = rf_reals(values, 0)[row];
            first = count == 0 ? x : first;
            falls += count > 0 && x < last;
            last = x;
        }
    }
    rf_emit(task, count, first, last, falls);
}

static void map(rf_task *task, const rf_batch *in)
{
    for (size_t table = 0; table < 3; table++)
        rf_emit_batch(task, table, in);
    for (size_t row = 0; row < in->rows; row++) {
        double bins[BINS] = {};
        bins[(int64_t)rf_reals(in, 1)[row] % BINS] = 1;
        rf_emit_to(task, 3, rf_ints(in, 0)[row], ((rf_vector){bins, BINS}));
    }
}

#define BY_KEY .key = "k int", .values = "x real"
#define WALKED .walk = walk, .yields = "count int, first real, last real, falls int"

RF_JOB(.summary = "Reducers of a user's own", .reads = "k int, x real", .map = map,
       .tables = RF_TABLES(
           {BY_KEY, .yields = "sum real, least int",
            .combiner = &(const rf_combiner){sizeof(summary), start, add, merge, finish}},
           {.name = "in_order", BY_KEY, WALKED}, {.name = "sorted", BY_KEY, WALKED, .order = "x"},
           {.name = "histogram", .key = "k int", .reduce = "sum(vector[4]) as bins"}));
