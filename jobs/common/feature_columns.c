#include "feature_columns.h"

#include "lanes.h"

enum { TILE_VALUES = 1 << 13 };

static size_t width_of(rf_field column)
{
    return column.type == RF_VECTOR ? column.width : 1;
}

features features_of(rf_task *task, rf_schema columns)
{
    features made = {.columns = columns, .sparse = columns.fields[0].type == RF_SPARSE};
    if (made.sparse)
        return made;
    for (size_t at = 0; at < columns.count; at++)
        made.count += width_of(columns.fields[at]);
    made.stride = round_to_lanes(made.count);
    made.tile_rows = most(TILE_VALUES / most(made.stride, 1), LANES);
    made.tile = new_reals(task, made.tile_rows * made.stride);
    return made;
}

/* "a, b c" as a list for rf_columns. */
static const char *quote_list(rf_task *task, const char *list)
{
    size_t count = 1;
    for (const char *at = list; *at != '\0'; at++)
        count += *at == ',';
    char *const quoted = rf_alloc(task, 2 * strlen(list) + 3 * count + 1);
    char *end = quoted;
    for (size_t item = 0; item < count; item++) {
        list += strspn(list, " ");
        const size_t size = strcspn(list, ",");
        if (size == 0)
            rf_fail_usage(task, "--features has an empty name; write it as --features x,y");
        end = stpcpy(end, rf_quote(task, rf_format(task, "%.*s", (int)size, list)));
        if (item + 1 < count)
            *end++ = ',';
        list += size + 1;
    }
    return quoted;
}

static rf_field as_feature(rf_task *task, rf_field column, bool listed)
{
    if (column.type == RF_VECTOR || column.type == RF_SPARSE)
        return column;
    /* Text that was asked for by name is read as numbers, so that its first misfit is reported. */
    if (column.type == RF_TIME || (column.type == RF_TEXT && !listed))
        rf_fail(task, "column '%s' holds %s, not numbers; list the columns to use with --features",
                column.name, column.type == RF_TIME ? "times" : "text");
    return (rf_field){.name = column.name, .type = RF_REAL};
}

features features_choose(rf_task *task, rf_input *input, const char *label)
{
    const char *const list = rf_option_text(task, "features");
    const rf_schema found = rf_columns(task, input, list != nullptr ? quote_list(task, list) : "*");
    for (size_t at = 0; at < found.count; at++) {
        if (found.fields[at].type != RF_SPARSE)
            continue;
        if (list != nullptr && found.count > 1)
            rf_fail_usage(task, "the sparse column '%s' must be alone in --features",
                          found.fields[at].name);
        return features_of(task, (rf_schema){1, found.fields + at});
    }

    rf_field *const chosen = rf_alloc(task, found.count * sizeof *chosen);
    size_t count = 0;
    for (size_t at = 0; at < found.count; at++) {
        if (label == nullptr || strcmp(found.fields[at].name, label) != 0)
            chosen[count++] = as_feature(task, found.fields[at], list != nullptr);
        else if (list != nullptr)
            rf_fail_usage(task, "'%s' is the label, so it cannot be in --features", label);
    }
    if (count == 0)
        rf_fail(task, "the input has no columns to use as features");
    return features_of(task, (rf_schema){count, chosen});
}

[[noreturn]] static void refuse(rf_task *task, size_t row, const char *feature, double value)
{
    rf_fail_row(task, row,
                "feature '%s' is %s, and a model needs a number in every row; fill it in, or "
                "drop such rows first with the sql job",
                feature, isnan(value) ? "missing" : "infinite");
}

static void check_sparse(rf_task *task, const rf_sparse *rows, size_t first_row, size_t count)
{
    for (size_t row = 0; row < count; row++)
        for (size_t at = 0; at < rows[row].size; at++)
            if (!isfinite(rows[row].values[at]))
                refuse(task, first_row + row, rf_format(task, "%u", rows[row].indexes[at]),
                       rows[row].values[at]);
}

KERNEL static bool all_finite(const double *values, size_t count)
{
    lane_bits finite = ~(lane_bits){};
    for (size_t at = 0; at < count; at += LANES)
        finite &= LANES_AT(values + at) * 0 == 0;
    return LANES_SUM(finite) == -LANES;
}

static void check_tile(rf_task *task, const features *of, size_t first_row, size_t rows)
{
    if (all_finite(of->tile, rows * of->stride))
        return;
    size_t at = 0;
    while (isfinite(of->tile[at]))
        at++;
    const rf_text name = features_names(task, of)[at % of->stride];
    refuse(task, first_row + at / of->stride, rf_format(task, "%.*s", (int)name.size, name.data),
           of->tile[at]);
}

rf_column features_take(rf_task *task, const features *of, const rf_batch *in, size_t first_row,
                        size_t *rows)
{
    const size_t count = *rows = least(in->rows - first_row, of->sparse ? SIZE_MAX : of->tile_rows);
    if (of->sparse) {
        const rf_sparse *const entries = rf_sparses(in, 0) + first_row;
        check_sparse(task, entries, first_row, count);
        return (rf_column){.type = RF_SPARSE, .values = entries};
    }

    const size_t stride = of->stride;
    double *into = of->tile;
    for (size_t column = 0; column < of->columns.count; column++) {
        const size_t width = width_of(of->columns.fields[column]);
        const double *const values = rf_reals(in, column) + first_row * width;
        if (width == 1)
            for (size_t row = 0; row < count; row++)
                into[row * stride] = values[row];
        else
            for (size_t row = 0; row < count; row++)
                memcpy(into + row * stride, values + row * width, width * sizeof *values);
        into += width;
    }
    check_tile(task, of, first_row, count);
    return (rf_column){.type = RF_VECTOR, .width = (uint32_t)stride, .values = of->tile};
}

static rf_text text_of(const char *string)
{
    return (rf_text){string, strlen(string)};
}

rf_text *features_names(rf_task *task, const features *of)
{
    rf_text *const names = rf_alloc(task, (of->count - of->first + 1) * sizeof *names);
    rf_text *next = names;
    if (of->sparse) {
        char *digits = rf_alloc(task, of->count * sizeof "4294967295" + RF_PRINT_SIZE);
        for (size_t index = of->first; index < of->count; index++) {
            const rf_value number = {.type = RF_INT, .integer = (int64_t)index};
            *next = (rf_text){digits, rf_print(number, digits)};
            digits += next++->size;
        }
        return names;
    }
    for (size_t at = 0; at < of->columns.count; at++) {
        const rf_field column = of->columns.fields[at];
        if (column.type != RF_VECTOR)
            *next++ = text_of(column.name);
        for (uint32_t element = 0; element < column.width; element++)
            *next++ = text_of(rf_format(task, "%s[%u]", column.name, element));
    }
    return names;
}
