#include "input/hdf5/column.h"

#include "base/parse.h"

#include <ctype.h>
#include <strings.h>

/* ---- Types ---- */

static int by_value(const void *first, const void *second)
{
    const int64_t a = ((const enum_name *)first)->value;
    const int64_t b = ((const enum_name *)second)->value;
    return (a > b) - (a < b);
}

/* h5py stores a bool as an enumeration of FALSE and TRUE. */
static void describe_enum(hdf5_column *column, hid_t type, arena *pool)
{
    column->element_type = H5Tget_super(type);
    if (H5Tget_size(type) > sizeof(int64_t))
        return;
    bool is_bool = true;
    for (int i = 0; i < H5Tget_nmembers(type); i++) {
        enum_name *const member = ARRAY_PUSH(column->names, column->name_count);
        char *const name = H5Tget_member_name(type, (unsigned)i);
        member->name = (rf_text){arena_printf(pool, "%s", name), strlen(name)};
        H5Tget_member_value(type, (unsigned)i, &member->value);
        H5Tconvert(column->element_type, H5T_NATIVE_INT64, 1, &member->value, nullptr, H5P_DEFAULT);
        is_bool = is_bool && strcasecmp(name, member->value == 0 ? "FALSE" : "TRUE") == 0;
        H5free_memory(name);
    }
    if (!is_bool)
        qsort(column->names, column->name_count, sizeof *column->names, by_value);
    column->held = is_bool ? HELD_INTEGERS : HELD_NAMES;
}

/* PyTables stores a bool as a field of 8 bits. */
static void describe_bits(hdf5_column *column, hid_t type)
{
    column->element_type = H5Tcopy(H5T_NATIVE_UINT8);
    H5Tset_size(column->element_type, H5Tget_size(type));
    H5Tset_precision(column->element_type, 8 * H5Tget_size(type));
    H5Tset_order(column->element_type, H5Tget_order(type));
}

static void describe_element(hdf5_column *column, hid_t type, arena *pool)
{
    const H5T_class_t class = H5Tget_class(type);
    column->held = HELD_OTHER;
    if (class == H5T_ARRAY) {
        const hid_t element = H5Tget_super(type);
        column->elements *= H5Tget_size(type) / MAX(H5Tget_size(element), 1);
        describe_element(column, element, pool);
        H5Tclose(element);
    } else if (class == H5T_ENUM) {
        describe_enum(column, type, pool);
    } else if (class == H5T_STRING) {
        column->held = H5Tis_variable_str(type) > 0 ? HELD_VARIABLE_TEXT : HELD_FIXED_TEXT;
        column->padding = H5Tget_strpad(type);
    } else if (class == H5T_FLOAT) {
        column->held = HELD_REALS;
        column->element_type = H5Tcopy(type);
    } else if ((class == H5T_INTEGER || class == H5T_BITFIELD) && H5Tget_size(type) <= 8) {
        if (class == H5T_BITFIELD)
            describe_bits(column, type);
        else
            column->element_type = H5Tcopy(type);
        const bool wide =
            H5Tget_size(type) == 8 && H5Tget_sign(column->element_type) == H5T_SGN_NONE;
        column->held = wide ? HELD_UNSIGNED : HELD_INTEGERS;
    }
}

/* ---- Attributes ---- */

static bool is_number(const hdf5_column *column)
{
    return column->held <= HELD_REALS;
}

static void read_fills(hdf5_column *column, hid_t dataset)
{
    static const char *const names[] = {"_FillValue", "missing_value"};
    const hid_t integer = column->held == HELD_UNSIGNED ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double *const real = &column->fill_reals[column->fill_count];
        int64_t *const whole = &column->fill_integers[column->fill_count];
        if (!hdf5_number_attribute(dataset, names[i], H5T_NATIVE_DOUBLE, real) || isnan(*real) ||
            !hdf5_number_attribute(dataset, names[i], integer, whole))
            continue;
        if (column->held == HELD_REALS && H5Tget_size(column->element_type) == sizeof(float))
            *real = (float)*real; /* the attribute may be wider than the values */
        column->fill_count++;
    }
}

/* Other calendars have days that ours lacks, so their times stay numbers. */
static bool has_common_calendar(hid_t dataset, arena *pool)
{
    const char *const calendar = hdf5_text_attribute(dataset, "calendar", pool);
    return calendar == nullptr || strcasecmp(calendar, "standard") == 0 ||
           strcasestr(calendar, "gregorian") != nullptr;
}

/* "hours since 1900-01-01 00:00:00". */
static void read_time_units(hdf5_column *column, hid_t dataset, arena *pool)
{
    static const struct {
        const char *start;
        int64_t ns;
    } units[] = {{"nanoseconds since ", 1},        {"microseconds since ", 1000},
                 {"milliseconds since ", 1000000}, {"seconds since ", 1000000000},
                 {"minutes since ", 60000000000},  {"hours since ", 3600000000000},
                 {"days since ", 86400000000000}};
    /* Before 1582-10-15 the standard calendar is the Julian one. */
    const int64_t earliest_epoch = INT64_C(-12219292800) * 1000000;
    const char *const text = hdf5_text_attribute(dataset, "units", pool);
    for (size_t i = 0; text != nullptr && i < COUNT_OF(units); i++) {
        const size_t size = strlen(units[i].start);
        if (strncasecmp(text, units[i].start, size) == 0 &&
            parse_iso_time((rf_text){text + size, strlen(text + size)}, &column->epoch) &&
            column->epoch >= earliest_epoch && has_common_calendar(dataset, pool))
            column->unit_ns = units[i].ns;
    }
}

static void read_attributes(hdf5_column *column, hid_t dataset, arena *pool)
{
    if (is_number(column)) {
        read_fills(column, dataset);
        read_time_units(column, dataset, pool);
        hdf5_number_attribute(dataset, "scale_factor", H5T_NATIVE_DOUBLE, &column->scale);
        hdf5_number_attribute(dataset, "add_offset", H5T_NATIVE_DOUBLE, &column->shift);
        if (column->scale != 1 || column->shift != 0)
            column->held = HELD_REALS;
        return;
    }
    const char *const fill = hdf5_text_attribute(dataset, "_FillValue", pool);
    column->fill_text = (rf_text){fill, fill != nullptr ? strlen(fill) : 0};
    column->escaped = H5Aexists(dataset, "rankfold_escapes") > 0;
    if (column->held == HELD_VARIABLE_TEXT && H5Aexists(dataset, "rankfold_sparse") > 0)
        column->type = RF_SPARSE;
}

static bool has_several_dimensions(hid_t dataset)
{
    const hid_t space = H5Dget_space(dataset);
    const bool several = H5Sget_simple_extent_ndims(space) > 1;
    H5Sclose(space);
    return several;
}

void hdf5_column_describe(hdf5_column *column, const hdf5_file *file, hid_t dataset, hid_t type,
                          size_t per_row, arena *pool)
{
    column->elements = per_row;
    column->size = per_row * H5Tget_size(type);
    column->scale = 1;
    describe_element(column, type, pool);
    if (column->held == HELD_FIXED_TEXT && H5Tget_size(type) == 1 && column->elements > 1) {
        column->elements = 1; /* netCDF's text: an array of characters */
        column->padding = H5T_STR_NULLPAD;
    }
    column->type = is_number(column) ? RF_INT : RF_TEXT;
    if (dataset >= 0)
        read_attributes(column, dataset, pool);

    /* Other programs store plain numbers as N x 1, too. */
    const bool vector =
        column->elements != 1 || (file->ours && dataset >= 0 && has_several_dimensions(dataset));
    if (vector) {
        const bool fits = is_number(column) && column->elements > 0 &&
                          column->elements <= MAX_RECORD_SIZE / sizeof(double);
        column->held = fits ? HELD_REALS : HELD_OTHER;
        column->type = fits ? RF_VECTOR : RF_TEXT;
    } else if (column->unit_ns > 0) {
        column->type = RF_TIME;
    } else if (column->held == HELD_REALS) {
        column->type = RF_REAL;
    }
}

void hdf5_column_free(hdf5_column *column)
{
    if (column->element_type > 0)
        H5Tclose(column->element_type);
    free(column->names);
    buffer_free(&column->converted);
    buffer_free(&column->texts);
}

size_t percent_decode(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t at = 0; at < size; at++, kept++) {
        text[kept] = text[at];
        if (text[at] == '%' && size - at > 2 && isxdigit((uint8_t)text[at + 1]) &&
            isxdigit((uint8_t)text[at + 2])) {
            text[kept] = (char)strtol((char[]){text[at + 1], text[at + 2], '\0'}, nullptr, 16);
            at += 2;
        }
    }
    return kept;
}
