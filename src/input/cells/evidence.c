#include "input/cells/evidence.h"

bool evidence_merge(evidence *into, evidence more)
{
    const evidence before = *into;
    into->seen |= more.seen;
    if (more.narrowest != 0 && (into->narrowest == 0 || more.narrowest < into->narrowest))
        into->narrowest = more.narrowest;
    if (more.widest > into->widest)
        into->widest = more.widest;
    return memcmp(&before, into, sizeof before) != 0;
}

bool evidence_settles_text(evidence shown)
{
    const uint32_t seen = shown.seen;
    const int kinds = !!(seen & SEEN_NUMBER) + !!(seen & SEEN_TIME) + !!(seen & SEEN_VECTOR);
    return (seen & (SEEN_TEXT | SEEN_CODE)) || kinds > 1 || shown.narrowest != shown.widest;
}

static rf_type inferred_type(evidence shown)
{
    if (evidence_settles_text(shown))
        return RF_TEXT;
    if (shown.seen & SEEN_SPARSE)
        return RF_SPARSE;
    if (shown.seen & SEEN_VECTOR)
        return RF_VECTOR;
    if (shown.seen & SEEN_TIME)
        return RF_TIME;
    return shown.seen & SEEN_NUMBER ? RF_INT : RF_TEXT;
}

/*
 * With no decimal mark in sight, 1.234 has a decimal point unless the delimiter casts doubt on it.
 * So has 1,234 among commas, if it stands beside 776: a writer of three decimals would put 776,000.
 */
static bool decimal_is_ambiguous(uint32_t seen)
{
    if (!(seen & SEEN_UNSURE_NUMBER))
        return false;
    if (seen & SEEN_DECIMAL_MARK)
        return (seen & SEEN_DECIMAL_MARK) == SEEN_DECIMAL_MARK;
    return (seen & SEEN_OPEN_QUESTION) || ((seen & SEEN_UNSURE_COMMA) && !(seen & SEEN_WHOLE));
}

static void choose_decimal(reading *how, uint32_t seen, const read_options *options)
{
    how->decimal = seen & SEEN_DECIMAL_COMMA ? ',' : '.';
    if (options->decimal != 0)
        how->decimal = options->decimal;
    else
        how->ambiguous = decimal_is_ambiguous(seen);
}

static void choose_date_order(reading *how, uint32_t seen, const read_options *options)
{
    const uint32_t order = seen & SEEN_DATE_ORDER;
    how->day_first = order & SEEN_DAY_FIRST;
    if (options->date_format != nullptr)
        how->day_first = strcmp(options->date_format, "dmy") == 0;
    else
        how->ambiguous = (seen & SEEN_UNSURE_DATE) && (order == 0 || order == SEEN_DATE_ORDER);
}

reading reading_for(evidence shown, const column_request *request, const read_options *options)
{
    reading how = {.type = request->type, .decimal = '.'};
    if (how.type == 0)
        how.type = request->number ? RF_INT : inferred_type(shown);
    if (how.type == RF_INT || how.type == RF_REAL)
        choose_decimal(&how, shown.seen, options);
    else if (how.type == RF_TIME)
        choose_date_order(&how, shown.seen, options);
    else if (how.type == RF_VECTOR)
        how.width = request->width != 0 ? request->width : shown.widest;

    const uint32_t fractions =
        SEEN_REAL | (how.decimal == '.' ? SEEN_UNSURE_POINT : SEEN_UNSURE_COMMA);
    if (request->type == 0 && how.type == RF_INT && (shown.seen & fractions))
        how.type = RF_REAL;
    return how;
}

bool readings_agree(const reading *a, const reading *b)
{
    return a->type == b->type && a->width == b->width && a->decimal == b->decimal &&
           a->day_first == b->day_first;
}
