/*
 * The built-in aggregates. Each is computed from tallies, which aggregates share: a mean is a sum
 * and a count. A key's state is its tallies' words, which start as zeros and merge exactly.
 *
 * What a fixed state cannot hold goes into parts: records whose key is the row's key, a tally's
 * number and something more, and whose value is a 128-bit weight. They sort right after their key,
 * and spill and shuffle like any record. They hold the values for quantiles and distinct counts,
 * the candidates for a least or greatest row, and terms too large or too small for a sum's limbs.
 */
#ifndef REDUCE_AGGREGATES_H
#define REDUCE_AGGREGATES_H

#include "base/declaration.h"
#include "reduce/exact.h"
#include "store/key.h"

typedef enum {
    TALLY_ROWS,
    TALLY_COUNT,
    TALLY_SUM,
    TALLY_PRODUCT, /* the sum of a * b */
    TALLY_MIN,     /* of numbers; kept negated, so that it merges as a maximum does */
    TALLY_MAX,
    TALLY_VALUES, /* only parts: each value of a, with its count */
    TALLY_FIRST,  /* the a with the least b. Its words are the start of the best part, inverted */
    TALLY_LAST    /* the a with the greatest b */
} tally_kind;

/* A real sum's limbs count in 2^-128, and take terms below 2^64. A product's take their squares. */
enum {
    INT_SUM_LIMBS = 2,
    REAL_SUM_LIMBS = 4,
    REAL_SUM_LOW = -2,
    PRODUCT_LIMBS = 8,
    PRODUCT_LOW = -4,

    BEST_WORDS = 4,
    TALLY_NUMBER_SIZE = 4
};

/* A term's part is keyed by its element and exponent, and an infinity by one of these. */
enum { PART_EXPONENT_STEP = 16, PLUS_INFINITY = 1 << 20, MINUS_INFINITY };

typedef struct {
    tally_kind kind;
    size_t a, b;     /* operands */
    rf_type type;    /* of a */
    size_t elements; /* a vector's width, else 1 */
    size_t word;     /* where it starts in the state */
    size_t words;    /* for each element */
} tally;

/* An operand past the emitted columns: one of them as reals, missing wherever its partner is. */
typedef struct {
    size_t column, partner;
} paired_operand;

typedef enum {
    AGGREGATE_COUNT,
    AGGREGATE_DISTINCT,
    AGGREGATE_SUM,
    AGGREGATE_MEAN,
    AGGREGATE_VAR,
    AGGREGATE_STD,
    AGGREGATE_CORR,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_ARG_MIN,
    AGGREGATE_ARG_MAX,
    AGGREGATE_MEDIAN,
    AGGREGATE_QUANTILE
} aggregate_kind;

typedef struct {
    aggregate_kind kind;
    rf_field result;
    double fraction; /* of a quantile */
    /* Tallies, by number, where the kind has them. */
    size_t main, count, squares, other_sum, other_squares, products;
} aggregate;

typedef struct {
    rf_field *columns; /* emitted: the key's, then the values' */
    size_t column_count;
    paired_operand *paired;
    size_t paired_count;
    tally *tallies;
    size_t tally_count;
    aggregate *aggregates;
    size_t aggregate_count;
    size_t state_words;
} aggregate_plan;

/* Reads a table's `reduce`. The plan lives in the arena. */
bool aggregates_parse(aggregate_plan *plan, const char *text, rf_schema key, rf_schema values,
                      arena *pool);

/* value_combiners, for states (with the plan as context) and for parts. */
void aggregates_merge(const void *plan, void *into, const void *other);
void parts_merge(const void *unused, void *into, const void *other);

/* A part's tally, from the bytes after its row's key. */
static inline uint32_t part_tally(const char *encoded)
{
    uint32_t number = 0;
    memcpy(&number, encoded, sizeof number);
    return __builtin_bswap32(number);
}

/* Where among `count` sorted values a quantile lies, from 0. */
static inline double quantile_place(const aggregate *wanted, uint64_t count)
{
    return wanted->fraction * (double)(count - 1);
}

static inline key_part best_order(const tally *best)
{
    return (key_part){.descending = best->kind == TALLY_LAST};
}

#endif
