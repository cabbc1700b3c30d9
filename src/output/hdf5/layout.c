#include "output/hdf5/layout.h"

#include "base/bridge/utf8.h"
#include "base/columns.h"
#include "base/cpu.h"
#include "base/error.h"
#include "comm/comm.h"
#include "output/cells.h"

constexpr int LONGEST_NAME = 255;        /* that netCDF, and so xarray, can read */
constexpr int LEAST_TEXT_WIDTH = 2;      /* xarray takes a width of 1 for an array of characters */
constexpr int WIDEST_FIXED_TEXT = 65536; /* bytes */
constexpr int VARIABLE_TEXT_COST = 40;   /* bytes a row, beside the text */
constexpr int WIDEST_PASS = 1024;        /* bytes a row: wider, and each write would be too short */
#define LARGEST_CHUNK (512 * KIB)        /* readers cache 1 MiB of chunks */

/* What a column holds. Each is a maximum, over rows and then over ranks. */
enum {
    HAS_MISSING,
    GREATEST,       /* integer, or length of text */
    NEGATED_LEAST,  /* integer */
    HAS_EMPTY,      /* text */
    HAS_BINARY,     /* text with a NUL, or that is not UTF-8 */
    LONGEST_MARKER, /* text that is "NA" and underscores */
    SURVEY_FIELDS
};

typedef struct {
    int64_t (*most)[SURVEY_FIELDS];
    int64_t *text_bytes;
} table_survey;

ALSO_FOR_AVX2 static void survey_ints(const int64_t *values, size_t rows, int64_t *most)
{
    int64_t greatest = most[GREATEST];
    int64_t negated_least = most[NEGATED_LEAST];
    int64_t missing = 0;
    for (size_t row = 0; row < rows; row++) {
        /* The missing value is the least, and negates to itself. */
        const int64_t negated = (int64_t)-(uint64_t)values[row];
        missing |= rf_missing(values[row]);
        greatest = MAX(greatest, values[row]);
        negated_least = MAX(negated_least, negated);
    }
    most[HAS_MISSING] |= missing;
    most[GREATEST] = greatest;
    most[NEGATED_LEAST] = negated_least;
}

static bool is_marker(rf_text text)
{
    size_t size = 2;
    while (size < text.size && text.data[size] == '_')
        size++;
    return size == text.size;
}

static bool any_binary(const rf_text *texts, size_t rows)
{
    for (const rf_text *text = texts; text < texts + rows; text++)
        if (text->size > 0 &&
            (memchr(text->data, '\0', text->size) || !utf8_is_valid(text->data, text->size)))
            return true;
    return false;
}

static void survey_texts(const rf_text *texts, size_t rows, int64_t *most, int64_t *bytes)
{
    lanes unusual = {}; /* NUL, or past ASCII */
    size_t longest = (size_t)most[GREATEST];
    size_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        const rf_text text = texts[row];
        if (text.size == 0) {
            most[rf_missing(text) ? HAS_MISSING : HAS_EMPTY] = true;
            continue;
        }
        longest = MAX(longest, text.size);
        total += text.size;
        for (size_t at = 0; at < text.size; at += sizeof(lanes)) {
            lanes keep;
            const lanes next = load_lanes(text.data + at, text.size - at, &keep);
            unusual |= keep & (next <= 0);
        }
        if (memcmp(text.data, "NA", 2) == 0 && is_marker(text))
            most[LONGEST_MARKER] = MAX(most[LONGEST_MARKER], (int64_t)text.size);
    }
    most[GREATEST] = (int64_t)longest;
    *bytes += (int64_t)total;
    if (any_lane(unusual) && !most[HAS_BINARY])
        most[HAS_BINARY] = any_binary(texts, rows);
}

static table_survey survey_table(const output_table *table, bool spread, arena *pool)
{
    const size_t count = table->schema.count;
    const table_survey survey = {arena_zeroed(pool, count * sizeof *survey.most),
                                 arena_zeroed(pool, count * sizeof(int64_t))};
    bool *const wanted = arena_zeroed(pool, count);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const rf_type type = table->schema.fields[i].type;
        wanted[i] = type == RF_INT || type == RF_TIME || type == RF_TEXT;
        any |= wanted[i] && table->rows > 0;
    }
    if (any)
        table->rewind(table->source, wanted);
    for (const rf_batch *batch; any && (batch = table->next(table->source)) != nullptr;)
        for (size_t i = 0; i < count; i++) {
            const void *const values = batch->columns[i].values;
            if (table->schema.fields[i].type == RF_TEXT)
                survey_texts(values, batch->rows, survey.most[i], &survey.text_bytes[i]);
            else if (wanted[i])
                survey_ints(values, batch->rows, survey.most[i]);
        }
    if (spread) {
        comm_reduce((int64_t *)survey.most, count * SURVEY_FIELDS, COMM_MAX);
        comm_reduce(survey.text_bytes, count, COMM_SUM);
    }
    return survey;
}

/* Takes a type of this range if it holds the values, with one to spare for any that is missing. */
static bool fits(column_layout *column, const int64_t *most, int64_t low, int64_t high)
{
    const int64_t least = -most[NEGATED_LEAST];
    const int64_t greatest = most[GREATEST];
    if (least < low || greatest > high || (column->has_missing && least == low && greatest == high))
        return false;
    column->stored = low < 0 ? STORED_SIGNED : STORED_UNSIGNED;
    column->fill = least > low ? low : high;
    return true;
}

static void lay_out_ints(column_layout *column, const int64_t *most, bool narrow)
{
    for (column->size = narrow ? 1 : sizeof(int64_t); column->size < sizeof(int64_t);
         column->size *= 2) {
        const int64_t half = INT64_C(1) << (8 * column->size - 1);
        if (fits(column, most, -half, half - 1) || fits(column, most, 0, 2 * half - 1))
            return;
    }
    column->stored = STORED_SIGNED;
    column->fill = RF_MISSING_INT;
}

/* Empty text if the column has none, else the first of "NA", "NA_", ... past all that it holds. */
static rf_text choose_fill_text(const int64_t *most, arena *pool)
{
    const size_t size = most[HAS_EMPTY] ? (size_t)MAX(most[LONGEST_MARKER] + 1, 2) : 0;
    char *const text = arena_zeroed(pool, size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = "NA_"[MIN(i, 2)];
    return (rf_text){text, size};
}

static void lay_out_text(column_layout *column, const int64_t *most, double mean_size,
                         bool compressed, arena *pool)
{
    if (column->has_missing)
        column->fill_text = choose_fill_text(most, pool);
    column->escaped = most[HAS_BINARY] != 0;
    column->size = MAX(MAX((size_t)most[GREATEST], column->fill_text.size), LEAST_TEXT_WIDTH);

    /* Padding deflates to almost nothing, and variable-length text is never deflated. */
    const double tolerated = (compressed ? 32 : 2) * (mean_size + VARIABLE_TEXT_COST);
    const bool fixed =
        !column->escaped && column->size <= WIDEST_FIXED_TEXT && (double)column->size <= tolerated;
    column->stored = fixed ? STORED_FIXED_TEXT : STORED_VARIABLE_TEXT;
}

static const char *escape_name(const char *name, arena *pool)
{
    buffer escaped = {};
    put_percent_escaped(&escaped, (rf_text){name, strlen(name)},
                        strcmp(name, ".") == 0 ? "." : "/\t\n\r");
    const char *const copy = arena_string(pool, escaped.data, escaped.size);
    buffer_free(&escaped);
    return copy;
}

static void name_column(column_layout *column, size_t index, arena *pool)
{
    column->name = escape_name(column->field->name, pool);
    size_t size = strlen(column->name);
    column->renamed = size == 0 || size > LONGEST_NAME;
    if (!column->renamed)
        return;
    size = MIN(size, LONGEST_NAME - 8);
    while (!utf8_is_valid(column->name, size))
        size--;
    column->name = arena_printf(pool, "%.*s~%zu", (int)size, column->name, index + 1);
}

static void add_to_pass(table_layout *layout, column_layout *column, size_t *open_pass)
{
    const bool variable = column->stored == STORED_VARIABLE_TEXT;
    const size_t size = variable ? 2 * sizeof(rf_text) : column->size;
    if (*open_pass == SIZE_MAX || layout->passes[*open_pass].row_size + size > WIDEST_PASS) {
        *open_pass = layout->pass_count++;
        layout->passes[*open_pass] = (pass_layout){variable, 0, MAX(layout->rows, 1)};
    }
    column->pass = *open_pass;
    pass_layout *const pass = &layout->passes[column->pass];
    pass->row_size += size;
    pass->slab_rows = MIN(pass->slab_rows, SLAB_SIZE / pass->row_size);
    if (layout->compressed)
        pass->slab_rows = MIN(pass->slab_rows, LARGEST_CHUNK / size);
    pass->slab_rows = MAX(pass->slab_rows, 1);
}

table_layout layout_table(const output_table *table, const char *parent, bool spread,
                          const output_options *options, arena *pool)
{
    const size_t count = table->schema.count;
    table_layout layout = {.table = table,
                           .path =
                               arena_printf(pool, "%s/%s", parent, escape_name(table->name, pool)),
                           .spread = spread,
                           .first_row = spread ? comm_sum_before(table->rows) : 0,
                           .rows = spread ? comm_sum(table->rows) : table->rows,
                           .columns = arena_zeroed(pool, count * sizeof(column_layout)),
                           .passes = arena_zeroed(pool, count * sizeof(pass_layout))};
    layout.compressed = options->compress && layout.rows > 0;
    const table_survey survey = survey_table(table, spread, pool);

    size_t open_passes[2] = {SIZE_MAX, SIZE_MAX}; /* of fixed and of variable length */
    for (size_t i = 0; i < count; i++) {
        const rf_field *const field = &table->schema.fields[i];
        column_layout *const column = &layout.columns[i];
        *column = (column_layout){.field = field,
                                  .stored = STORED_REALS,
                                  .size = value_size(field->type, field->width),
                                  .has_missing = survey.most[i][HAS_MISSING] != 0};
        name_column(column, i, pool);
        if (field->type == RF_INT || field->type == RF_TIME)
            lay_out_ints(column, survey.most[i], options->narrow && field->type == RF_INT);
        else if (field->type == RF_TEXT)
            lay_out_text(column, survey.most[i],
                         (double)survey.text_bytes[i] / (double)MAX(layout.rows, 1),
                         layout.compressed, pool);
        else if (field->type == RF_SPARSE)
            column->stored = STORED_VARIABLE_TEXT;
        add_to_pass(&layout, column, &open_passes[column->stored == STORED_VARIABLE_TEXT]);
    }
    return layout;
}
