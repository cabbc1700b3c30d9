/* A block as one flow: sorting its conditions into filters and join keys, and laying out joins. */
#include "functions.h"
#include "join_order.h"
#include "plan.h"

typedef struct {
    plan *all;
    const block *rows;
    join_problem problem;
    expr_list filters[MAX_LEAVES]; /* that mention one leaf alone */
    flow flows[MAX_LEAVES];
} joining;

static bool implies(const expr *condition, const expr *fact)
{
    if (is_call(condition, "AND") || is_call(condition, "OR")) {
        const bool left = implies(condition->arguments.items[0], fact);
        const bool right = implies(condition->arguments.items[1], fact);
        return is_call(condition, "AND") ? left || right : left && right;
    }
    return condition == fact;
}

/* An equality that every branch of an OR has can be a join's key. */
static void add_shared_equalities(context *sql, const expr *whole, expr *branch, expr_list *parts)
{
    if (is_call(branch, "AND") || is_call(branch, "OR"))
        add_shared_equalities(sql, whole, branch->arguments.items[0], parts);
    if (is_call(branch, "AND"))
        add_shared_equalities(sql, whole, branch->arguments.items[1], parts);
    if (is_call(branch, "=") && implies(whole, branch))
        add_once(sql, parts, branch);
}

static void split_conditions(context *sql, expr_list conditions, expr_list *parts)
{
    for (size_t i = 0; i < conditions.count; i++) {
        expr *const condition = conditions.items[i];
        if (is_call(condition, "OR"))
            add_shared_equalities(sql, condition, condition, parts);
        if (is_call(condition, "AND"))
            split_conditions(sql, condition->arguments, parts);
        else if (condition != make_integer(sql, TYPE_BOOL, true))
            add_once(sql, parts, condition);
    }
}

static leaf_set leaves_in(const block *rows, const expr *value)
{
    leaf_set set = 0;
    for (size_t i = 0; value->kind == EXPR_VARIABLE && i < rows->leaves.count; i++)
        set |= (leaf_set)(rows->leaves.items[i] == value->leaf) << i;
    for (size_t i = 0; i < value->arguments.count; i++)
        set |= leaves_in(rows, value->arguments.items[i]);
    return set;
}

static predicate predicate_of(const block *rows, expr *test)
{
    predicate made = {.test = test, .mentions = leaves_in(rows, test)};
    for (size_t side = 0; side < 2 && is_call(test, "="); side++)
        made.sides[side] = leaves_in(rows, test->arguments.items[side]);
    return made;
}

/* In WHERE, a condition on the right side of a left join must see the rows that found no match. */
static void sort_where(joining *state, expr_list extra)
{
    context *const sql = state->all->sql;
    expr_list parts = {};
    split_conditions(sql, state->rows->conditions, &parts);
    split_conditions(sql, extra, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const predicate test = predicate_of(state->rows, parts.items[i]);
        const size_t first = test.mentions == 0 ? 0 : (size_t)__builtin_ctz(test.mentions);
        if (test.mentions >> first <= 1 && !state->rows->leaves.items[first]->outer)
            APPEND(sql, state->filters[first], test.test);
        else
            APPEND(sql, state->problem.where, test);
    }
}

static void sort_on(joining *state, size_t index)
{
    context *const sql = state->all->sql;
    expr_list parts = {};
    split_conditions(sql, state->rows->leaves.items[index]->on, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const predicate test = predicate_of(state->rows, parts.items[i]);
        if ((test.mentions & ~(1U << index)) == 0)
            APPEND(sql, state->filters[index], test.test);
        else
            APPEND(sql, state->problem.inputs[index].on, test);
    }
}

static void collect_tested(context *sql, predicate_list tests, expr_list *variables)
{
    for (size_t i = 0; i < tests.count; i++)
        collect_variables(sql, EXPRS(tests.items[i].test), variables);
}

static expr_list owned_by(context *sql, const leaf *owner, expr_list variables)
{
    expr_list owned = {};
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i]->leaf == owner)
            APPEND(sql, owned, variables.items[i]);
    return owned;
}

static void estimate_keys(joining *state, predicate_list tests)
{
    for (size_t i = 0; i < tests.count; i++) {
        predicate *const test = &tests.items[i];
        for (size_t side = 0; side < 2 && test->sides[0] != 0 && test->sides[1] != 0; side++) {
            const join_input *const input =
                &state->problem.inputs[__builtin_ctz(test->sides[side])];
            test->distinct =
                fmax(test->distinct, distinct_values(state->all, test->test->arguments.items[side],
                                                     input->unfiltered_rows));
        }
    }
}

static void estimate_inputs(joining *state)
{
    join_problem *const problem = &state->problem;
    for (size_t i = 0; i < problem->count; i++) {
        problem->inputs[i].outer = state->rows->leaves.items[i]->outer;
        problem->inputs[i].unfiltered_rows = source_rows(state->all, &state->flows[i]);
        problem->inputs[i].rows = flow_rows(state->all, &state->flows[i]);
    }
    estimate_keys(state, problem->where);
    for (size_t i = 0; i < problem->count; i++)
        estimate_keys(state, problem->inputs[i].on);
}

static expr *both(context *sql, expr *first, expr *second)
{
    return first == nullptr ? second : CALL(sql, second->at, "AND", first, second);
}

/* The keys of the two sides. A cross product is a join on a constant. */
static void choose_keys(context *sql, predicate_list tests, leaf_set joined, size_t added,
                        expr_list *left, expr_list *right)
{
    for (size_t i = 0; i < tests.count; i++) {
        const int side = key_side(&tests.items[i], joined, added);
        if (side >= 0) {
            APPEND(sql, *left, tests.items[i].test->arguments.items[1 - side]);
            APPEND(sql, *right, tests.items[i].test->arguments.items[side]);
        }
    }
    if (left->count == 0) {
        APPEND(sql, *left, make_integer(sql, TYPE_INT, 0));
        APPEND(sql, *right, make_integer(sql, TYPE_INT, 0));
    }
}

/* What a left join asks besides its keys. A test of the left side alone makes its key NULL. */
static void add_outer_tests(context *sql, step *join, predicate_list on, leaf_set joined,
                            size_t added)
{
    expr *left_test = nullptr;
    for (size_t i = 0; i < on.count; i++) {
        if ((on.items[i].mentions & ~joined) == 0)
            left_test = both(sql, left_test, on.items[i].test);
        else if (key_side(&on.items[i], joined, added) < 0)
            join->condition = both(sql, join->condition, on.items[i].test);
    }
    if (left_test != nullptr)
        join->keys.items[0] = CALL(sql, left_test->at, "CASE WHEN", left_test, join->keys.items[0],
                                   make_null(sql, TYPE(TYPE_NULL)));
}

/* Adds a join, and the filters that then have all they mention. Returns the right side's keys. */
static expr_list add_join(joining *state, flow *rows, leaf_set joined, size_t added, double growth)
{
    context *const sql = state->all->sql;
    const join_input *const input = &state->problem.inputs[added];
    const predicate_list where = state->problem.where;
    step join = {.outer = input->outer, .growth = growth};
    expr_list right_keys = {};
    choose_keys(sql, input->outer ? input->on : where, joined, added, &join.keys, &right_keys);
    add_outer_tests(sql, &join, input->on, joined, added);
    APPEND(sql, rows->steps, join);
    for (size_t i = 0; i < where.count; i++)
        if ((where.items[i].mentions & ~joined) == 1U << added &&
            (input->outer || key_side(&where.items[i], joined, added) < 0))
            add_filters(sql, rows, EXPRS(where.items[i].test));
    return right_keys;
}

/* Rows are ordered by their positions in each leaf in turn, as FROM lists them. */
static void order_rows(joining *state, flow *rows, const join_order *order)
{
    rows->order = (expr_list){};
    for (size_t i = 0; i < state->problem.count; i++) {
        if (state->flows[i].order.count > 0)
            APPEND(state->all->sql, rows->order, state->flows[i].position);
        if (order->inputs[i] != i)
            rows->arrives = order->inputs[0] == 0 ? ORDER_KEPT_IF_KEYS_UNIQUE : ORDER_LOST;
    }
}

static flow lay_out_joins(joining *state, expr_list wanted)
{
    context *const sql = state->all->sql;
    estimate_inputs(state);
    const join_order order = choose_join_order(sql, &state->problem);
    table whole = {.rows = state->flows[order.inputs[0]], .values = wanted};
    order_rows(state, &whole.rows, &order);

    size_t join_steps[MAX_LEAVES];
    expr_list right_keys[MAX_LEAVES];
    leaf_set joined = 1U << order.inputs[0];
    for (size_t i = 1; i < state->problem.count; i++) {
        join_steps[i] = whole.rows.steps.count;
        right_keys[i] = add_join(state, &whole.rows, joined, order.inputs[i], order.growth[i]);
        joined |= 1U << order.inputs[i];
    }
    for (size_t i = 1; i < state->problem.count; i++) {
        const expr_list carried = owned_by(sql, state->rows->leaves.items[order.inputs[i]],
                                           variables_from(sql, &whole, join_steps[i]));
        whole.rows.steps.items[join_steps[i]].right =
            join_side(state->all, state->flows[order.inputs[i]], right_keys[i], carried);
    }
    return whole.rows;
}

flow plan_block(plan *all, const block *rows, expr_list wanted, expr_list filters, bool ordered)
{
    context *const sql = all->sql;
    joining *const state = NEW(sql, joining);
    state->all = all;
    state->rows = rows;
    state->problem.count = rows->leaves.count;
    state->problem.broadcast_rows = all->broadcast_rows;

    expr_list needed = {};
    collect_variables(sql, wanted, &needed);
    sort_where(state, filters);
    collect_tested(sql, state->problem.where, &needed);
    for (size_t i = 0; i < rows->leaves.count; i++) {
        sort_on(state, i);
        collect_tested(sql, state->problem.inputs[i].on, &needed);
    }
    for (size_t i = 0; i < rows->leaves.count; i++) {
        leaf *const from = rows->leaves.items[i];
        state->flows[i] =
            plan_leaf(all, from, owned_by(sql, from, needed), state->filters[i], ordered);
    }
    return rows->leaves.count == 1 ? state->flows[0] : lay_out_joins(state, wanted);
}

static bool is_joined_later(const flow *rows, size_t first_step, const expr *variable)
{
    for (size_t i = first_step; i < rows->steps.count; i++) {
        const table *const right = rows->steps.items[i].right;
        if (right != nullptr && index_of(right->columns, variable) != NOT_FOUND)
            return true;
    }
    return false;
}

void shuffle_join(plan *all, table *target, size_t join_step)
{
    context *const sql = all->sql;
    const flow whole = target->rows;
    const expr_list later = variables_from(sql, target, join_step + 1);
    expr_list carried = {};
    for (size_t i = 0; i < later.count; i++)
        if (!is_joined_later(&whole, join_step, later.items[i]))
            APPEND(sql, carried, later.items[i]);

    flow front = whole;
    front.steps.count = join_step;
    flow back = {
        .shuffled = whole.steps.items[join_step], .order = whole.order, .arrives = ORDER_LOST};
    back.data = join_side(all, front, back.shuffled.keys, carried);
    for (size_t i = join_step + 1; i < whole.steps.count; i++)
        APPEND(sql, back.steps, whole.steps.items[i]);
    target->rows = back;
}
