/* The state of the delimited-text format. */
#ifndef INPUT_CSV_READER_H
#define INPUT_CSV_READER_H

#include "input/csv/records.h"
#include "input/format.h"

typedef struct {
    uint32_t field;
    size_t slot;
} wanted_field;

typedef struct {
    format_context *context;
    csv_records records;
    csv_splitter splitter;
    wanted_field *wanted; /* from left to right */
    size_t wanted_count;
    size_t checked; /* bytes of the stretch that are valid UTF-8 */

    csv_row rows[BATCH_ROWS];
    uint32_t starts[BATCH_ROWS];
    size_t count;
    bool last_is_bad;
    rf_text passing[BATCH_ROWS]; /* cells that the sink converts at once */
    buffer lasting;              /* those that it may borrow */
    rf_text **unnamed;           /* the cells of the columns past the dialect's width, or nullptr */

    size_t counted_to; /* row_line has found `counted_lines` before this byte of the stretch */
    size_t counted_lines;
} csv_reader;

static inline cell_style style_of(csv_dialect *dialect)
{
    return (cell_style){dialect->delimiter, dialect_habits, dialect};
}

/* Each takes the next record, which the scanner did not pass as plain data: as a row, as a bad row,
 * or as nothing. The first fails if the rows below the record cannot be read. */
bool take_irregular_record(csv_reader *csv, rf_text line, size_t fields);
void take_broken_record(csv_reader *csv);

bool csv_survey(void *state, const chunk *part, chunk_survey *survey);
bool csv_align(void *state, chunk *parts, const chunk_survey *surveys, size_t count);

#endif
