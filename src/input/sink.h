/*
 * Where a format puts its values, a batch at a time. The sink converts each to its column's
 * selected type and notes the evidence that it gives. A value that does not fit makes the batch a
 * misfit if the type was inferred, and its row bad if it was declared: a format sees neither.
 *
 * A slot stands for a wanted column. For records other than rows, the slots are 0, 1, ... with no
 * call of sink_column. Whatever is not put in a row is missing. Within a slot rows are put in
 * rising order; putting the last one again replaces it. Text is not copied, and must be valid UTF-8
 * with RF_PADDING readable bytes behind it.
 */
#ifndef INPUT_SINK_H
#define INPUT_SINK_H

#include "base/memory.h"

enum {
    BATCH_ROWS = 1024,
    MAX_COLUMNS = 100000,
    MAX_RECORD_SIZE = 64 << 20 /* of a row of any text format */
};

#define NO_SLOT SIZE_MAX

typedef struct sink sink;

/* ---- Columns ---- */

/* Where a name was seen in its file. Columns come in the order of their earliest places. */
typedef struct {
    uint64_t offset;   /* of the record; 0 for a header */
    uint64_t position; /* in it */
    bool twin;         /* the same header or record has this name in another letter case too */
} column_place;

#define NO_PLACE UINT64_MAX /* as an offset: after every other, in any file */

/*
 * Reports that the open file has this column, and gives its slot, or NO_SLOT if it is not wanted.
 * Names match in any letter case. The answer holds for the sink's life. It costs a hash lookup.
 * Check sink_too_wide after reporting names.
 */
size_t sink_column(sink *to, rf_text name, column_place place);

/* True, with a failure recorded, once more than MAX_COLUMNS names have been reported. */
bool sink_too_wide(const sink *to);

/* Whether every column must be reported. If not, a format may report just the wanted ones. */
bool sink_wants_all(const sink *to);

/* Whether it is looking for one name, so that even a column with no values is worth reporting. */
bool sink_searches(const sink *to);

/* The wanted columns so far, for a format that would rather look for them: slots 0 to count - 1. */
size_t sink_slot_count(const sink *to);
const char *sink_slot_name(const sink *to, size_t slot);

/* The type that a slot's values end as; 0 while sampling, or if it is selected as several. */
rf_type sink_slot_type(const sink *to, size_t slot);

/* ---- Rows ---- */

/* The most rows in a batch: 1 to BATCH_ROWS, and fixed for the sink's life. */
size_t sink_capacity(const sink *to);

/* Memory that lasts until the next batch, for unescaped text and sparse entries. */
arena *sink_arena(sink *to);

/* Marks a row of the batch as bad. It still takes up its index. False if the run stops at bad rows:
 * the format may then end the batch with that row, and returns true as usual. */
bool sink_bad_row(sink *to, size_t row, const char *cause, ...) RF_PRINTF(3);

/* ---- Values that have a type already ---- */

/*
 * One value. An int or real that ends as text is printed. Text is a string: it is never inferred to
 * be a number, but can be a time, and is parsed if a number is declared. A vector is copied, and
 * one of another length than its column's is a bad row.
 */
void sink_put_int(sink *to, size_t slot, size_t row, int64_t value);
void sink_put_real(sink *to, size_t slot, size_t row, double value);
void sink_put_string(sink *to, size_t slot, size_t row, rf_text value);
void sink_put_value(sink *to, size_t slot, size_t row, const rf_value *value); /* any, or missing */

/* A number as JSON spells it, `NaN` and `Infinity` too. It keeps that spelling if it ends as text,
 * as a 20-digit id does. */
void sink_put_number(sink *to, size_t slot, size_t row, rf_text spelling);

/* Rows [0, rows) of a column whose type the file states, so that its text is never a time. If that
 * is the selected type, the values are borrowed until the next batch, and not looked at. With
 * `rows` 0, as from `open`, it only reports the type. */
void sink_put_column(sink *to, size_t slot, const rf_column *column, size_t rows);

/* ---- Cells of delimited text, whose type is inferred ---- */

/* What settles 1,234 or 01/02/2020, if the column's own cells do not. */
typedef struct {
    char delimiter;
    uint32_t (*habits)(void *context); /* the SEEN_ decimal mark and date order of its first rows */
    void *context;
} cell_style;

/* Rows [0, rows) of a slot. A cell with no data is missing; any other is padded in front too.
 * The sink may change the array, and if sink_slot_type is text or 0 may borrow it until the next
 * batch.
 */
void sink_put_cells(sink *to, size_t slot, rf_text *cells, size_t rows, cell_style style);

#endif
