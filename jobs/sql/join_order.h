/* The cheapest order to join some inputs in, by dynamic programming over their sets (Selinger). */
#ifndef SQL_JOIN_ORDER_H
#define SQL_JOIN_ORDER_H

#include "relation.h"

typedef uint32_t leaf_set; /* a bit for each, by its index in the block */

typedef struct {
    expr *test;
    leaf_set mentions;
    leaf_set sides[2]; /* of an equality, what each side mentions */
    double distinct;   /* and how many values the more varied side takes */
} predicate;

typedef LIST(predicate) predicate_list;

typedef struct {
    double rows; /* after its own filters */
    double unfiltered_rows;
    bool outer;
    predicate_list on;
} join_input;

typedef struct {
    size_t count;
    join_input inputs[MAX_LEAVES];
    predicate_list where;
    double broadcast_rows;
} join_problem;

/* The first input is streamed, and each of the others is joined to the result so far. */
typedef struct {
    size_t inputs[MAX_LEAVES];
    double growth[MAX_LEAVES]; /* by each join's keys */
} join_order;

join_order choose_join_order(context *sql, const join_problem *problem);

/* If the predicate equates the input `added` with some of `joined`, its side for `added`.
 * Else -1. */
int key_side(const predicate *test, leaf_set joined, size_t added);

#endif
