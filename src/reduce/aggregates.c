#include "reduce/aggregates.h"

#include "base/error.h"

/* Operands are numbered before the count of columns is known, so paired ones start here. */
#define FIRST_PAIRED (SIZE_MAX / 2)

enum { MOST_TALLIES_EACH = 6 };

#define BIT(type) (1U << (type))
#define NUMBERS (BIT(RF_INT) | BIT(RF_REAL))
#define ORDERED (NUMBERS | BIT(RF_TIME) | BIT(RF_TEXT))

static const struct {
    const char *name;
    size_t operands;
    unsigned types;
} functions[] = {
    [AGGREGATE_COUNT] = {"count", 1, ORDERED},
    [AGGREGATE_DISTINCT] = {"distinct", 1, ORDERED},
    [AGGREGATE_SUM] = {"sum", 1, NUMBERS | BIT(RF_VECTOR)},
    [AGGREGATE_MEAN] = {"mean", 1, NUMBERS | BIT(RF_VECTOR)},
    [AGGREGATE_VAR] = {"var", 1, NUMBERS},
    [AGGREGATE_STD] = {"std", 1, NUMBERS},
    [AGGREGATE_CORR] = {"corr", 2, NUMBERS},
    [AGGREGATE_MIN] = {"min", 1, ORDERED},
    [AGGREGATE_MAX] = {"max", 1, ORDERED},
    [AGGREGATE_ARG_MIN] = {"arg_min", 2, ORDERED},
    [AGGREGATE_ARG_MAX] = {"arg_max", 2, ORDERED},
    [AGGREGATE_MEDIAN] = {"median", 1, NUMBERS | BIT(RF_TIME)},
    [AGGREGATE_QUANTILE] = {"quantile", 1, NUMBERS | BIT(RF_TIME)},
};

static size_t tally_words(tally_kind kind, rf_type type)
{
    switch (kind) {
    case TALLY_SUM:
        return type == RF_INT ? INT_SUM_LIMBS : REAL_SUM_LIMBS;
    case TALLY_PRODUCT:
        return PRODUCT_LIMBS;
    case TALLY_VALUES:
        return 0;
    case TALLY_FIRST:
    case TALLY_LAST:
        return BEST_WORDS;
    default:
        return 1;
    }
}

static size_t need_tally(aggregate_plan *plan, tally_kind kind, size_t a, size_t b)
{
    for (size_t i = 0; i < plan->tally_count; i++)
        if (plan->tallies[i].kind == kind && plan->tallies[i].a == a && plan->tallies[i].b == b)
            return i;
    const rf_field operand =
        kind == TALLY_ROWS || a >= FIRST_PAIRED ? (rf_field){.type = RF_REAL} : plan->columns[a];
    const tally added = {kind,
                         a,
                         b,
                         operand.type,
                         MAX(operand.width, 1),
                         plan->state_words,
                         tally_words(kind, operand.type)};
    plan->state_words += added.words * added.elements;
    plan->tallies[plan->tally_count] = added;
    return plan->tally_count++;
}

static size_t need_paired(aggregate_plan *plan, size_t column, size_t partner)
{
    plan->paired[plan->paired_count] = (paired_operand){column, partner};
    return FIRST_PAIRED + plan->paired_count++;
}

static void plan_moments(aggregate_plan *plan, aggregate *made, size_t a)
{
    made->count = need_tally(plan, TALLY_COUNT, a, a);
    made->main = need_tally(plan, TALLY_SUM, a, a);
    made->squares = need_tally(plan, TALLY_PRODUCT, a, a);
    made->result.type = RF_REAL;
}

static void plan_correlation(aggregate_plan *plan, aggregate *made, size_t a, size_t b)
{
    const size_t x = need_paired(plan, a, b);
    const size_t y = need_paired(plan, b, a);
    plan_moments(plan, made, x);
    made->other_sum = need_tally(plan, TALLY_SUM, y, y);
    made->other_squares = need_tally(plan, TALLY_PRODUCT, y, y);
    made->products = need_tally(plan, TALLY_PRODUCT, x, y);
}

static void plan_tallies(aggregate_plan *plan, aggregate *made, size_t a, size_t b)
{
    const rf_type type = plan->columns[a].type;
    const bool is_mean = made->kind == AGGREGATE_MEAN;
    made->result = plan->columns[a];
    switch (made->kind) {
    case AGGREGATE_COUNT:
    case AGGREGATE_DISTINCT:
        made->main =
            need_tally(plan, made->kind == AGGREGATE_COUNT ? TALLY_COUNT : TALLY_VALUES, a, a);
        made->result.type = RF_INT;
        break;
    case AGGREGATE_SUM:
    case AGGREGATE_MEAN:
        made->main = need_tally(plan, TALLY_SUM, a, a);
        if (is_mean || type != RF_VECTOR)
            made->count = need_tally(plan, TALLY_COUNT, a, a);
        made->result.type = is_mean && type == RF_INT ? RF_REAL : type;
        break;
    case AGGREGATE_VAR:
    case AGGREGATE_STD:
        plan_moments(plan, made, a);
        break;
    case AGGREGATE_CORR:
        plan_correlation(plan, made, a, b);
        break;
    case AGGREGATE_MIN:
    case AGGREGATE_ARG_MIN:
        made->main = need_tally(plan, a == b && type != RF_TEXT ? TALLY_MIN : TALLY_FIRST, a, b);
        break;
    case AGGREGATE_MAX:
    case AGGREGATE_ARG_MAX:
        made->main = need_tally(plan, a == b && type != RF_TEXT ? TALLY_MAX : TALLY_LAST, a, b);
        break;
    case AGGREGATE_MEDIAN:
    case AGGREGATE_QUANTILE:
        made->main = need_tally(plan, TALLY_VALUES, a, a);
        made->count = need_tally(plan, TALLY_COUNT, a, a);
        made->result.type = type == RF_TIME ? RF_TIME : RF_REAL;
        break;
    }
}

/* A declared column by name, or a bare type, which adds a column. */
static bool parse_operand(aggregate_plan *plan, declaration *list, size_t declared, size_t *column)
{
    declaration ahead = *list;
    const char *const name = take_name(&ahead);
    /* From the end, so that a value hides a key column of the same name. */
    for (size_t i = declared; name != nullptr && i-- > 0;) {
        if (strcmp(plan->columns[i].name, name) == 0) {
            *list = ahead;
            *column = i;
            return true;
        }
    }
    *column = plan->column_count++;
    plan->columns[*column].name = name;
    return take_type(list, &plan->columns[*column]) ||
           declaration_expected(list, "a type, or a column of .values,");
}

static bool parse_arguments(aggregate_plan *plan, declaration *list, size_t declared,
                            aggregate *made)
{
    if (made->kind == AGGREGATE_COUNT && take_symbol(list, ')')) {
        made->main = need_tally(plan, TALLY_ROWS, 0, 0);
        made->result.type = RF_INT;
        return true;
    }
    size_t operands[2] = {};
    const size_t count = functions[made->kind].operands;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !take_symbol(list, ','))
            return declaration_expected(list, "a second column");
        if (!parse_operand(plan, list, declared, &operands[i]))
            return false;
        const rf_field *const column = &plan->columns[operands[i]];
        if ((functions[made->kind].types & BIT(column->type)) == 0)
            return fail("cannot take the %s of the %s column '%s'", functions[made->kind].name,
                        type_name(column->type), column->name);
    }
    if (made->kind == AGGREGATE_QUANTILE &&
        !(take_symbol(list, ',') && take_number(list, &made->fraction) && made->fraction >= 0 &&
          made->fraction <= 1))
        return declaration_expected(list, "a fraction from 0 to 1");
    plan_tallies(plan, made, operands[0], operands[count - 1]);
    return take_symbol(list, ')') || declaration_expected(list, "a closing bracket");
}

static bool parse_aggregate(aggregate_plan *plan, declaration *list, size_t declared)
{
    size_t kind = 0;
    while (kind < COUNT_OF(functions) && !take_keyword(list, functions[kind].name))
        kind++;
    if (kind == COUNT_OF(functions) || !take_symbol(list, '('))
        return declaration_expected(list,
                                    "an aggregate, such as count(), sum(x) or quantile(x, 0.9),");

    aggregate *const made = &plan->aggregates[plan->aggregate_count++];
    *made = (aggregate){.kind = (aggregate_kind)kind, .fraction = 0.5};
    if (!parse_arguments(plan, list, declared, made))
        return false;
    made->result.name = take_keyword(list, "as") ? take_name(list) : functions[kind].name;
    return made->result.name != nullptr || declaration_expected(list, "a name");
}

bool aggregates_parse(aggregate_plan *plan, const char *text, rf_schema key, rf_schema values,
                      arena *pool)
{
    declaration list = declaration_start("reduce", text, pool);
    const size_t most = declaration_capacity(&list);
    const size_t declared = key.count + values.count;
    *plan =
        (aggregate_plan){.columns = arena_zeroed(pool, (declared + most + 1) * sizeof(rf_field)),
                         .column_count = declared,
                         .paired = arena_zeroed(pool, 2 * most * sizeof(paired_operand)),
                         .tallies = arena_zeroed(pool, MOST_TALLIES_EACH * most * sizeof(tally)),
                         .aggregates = arena_zeroed(pool, most * sizeof(aggregate))};
    memcpy(plan->columns, key.fields, key.count * sizeof(rf_field));
    memcpy(plan->columns + key.count, values.fields, values.count * sizeof(rf_field));
    while (declaration_has_item(&list))
        parse_aggregate(plan, &list, declared);

    for (tally *each = plan->tallies; each < plan->tallies + plan->tally_count; each++) {
        if (each->a >= FIRST_PAIRED) {
            each->a += plan->column_count - FIRST_PAIRED;
            each->b += plan->column_count - FIRST_PAIRED;
        }
    }
    return !failed();
}

void aggregates_merge(const void *plan, void *into, const void *other)
{
    const aggregate_plan *const planned = plan;
    for (const tally *each = planned->tallies; each < planned->tallies + planned->tally_count;
         each++) {
        uint64_t *const ours = (uint64_t *)into + each->word;
        const uint64_t *const theirs = (const uint64_t *)other + each->word;
        if (each->kind == TALLY_MIN || each->kind == TALLY_MAX) {
            *ours = MAX(*ours, *theirs);
        } else if (each->kind == TALLY_FIRST || each->kind == TALLY_LAST) {
            if (memcmp(theirs, ours, BEST_WORDS * sizeof *ours) > 0)
                memcpy(ours, theirs, BEST_WORDS * sizeof *ours);
        } else {
            for (size_t i = 0; i < each->elements; i++)
                limbs_add(ours + i * each->words, theirs + i * each->words, each->words);
        }
    }
}

void parts_merge(const void *, void *into, const void *other)
{
    limbs_add(into, other, sizeof(int128) / sizeof(uint64_t));
}
