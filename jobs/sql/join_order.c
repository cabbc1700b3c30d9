#include "join_order.h"

/* The cost of a row that is stored and indexed, or shuffled, where probing with one costs 1. */
#define BUILD_COST 4.0
#define SHUFFLE_COST 6.0

#define OTHER_SELECTIVITY (1.0 / 3)

/* The best way found to join a set. A cross product is worse than any cost. */
typedef struct {
    bool found;
    unsigned cross_products;
    double cost;
    double rows;
    size_t last;
    double growth;
} partial_order;

int key_side(const predicate *test, leaf_set joined, size_t added)
{
    for (int side = 0; side < 2; side++)
        if (test->sides[side] == 1U << added && test->sides[1 - side] != 0 &&
            (test->sides[1 - side] & ~joined) == 0)
            return side;
    return -1;
}

/* The right side of a left join comes after all that its conditions mention. */
static bool can_add(const join_input *input, leaf_set joined, size_t added)
{
    leaf_set mentioned = 0;
    for (size_t i = 0; i < input->on.count; i++)
        mentioned |= input->on.items[i].mentions;
    return !input->outer || (joined != 0 && (mentioned & ~joined & ~(1U << added)) == 0);
}

static partial_order extend(const join_problem *problem, partial_order before, leaf_set joined,
                            size_t added)
{
    const join_input *const input = &problem->inputs[added];
    const predicate_list tests = input->outer ? input->on : problem->where;
    bool has_key = false;
    double key_values = 1;
    double most_values = input->unfiltered_rows;
    double selectivity = 1;
    for (size_t i = 0; i < tests.count; i++) {
        const predicate *const test = &tests.items[i];
        if (key_side(test, joined, added) >= 0) {
            has_key = true;
            key_values *= test->distinct;
            most_values = fmax(most_values, test->distinct);
        } else if ((test->mentions & ~joined) == 1U << added) {
            selectivity *= OTHER_SELECTIVITY;
        }
    }
    const double growth = input->rows / fmax(1, fmin(key_values, most_values));
    const double rows =
        before.rows * (input->outer ? fmax(1, growth * selectivity) : growth * selectivity);
    const double work = input->rows <= problem->broadcast_rows
                            ? BUILD_COST * input->rows + before.rows
                            : SHUFFLE_COST * (input->rows + before.rows);
    return (partial_order){.found = true,
                           .cross_products = before.cross_products + !has_key,
                           .cost = before.cost + work + before.rows * growth,
                           .rows = rows,
                           .last = added,
                           .growth = input->outer ? fmax(1, growth * selectivity) : growth};
}

static bool is_better(const partial_order *candidate, const partial_order *best)
{
    if (!best->found || candidate->cross_products != best->cross_products)
        return !best->found || candidate->cross_products < best->cross_products;
    return candidate->cost < best->cost;
}

join_order choose_join_order(context *sql, const join_problem *problem)
{
    const leaf_set everything = (1U << problem->count) - 1;
    partial_order *const best = NEW_ARRAY(sql, partial_order, everything);
    for (leaf_set set = 1; set <= everything; set++)
        for (size_t last = problem->count; last-- > 0;) { /* a tie keeps the order written */
            const leaf_set rest = set & ~(1U << last);
            if (rest == set || (rest != 0 && !best[rest].found) ||
                !can_add(&problem->inputs[last], rest, last))
                continue;
            const partial_order candidate =
                rest != 0 ? extend(problem, best[rest], rest, last)
                          : (partial_order){
                                .found = true, .rows = problem->inputs[last].rows, .last = last};
            if (is_better(&candidate, &best[set]))
                best[set] = candidate;
        }

    join_order order = {};
    leaf_set set = everything;
    for (size_t i = problem->count; i-- > 0; set &= ~(1U << best[set].last)) {
        order.inputs[i] = best[set].last;
        order.growth[i] = best[set].growth;
    }
    return order;
}
