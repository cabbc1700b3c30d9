#include "reduce/evaluate.h"

#include "base/error.h"

/* A sum's term that its limbs could not take. */
typedef struct {
    uint64_t place; /* the tally's number over the element's */
    int32_t exponent;
    int128 weight;
} outlier;

/* What the parts of the current key have given one aggregate. */
typedef struct {
    bool found;
    int64_t distinct;
    rf_value below, above; /* a quantile lies between them */
} from_parts;

struct evaluator {
    const aggregate_plan *plan;
    merger *parts;
    const record *part;
    batch_builder *into;
    size_t first_column;

    const uint64_t *state;
    buffer outliers;
    from_parts *gathered;
    size_t *users; /* the aggregates of the tally whose parts are being read */
};

evaluator *evaluator_create(const aggregate_plan *plan, merger *parts, batch_builder *into,
                            size_t first_column)
{
    evaluator *const finisher = xmalloc(sizeof *finisher);
    *finisher = (evaluator){.plan = plan,
                            .parts = parts,
                            .part = merge_next(parts),
                            .into = into,
                            .first_column = first_column,
                            .gathered = xcalloc(plan->aggregate_count, sizeof(from_parts)),
                            .users = xcalloc(plan->aggregate_count, sizeof(size_t))};
    return finisher;
}

void evaluator_destroy(evaluator *finisher)
{
    if (finisher == nullptr)
        return;
    buffer_free(&finisher->outliers);
    free(finisher->gathered);
    free(finisher->users);
    free(finisher);
}

static const uint64_t *words_of(const evaluator *finisher, size_t number, size_t element)
{
    const tally *const kept = &finisher->plan->tallies[number];
    return finisher->state + kept->word + element * kept->words;
}

static double quantile_rank(const evaluator *finisher, const aggregate *wanted)
{
    return quantile_place(wanted, *words_of(finisher, wanted->count, 0));
}

static void note_outlier(evaluator *finisher, uint64_t number, const char *rest, int128 weight)
{
    rf_value element;
    rf_value exponent;
    key_get_number(key_get_number(rest, RF_INT, &element), RF_INT, &exponent);
    const outlier item = {number << 32 | (uint64_t)element.integer, (int32_t)exponent.integer,
                          weight};
    buffer_put(&finisher->outliers, &item, sizeof item);
}

/* A value that stands after `before` smaller ones. For its weight, see condense.h. */
static void note_value(evaluator *finisher, size_t index, const char *rest, uint64_t before,
                       int128 weight)
{
    const uint64_t count = (uint64_t)weight;
    const aggregate *const wanted = &finisher->plan->aggregates[index];
    from_parts *const gathered = &finisher->gathered[index];
    gathered->found = true;
    gathered->distinct += 1 + (int64_t)(weight >> 64);
    if (wanted->kind == AGGREGATE_DISTINCT)
        return;
    const rf_type type = finisher->plan->tallies[wanted->main].type;
    const uint64_t rank = (uint64_t)quantile_rank(finisher, wanted);
    if (before <= rank && rank < before + count)
        key_get_number(rest, type, &gathered->below);
    if (before <= rank + 1)
        key_get_number(rest, type, &gathered->above);
}

static void note_candidate(evaluator *finisher, size_t index, const tally *kept, const char *rest)
{
    if (finisher->gathered[index].found)
        return;
    finisher->gathered[index].found = true;
    rest = key_skip_part(rest, finisher->plan->columns[kept->b].type, best_order(kept));
    key_get_row(rest, finisher->into, finisher->first_column + index, 1, finisher->into->rows);
}

static bool at_part_of(const evaluator *finisher, rf_text key, uint32_t *number)
{
    if (finisher->part == nullptr || !key_starts_with(finisher->part->key, key))
        return false;
    *number = part_tally(finisher->part->key.data + key.size);
    return true;
}

static void read_tally_parts(evaluator *finisher, rf_text key, uint32_t number)
{
    const tally *const kept = &finisher->plan->tallies[number];
    const bool is_sum = kept->kind == TALLY_SUM || kept->kind == TALLY_PRODUCT;
    size_t user_count = 0;
    for (size_t i = 0; i < finisher->plan->aggregate_count && !is_sum; i++)
        if (finisher->plan->aggregates[i].main == number)
            finisher->users[user_count++] = i;

    uint64_t before = 0;
    for (uint32_t next = 0; at_part_of(finisher, key, &next) && next == number;) {
        const char *const rest = finisher->part->key.data + key.size + TALLY_NUMBER_SIZE;
        const int128 weight = *(const int128 *)finisher->part->value.data;
        if (is_sum)
            note_outlier(finisher, number, rest, weight);
        for (size_t i = 0; i < user_count; i++) {
            if (kept->kind == TALLY_VALUES)
                note_value(finisher, finisher->users[i], rest, before, weight);
            else
                note_candidate(finisher, finisher->users[i], kept, rest);
        }
        before += (uint64_t)weight;
        finisher->part = merge_next(finisher->parts);
    }
}

/* Adds a sum's outliers to it, and returns 0, or what its infinities come to. */
static double add_outliers(const evaluator *finisher, uint64_t place, wide *total)
{
    const outlier *const outliers = (const outlier *)finisher->outliers.data;
    const size_t count = finisher->outliers.size / sizeof *outliers;
    size_t first = 0;
    for (size_t end = count; first < end;) {
        const size_t middle = (first + end) / 2;
        if (outliers[middle].place < place)
            first = middle + 1;
        else
            end = middle;
    }
    double infinite = 0;
    for (size_t i = first; i < count && outliers[i].place == place; i++) {
        if (outliers[i].exponent >= PLUS_INFINITY)
            infinite += outliers[i].exponent == PLUS_INFINITY ? INFINITY : -INFINITY;
        else
            wide_add_scaled(total, outliers[i].weight, outliers[i].exponent);
    }
    return isnan(infinite) ? RF_MISSING_REAL : infinite;
}

/* Returns as add_outliers. */
static double load_sum(const evaluator *finisher, size_t number, size_t element, wide *total)
{
    const tally *const kept = &finisher->plan->tallies[number];
    const int32_t low = kept->kind == TALLY_PRODUCT ? PRODUCT_LOW
                        : kept->type == RF_INT      ? 0
                                                    : REAL_SUM_LOW;
    wide_from_limbs(total, words_of(finisher, number, element), kept->words, low);
    return finisher->outliers.size > 0
               ? add_outliers(finisher, (uint64_t)number << 32 | element, total)
               : 0;
}

static double sum_or_mean(const evaluator *finisher, const aggregate *wanted, size_t element)
{
    const bool is_mean = wanted->kind == AGGREGATE_MEAN;
    const uint64_t count = is_mean || wanted->result.type != RF_VECTOR
                               ? *words_of(finisher, wanted->count, element)
                               : 1;
    if (count == 0)
        return RF_MISSING_REAL;
    wide total;
    const double infinite = load_sum(finisher, wanted->main, element, &total);
    return infinite != 0 ? infinite : scaled_value(wide_ratio(&total, is_mean ? count : 1, 1));
}

/* n * sum(x * y) - sum(x) * sum(y), exactly, so that nothing cancels. False for an
 * infinite term. */
static bool comoment(const evaluator *finisher, uint64_t count, size_t x, size_t y, size_t products,
                     wide *result)
{
    wide a;
    wide b;
    wide subtracted;
    if (load_sum(finisher, x, 0, &a) != 0 || load_sum(finisher, y, 0, &b) != 0)
        return false;
    wide_multiply(&subtracted, &a, &b);
    subtracted.negative = !subtracted.negative;
    load_sum(finisher, products, 0, &a);
    wide_from_limbs(&b, &count, 1, 0);
    wide_multiply(result, &a, &b);
    wide_add(result, &subtracted);
    return true;
}

static double spread(const evaluator *finisher, const aggregate *wanted)
{
    const uint64_t count = *words_of(finisher, wanted->count, 0);
    wide moment;
    if (count < 2 ||
        !comoment(finisher, count, wanted->main, wanted->main, wanted->squares, &moment))
        return RF_MISSING_REAL;
    const scaled variance = wide_ratio(&moment, count, count - 1);
    return scaled_value(wanted->kind == AGGREGATE_STD ? scaled_root(variance) : variance);
}

static double correlation(const evaluator *finisher, const aggregate *wanted)
{
    const uint64_t count = *words_of(finisher, wanted->count, 0);
    wide xx;
    wide yy;
    wide xy;
    if (!comoment(finisher, count, wanted->main, wanted->main, wanted->squares, &xx) ||
        !comoment(finisher, count, wanted->other_sum, wanted->other_sum, wanted->other_squares,
                  &yy) ||
        !comoment(finisher, count, wanted->main, wanted->other_sum, wanted->products, &xy) ||
        xx.size == 0 || yy.size == 0)
        return RF_MISSING_REAL;
    const scaled x = wide_ratio(&xx, 1, 1);
    const scaled y = wide_ratio(&yy, 1, 1);
    const scaled above = wide_ratio(&xy, 1, 1);
    const scaled below = scaled_root((scaled){x.mantissa * y.mantissa, x.exponent + y.exponent});
    return fmax(-1, fmin(1, scaled_value((scaled){above.mantissa / below.mantissa,
                                                  above.exponent - below.exponent})));
}

static bool integer_sum(const evaluator *finisher, const aggregate *wanted, int64_t *sum)
{
    const uint64_t *const limbs = words_of(finisher, wanted->main, 0);
    *sum = (int64_t)limbs[0];
    if ((int64_t)limbs[1] != *sum >> 63 || rf_missing(*sum))
        return fail("the sum of '%s' is beyond a 64-bit integer; read the column as a real, with "
                    "--type COLUMN=real",
                    finisher->plan->columns[finisher->plan->tallies[wanted->main].a].name);
    if (*words_of(finisher, wanted->count, 0) == 0)
        *sum = RF_MISSING_INT;
    return true;
}

static rf_value extreme(const evaluator *finisher, const aggregate *wanted, bool negated)
{
    const uint64_t ordered = *words_of(finisher, wanted->main, 0);
    if (ordered == 0)
        return missing_value(wanted->result.type);
    if (wanted->result.type == RF_REAL)
        return rf_real_(negated ? -real_from_ordered(ordered) : real_from_ordered(ordered));
    const int64_t value = (int64_t)(ordered ^ (uint64_t)1 << 63);
    return rf_int_(negated ? -value : value);
}

static rf_value interpolate(const from_parts *between, double rank)
{
    const double fraction = rank - floor(rank);
    const rf_value below = between->below;
    const rf_value above = between->above;
    if (below.type == RF_TIME)
        return rf_int_(below.integer +
                       llround(fraction * (double)((int128)above.integer - below.integer)));
    const double low = below.type == RF_INT ? (double)below.integer : below.real;
    const double high = above.type == RF_INT ? (double)above.integer : above.real;
    if (fraction == 0 || low == high)
        return rf_real_(low);
    const double value = isfinite(high - low) ? low + fraction * (high - low)
                                              : low * (1 - fraction) + high * fraction;
    return rf_real_(isnan(value) ? RF_MISSING_REAL : value);
}

/* The column's type is the aggregate's; a time is returned as an int. */
static rf_value scalar_value(const evaluator *finisher, const aggregate *wanted,
                             const from_parts *gathered)
{
    const tally_kind kind = finisher->plan->tallies[wanted->main].kind;
    switch (wanted->kind) {
    case AGGREGATE_COUNT:
        return rf_int_((int64_t)*words_of(finisher, wanted->main, 0));
    case AGGREGATE_DISTINCT:
        return rf_int_(gathered->distinct);
    case AGGREGATE_SUM:
    case AGGREGATE_MEAN:
        return rf_real_(sum_or_mean(finisher, wanted, 0));
    case AGGREGATE_VAR:
    case AGGREGATE_STD:
        return rf_real_(spread(finisher, wanted));
    case AGGREGATE_CORR:
        return rf_real_(correlation(finisher, wanted));
    default:
        if (kind == TALLY_MIN || kind == TALLY_MAX)
            return extreme(finisher, wanted, kind == TALLY_MIN);
        return gathered->found ? interpolate(gathered, quantile_rank(finisher, wanted))
                               : missing_value(wanted->result.type);
    }
}

static bool evaluate_one(evaluator *finisher, size_t index)
{
    const aggregate *const wanted = &finisher->plan->aggregates[index];
    const from_parts *const gathered = &finisher->gathered[index];
    const tally_kind kind = finisher->plan->tallies[wanted->main].kind;
    const size_t column = finisher->first_column + index;
    const size_t row = finisher->into->rows;
    void *const values = builder_values(finisher->into, column);
    if (wanted->kind == AGGREGATE_SUM && wanted->result.type == RF_INT)
        return integer_sum(finisher, wanted, (int64_t *)values + row);
    if (wanted->result.type == RF_VECTOR) {
        for (size_t i = 0; i < wanted->result.width; i++)
            ((double *)values)[row * wanted->result.width + i] = sum_or_mean(finisher, wanted, i);
    } else if (!(gathered->found && (kind == TALLY_FIRST || kind == TALLY_LAST))) {
        const rf_value value = scalar_value(finisher, wanted, gathered);
        builder_set(finisher->into, column, row, &value);
    }
    return true;
}

bool evaluate(evaluator *finisher, rf_text key, const uint64_t *state)
{
    finisher->state = state;
    bool has_parts = false;
    for (uint32_t number = 0; at_part_of(finisher, key, &number); has_parts = true)
        read_tally_parts(finisher, key, number);
    for (size_t i = 0; i < finisher->plan->aggregate_count; i++)
        if (!evaluate_one(finisher, i))
            return false;
    if (has_parts) {
        memset(finisher->gathered, 0, finisher->plan->aggregate_count * sizeof(from_parts));
        finisher->outliers.size = 0;
    }
    return true;
}
