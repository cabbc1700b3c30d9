/* Putting values in a sink: each is noted as evidence, and converted to what was selected. */
#include "input/batching.h"

#include "base/columns.h"
#include "base/parse.h"
#include "base/print.h"
#include "input/cells/cells.h"

enum { LONGEST_SHOWN = 60 };

static void note(sink *to, sink_slot *slot, uint32_t seen)
{
    if (seen & ~slot->shown.seen)
        sink_note(to, slot, (evidence){.seen = seen});
}

/* Where a row's value goes. */
static void *place_for(sink_output *output, size_t row, size_t size)
{
    if (output->filled < row)
        sink_fill_to(output, row);
    output->filled = MAX(output->filled, row + 1);
    return (char *)output->values + row * size;
}

static void put_missing(sink_output *output, size_t row)
{
    output->filled = MIN(output->filled, row);
    sink_fill_to(output, row + 1);
}

/* ---- Values that do not fit ---- */

static const char *shown_value(sink *to, rf_text text)
{
    size_t size = MIN(text.size, LONGEST_SHOWN);
    while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    to->scratch.size = 0;
    buffer_put_visible(&to->scratch, (rf_text){text.data, size}, false);
    buffer_printf(&to->scratch, "%s", size < text.size ? "..." : "");
    return buffer_string(&to->scratch);
}

static void refuse(sink *to, sink_output *output, size_t row, rf_text text, uint32_t seen)
{
    static const char *const wanted[] = {[RF_INT] = "a number",    [RF_REAL] = "a number",
                                         [RF_TEXT] = "text",       [RF_TIME] = "a date or time",
                                         [RF_VECTOR] = "a vector", [RF_SPARSE] = "a sparse vector"};
    const selected_column *const chosen = output->chosen;
    const rf_type type = chosen->how.type;
    const char *what = wanted[type];
    if (type == RF_INT && (seen & SEEN_NUMBER))
        what = "a whole number that fits in 64 bits";
    else if (type == RF_VECTOR)
        what = arena_printf(&to->contents, "a vector of %u numbers", chosen->how.width);
    const char *advice = "";
    if (type == RF_TIME)
        advice = " (--date-format tells how it is written; --null, that it means missing)";
    else if (seen & SEEN_TEXT && (type == RF_INT || type == RF_REAL))
        advice = " (if it means missing, name it with --null)";
    sink_bad_row(to, row, "column '%s' holds '%s', which is not %s%s", chosen->column.name,
                 shown_value(to, text), what, advice);
}

static void refuse_if_unsure(sink *to, const sink_output *output, size_t row, rf_text cell)
{
    if (to->unsure_cause != nullptr || to->causes[row] != nullptr)
        return;
    const uint32_t seen = classify_cell(cell, to->options);
    const char *const name = output->chosen->column.name;
    if (output->chosen->how.type == RF_TIME && (seen & SEEN_UNSURE_DATE))
        sink_bad_row(to, row,
                     "column '%s' holds '%s', and nothing settles whether the day or the month "
                     "comes first: pass --date-format dmy or --date-format mdy",
                     name, shown_value(to, cell));
    else if (output->chosen->how.type != RF_TIME && (seen & SEEN_UNSURE_NUMBER))
        sink_bad_row(to, row,
                     "column '%s' holds '%s', and nothing settles whether that mark is for "
                     "decimals or thousands: name the decimal mark, as --decimal . or --decimal ,",
                     name, shown_value(to, cell));
    to->unsure_cause = to->causes[row];
}

/* ---- Text ---- */

static bool is_scalar(rf_type type)
{
    return type == RF_INT || type == RF_REAL || type == RF_TIME;
}

/* Whether cells that are not being converted must still be looked at. */
static bool is_undecided(const sink_slot *slot)
{
    bool inferred = slot->outputs == nullptr;
    for (const sink_output *output = slot->outputs; output != nullptr; output = output->next)
        inferred |= output->chosen->request.type == 0 && !is_scalar(output->chosen->how.type);
    return inferred && !evidence_settles_text(slot->shown);
}

static uint32_t convert_cell(sink *to, sink_output *output, size_t row, rf_text cell)
{
    const reading *const how = &output->chosen->how;
    bool fits = cell.size == 0;
    uint32_t seen = 0;
    if (is_scalar(how->type))
        seen = read_cell(cell, how, to->options, place_for(output, row, sizeof(int64_t)), &fits);
    else
        put_missing(output, row);
    if (!fits)
        refuse(to, output, row, cell, seen);
    else if (to->columns->refuses_unsure)
        refuse_if_unsure(to, output, row, cell);
    return seen;
}

static uint32_t convert_cells(sink *to, sink_output *output, const rf_text *cells, size_t rows)
{
    const reading *const how = &output->chosen->how;
    const bool plain = is_scalar(how->type) && !to->columns->refuses_unsure &&
                       (how->type != RF_TIME || to->options->date_format == nullptr ||
                        strchr(to->options->date_format, '%') == nullptr);
    uint16_t others[BATCH_ROWS];
    plain_column column = {cells, rows, output->values, others, rows};
    uint32_t seen = plain ? read_plain_cells(&column, how, to->level) : 0;
    output->filled = plain ? rows : 0;
    for (size_t i = 0; i < column.other_count; i++) {
        const size_t row = plain ? others[i] : i;
        seen |= convert_cell(to, output, row, cells[row]);
    }
    return seen;
}

/* What the file around them says of cells that could be read two ways. */
static uint32_t seen_in_style(uint32_t seen, const sink_slot *column, cell_style style)
{
    const bool commas = style.delimiter == ',';
    if (commas && column->shown.seen & SEEN_DECIMAL_POINT)
        seen &= ~(uint32_t)SEEN_UNSURE_POINT; /* which would add nothing */
    if (!(seen & (SEEN_UNSURE_NUMBER | SEEN_UNSURE_DATE)))
        return 0;
    const uint32_t habits = style.habits(style.context);
    const uint32_t mark = habits & SEEN_DECIMAL_MARK;
    uint32_t more = seen & SEEN_UNSURE_DATE ? habits & SEEN_DATE_ORDER : 0;
    if (seen & SEEN_UNSURE_COMMA)
        more |= mark | (commas ? 0 : SEEN_OPEN_QUESTION);
    if (seen & SEEN_UNSURE_POINT && commas) /* "1,2" in another column may be a list */
        more |= mark == SEEN_DECIMAL_COMMA ? 0 : SEEN_DECIMAL_POINT;
    else if (seen & SEEN_UNSURE_POINT)
        more |= mark | (style.delimiter == ';' ? SEEN_OPEN_QUESTION : 0);
    return more;
}

void sink_put_cells(sink *to, size_t slot, rf_text *cells, size_t rows, cell_style style)
{
    sink_slot *const column = &to->slots[slot];
    for (size_t row = 0; to->options->null_count > 0 && row < rows; row++)
        if (is_named_null(cells[row], to->options))
            cells[row] = RF_MISSING_TEXT;
    uint32_t seen = 0;
    if (is_undecided(column))
        for (size_t row = 0; row < rows; row++)
            seen |= classify_cell(cells[row], to->options);
    for (sink_output *output = column->outputs; output != nullptr; output = output->next) {
        if (output->chosen->how.type == RF_TEXT) {
            output->borrowed = cells;
            output->filled = rows;
        } else {
            seen |= convert_cells(to, output, cells, rows);
        }
    }
    note(to, column, seen | seen_in_style(seen, column, style));
}

static void put_text(sink *to, sink_slot *column, size_t row, rf_text value)
{
    uint32_t seen = is_undecided(column) ? classify_cell(value, to->options) : 0;
    for (sink_output *output = column->outputs; output != nullptr; output = output->next) {
        if (output->chosen->how.type == RF_TEXT)
            *(rf_text *)place_for(output, row, sizeof value) = value;
        else
            seen |= convert_cell(to, output, row, value);
    }
    note(to, column, seen | (seen & SEEN_NUMBER ? SEEN_TEXT : 0));
}

void sink_put_string(sink *to, size_t slot, size_t row, rf_text value)
{
    const bool null = to->options->null_count > 0 && is_named_null(value, to->options);
    put_text(to, &to->slots[slot], row, null ? RF_MISSING_TEXT : value);
}

/* ---- Typed values ---- */

static rf_text printed(sink *to, const rf_value *value)
{
    const bool list = value->type == RF_VECTOR;
    const size_t count = list ? value->vector.size : 1;
    char *const text = arena_bytes(&to->contents, count * (RF_PRINT_SIZE + 1) + 2);
    size_t size = 0;
    if (list) {
        text[size++] = '[';
        for (size_t i = 0; i < count; i++) {
            const double element = value->vector.values[i];
            if (i > 0)
                text[size++] = ',';
            if (fabs(element) < 0x1p53 && element == trunc(element))
                size += print_int((int64_t)element, text + size);
            else
                size += print_real(element, text + size);
        }
        text[size++] = ']';
    } else if (value->type == RF_REAL) {
        size = print_real(value->real, text);
    } else if (value->type == RF_SPARSE) {
        return text_of("a sparse vector");
    } else {
        size = (value->type == RF_INT ? print_int : print_time)(value->integer, text);
    }
    return (rf_text){text, size};
}

static bool store_value(sink *to, sink_output *output, size_t row, const rf_value *value)
{
    const reading *const how = &output->chosen->how;
    const size_t size = value_size(how->type, how->width);
    void *const place = place_for(output, row, size);
    if (how->type == RF_VECTOR && value->type == RF_VECTOR && value->vector.size == how->width)
        memcpy(place, value->vector.values, size);
    else if (how->type == value->type && how->type != RF_VECTOR)
        memcpy(place, &value->sparse, size);
    else if (how->type == RF_REAL && value->type == RF_INT)
        *(double *)place = (double)value->integer;
    else if (how->type == RF_INT && value->type == RF_REAL && fabs(value->real) < 0x1p63 &&
             value->real == trunc(value->real))
        *(int64_t *)place = (int64_t)value->real;
    else if (how->type == RF_TEXT && value->type != RF_SPARSE)
        *(rf_text *)place = printed(to, value);
    else
        return false;
    return true;
}

static evidence evidence_of(rf_type type, size_t width)
{
    static const uint32_t kinds[] = {[RF_INT] = SEEN_WHOLE,     [RF_REAL] = SEEN_REAL,
                                     [RF_TEXT] = SEEN_TEXT,     [RF_TIME] = SEEN_TIME,
                                     [RF_VECTOR] = SEEN_VECTOR, [RF_SPARSE] = SEEN_SPARSE};
    const uint32_t held = type == RF_VECTOR ? (uint32_t)width : 0;
    return (evidence){kinds[type], held, held};
}

static bool is_missing(const rf_value *value)
{
    if (value->type == RF_REAL)
        return rf_missing(value->real);
    if (value->type == RF_VECTOR)
        return value->vector.size == 0;
    return value->type != RF_SPARSE && (value->type == 0 || rf_missing(value->integer));
}

static bool is_null_number(sink *to, const rf_value *value)
{
    for (size_t i = 0; i < to->options->null_count; i++) {
        double null = 0;
        if (parse_real(text_of(to->options->nulls[i]), &null) &&
            ((value->type == RF_REAL && value->real == null) ||
             (value->type == RF_INT && (double)value->integer == null)))
            return true;
    }
    return false;
}

/* `spelling` is what it becomes as text, if that is known. */
static void put_typed(sink *to, sink_slot *column, size_t row, const rf_value *value,
                      rf_text spelling)
{
    const bool missing = is_missing(value) || is_null_number(to, value);
    const evidence shown = missing ? (evidence){} : evidence_of(value->type, value->vector.size);
    if (shown.seen & ~column->shown.seen || shown.widest != 0)
        sink_note(to, column, shown);
    for (sink_output *output = column->outputs; output != nullptr; output = output->next) {
        if (missing) {
            put_missing(output, row);
        } else if (spelling.data != nullptr && output->chosen->how.type == RF_TEXT) {
            *(rf_text *)place_for(output, row, sizeof spelling) = spelling;
        } else if (!store_value(to, output, row, value)) {
            put_missing(output, row);
            refuse(to, output, row, spelling.data ? spelling : printed(to, value), shown.seen);
        }
    }
}

/* The usual case: a slot has one output, of the value's type, and this is no news. */
static inline void *direct_place(sink *to, size_t slot, size_t row, rf_type type, uint32_t seen)
{
    const sink_slot *const column = &to->slots[slot];
    sink_output *const output = column->outputs;
    if (output == nullptr || output->next != nullptr || output->chosen->how.type != type ||
        !(column->shown.seen & seen) || to->options->null_count > 0)
        return nullptr;
    return place_for(output, row, sizeof(int64_t));
}

static void put_int(sink *to, size_t slot, size_t row, int64_t value, rf_text spelling)
{
    int64_t *const place = direct_place(to, slot, row, RF_INT, SEEN_WHOLE);
    if (place != nullptr)
        *place = value;
    else
        put_typed(to, &to->slots[slot], row, &(rf_value){.type = RF_INT, .integer = value},
                  spelling);
}

static void put_real(sink *to, size_t slot, size_t row, double value, rf_text spelling)
{
    double *const place = direct_place(to, slot, row, RF_REAL, SEEN_REAL);
    if (place != nullptr)
        *place = value;
    else
        put_typed(to, &to->slots[slot], row, &(rf_value){.type = RF_REAL, .real = value}, spelling);
}

void sink_put_int(sink *to, size_t slot, size_t row, int64_t value)
{
    if (value == RF_MISSING_INT)
        sink_put_number(to, slot, row, arena_text(&to->contents, text_of("-9223372036854775808")));
    else
        put_int(to, slot, row, value, RF_MISSING_TEXT);
}

void sink_put_real(sink *to, size_t slot, size_t row, double value)
{
    put_real(to, slot, row, value, RF_MISSING_TEXT);
}

static bool is_whole(rf_text spelling)
{
    take_byte(&spelling, '-');
    while (spelling.size > 0 && is_digit(spelling.data[0]))
        spelling = text_after(spelling, 1);
    return spelling.size == 0;
}

void sink_put_number(sink *to, size_t slot, size_t row, rf_text spelling)
{
    int64_t integer = 0;
    double real = 0;
    if (parse_int(spelling, &integer)) {
        put_int(to, slot, row, integer, spelling);
    } else if (parse_real(spelling, &real)) {
        const bool huge = fabs(real) >= 0x1p63 && is_whole(spelling);
        if (huge)
            note(to, &to->slots[slot], SEEN_CODE);
        put_real(to, slot, row, real, spelling);
    } else {
        sink_put_string(to, slot, row, spelling);
    }
}

void sink_put_value(sink *to, size_t slot, size_t row, const rf_value *value)
{
    if (value->type == RF_TEXT)
        sink_put_string(to, slot, row, value->text);
    else
        put_typed(to, &to->slots[slot], row, value, RF_MISSING_TEXT);
}

void sink_put_column(sink *to, size_t slot, const rf_column *column, size_t rows)
{
    sink_slot *const target = &to->slots[slot];
    sink_note(to, target, evidence_of(column->type, column->width));
    sink_output *const output = target->outputs;
    if (output == nullptr || rows == 0)
        return;
    const bool nulls_apply = to->options->null_count > 0 && to->spellings.names.count > 0;
    if (sink_slot_type(to, slot) == column->type && output->chosen->how.width == column->width &&
        !nulls_apply) {
        output->borrowed = column->values;
        output->filled = rows;
        return;
    }
    for (size_t row = 0; row < rows; row++) {
        const rf_value value = column_value(column, row);
        sink_put_value(to, slot, row, &value);
    }
}
