/* What a column's values have shown, and the way to read it that follows. */
#ifndef INPUT_CELLS_EVIDENCE_H
#define INPUT_CELLS_EVIDENCE_H

#include "input/input.h"

/* Kinds of value that were seen. Checkpoints store these numbers. */
enum {
    SEEN_TEXT = 1 << 0,
    SEEN_CODE = 1 << 1, /* 0420 or a 20-digit id: a number only if one is asked for */
    SEEN_VECTOR = 1 << 2,
    SEEN_SPARSE = 1 << 3,

    SEEN_WHOLE = 1 << 4,
    SEEN_REAL = 1 << 5,
    SEEN_DECIMAL_POINT = 1 << 6,  /* 1.5 or 1,234,567 */
    SEEN_DECIMAL_COMMA = 1 << 7,  /* 1,5 or 1.234.567 */
    SEEN_UNSURE_POINT = 1 << 8,   /* 1.234 */
    SEEN_UNSURE_COMMA = 1 << 9,   /* 1,234 */
    SEEN_OPEN_QUESTION = 1 << 10, /* either, where the delimiter does not suggest a decimal point */

    SEEN_TIME = 1 << 11,
    SEEN_DAY_FIRST = 1 << 12,   /* 31/01/2020 */
    SEEN_MONTH_FIRST = 1 << 13, /* 01/31/2020 */
    SEEN_UNSURE_DATE = 1 << 14, /* 01/02/2020 */

    SEEN_UNSURE_NUMBER = SEEN_UNSURE_POINT | SEEN_UNSURE_COMMA,
    SEEN_NUMBER = SEEN_WHOLE | SEEN_REAL | SEEN_UNSURE_NUMBER,
    SEEN_DECIMAL_MARK = SEEN_DECIMAL_POINT | SEEN_DECIMAL_COMMA,
    SEEN_DATE_ORDER = SEEN_DAY_FIRST | SEEN_MONTH_FIRST
};

/* Starts as zeros. */
typedef struct {
    uint32_t seen;
    uint32_t narrowest; /* of the vectors */
    uint32_t widest;
} evidence;

/* Whether that added anything. */
bool evidence_merge(evidence *into, evidence more);

/* Whether an inferred column is text, whatever else it may come to hold. */
bool evidence_settles_text(evidence shown);

/* How a column's cells become values. */
typedef struct {
    rf_type type;
    uint32_t width;
    char decimal;   /* what decides 1.234 and 1,234 */
    bool day_first; /* what decides 01/02/2020 */
    bool ambiguous; /* such a cell was seen, and the choice above is only a guess */
} reading;

reading reading_for(evidence shown, const column_request *request, const read_options *options);
bool readings_agree(const reading *a, const reading *b);

#endif
