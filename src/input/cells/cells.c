#include "input/cells/cells.h"

#include "base/memory.h"
#include "base/parse.h"

static rf_text without_padding(rf_text cell)
{
    while (take_byte(&cell, ' ') || take_byte(&cell, '\t')) {
    }
    while (cell.size > 0 && (cell.data[cell.size - 1] == ' ' || cell.data[cell.size - 1] == '\t'))
        cell.size--;
    return cell;
}

static bool is_null_word(rf_text cell)
{
    static const rf_text words[] = {{"na", 2},   {"nan", 3}, {"n/a", 3},  {"null", 4}, {"#n/a", 4},
                                    {"-nan", 4}, {"\\n", 2}, {"<na>", 4}, {"nat", 3}};
    char lower[4] = {};
    if (cell.size > sizeof lower)
        return false;
    for (size_t i = 0; i < cell.size; i++)
        lower[i] =
            (char)(cell.data[i] >= 'A' && cell.data[i] <= 'Z' ? cell.data[i] | 0x20 : cell.data[i]);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].size == cell.size && memcmp(words[i].data, lower, cell.size) == 0)
            return true;
    return cell.size == 0;
}

bool is_named_null(rf_text cell, const read_options *options)
{
    for (size_t i = 0; cell.data != nullptr && i < options->null_count; i++)
        if (strlen(options->nulls[i]) == cell.size &&
            memcmp(options->nulls[i], cell.data, cell.size) == 0)
            return true;
    return false;
}

static uint32_t read_present(rf_text cell, const reading *how, const read_options *options,
                             void *value, bool *fits)
{
    cell_number number = {};
    int64_t time = 0;
    const uint32_t as_number = read_number(cell, how, options, &number);
    /* With a --date-format such as %Y%m%d a number is also a time, but only if that is declared. */
    const uint32_t as_time =
        as_number == 0 || how->type == RF_TIME ? read_time(cell, how, options, &time) : 0;
    if (how->type == RF_REAL && as_number != 0)
        *(double *)value = number.real;
    else if (how->type == RF_INT && as_number != 0 && !rf_missing(number.integer))
        *(int64_t *)value = number.integer;
    else if (how->type == RF_TIME && as_time != 0)
        *(int64_t *)value = time;
    else
        *fits = false;
    return as_number != 0 ? as_number : as_time != 0 ? as_time : SEEN_TEXT;
}

uint32_t read_cell(rf_text cell, const reading *how, const read_options *options, void *value,
                   bool *fits)
{
    *fits = true;
    if (how->type == RF_REAL)
        *(double *)value = RF_MISSING_REAL;
    else
        *(int64_t *)value = RF_MISSING_INT;
    if (cell.size == 0)
        return 0;
    cell = without_padding(cell);
    return is_null_word(cell) ? 0 : read_present(cell, how, options, value, fits);
}

uint32_t classify_cell(rf_text cell, const read_options *options)
{
    const reading any = {.type = RF_INT, .decimal = '.'};
    int64_t unused = 0;
    bool fits = false;
    return read_cell(cell, &any, options, &unused, &fits);
}
