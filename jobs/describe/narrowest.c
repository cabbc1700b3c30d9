#include "narrowest.h"

#include <inttypes.h>

#define MICROSECONDS_A_DAY INT64_C(86400000000)

static void weigh_reals(demands *needs, const double *values, size_t count)
{
    for (size_t i = 0; i < count && !(needs->has_fraction && needs->needs_double); i++) {
        const double value = rf_missing(values[i]) ? 0 : values[i];
        needs->has_fraction |= fabs(value) >= 0x1p63 || (double)(int64_t)value != value;
        needs->needs_double |= (double)(float)value != value;
    }
}

void demands_add(demands *so_far, const rf_column *column, size_t rows)
{
    demands needs = *so_far;
    const int64_t *const times = column->values;
    const rf_text *const texts = column->values;
    const rf_sparse *const sparses = column->values;
    switch (column->type) {
    case RF_INT:
        break;
    case RF_REAL:
    case RF_VECTOR:
        weigh_reals(&needs, column->values, column->type == RF_REAL ? rows : rows * column->width);
        break;
    case RF_SPARSE:
        for (size_t row = 0; row < rows; row++)
            weigh_reals(&needs, sparses[row].values, sparses[row].size);
        break;
    case RF_TIME:
        for (size_t row = 0; row < rows && !needs.has_fraction; row++)
            needs.has_fraction = !rf_missing(times[row]) && times[row] % MICROSECONDS_A_DAY != 0;
        break;
    case RF_TEXT:
        for (size_t row = 0; row < rows; row++)
            if ((int64_t)texts[row].size > needs.longest)
                needs.longest = (int64_t)texts[row].size;
        break;
    }
    *so_far = needs;
}

static const char *narrowest_int(rf_task *task, int64_t min, int64_t max)
{
    for (int bits = 8; bits < 64; bits *= 2) {
        const int64_t half = INT64_C(1) << (bits - 1);
        if (min >= -half && max < half)
            return rf_format(task, "int%d", bits);
        if (min >= 0 && max < 2 * half)
            return rf_format(task, "uint%d", bits);
    }
    return "int64";
}

const char *narrowest_type(rf_task *task, rf_type type, demands needs, rf_value min, rf_value max)
{
    if (type == RF_TEXT)
        return rf_format(task, "text[%" PRId64 "]", needs.longest);
    if (type == RF_TIME)
        return needs.has_fraction ? "time" : "date";
    if (type == RF_INT)
        return narrowest_int(task, min.integer, max.integer);
    if (type == RF_REAL && !needs.has_fraction)
        return narrowest_int(task, (int64_t)min.real, (int64_t)max.real);
    return needs.needs_double ? "float64" : "float32";
}
