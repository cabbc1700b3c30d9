/* libsvm and SVMlight: a line is a label, then index:value pairs, then perhaps a comment. */
#include "input/libsvm.h"

#include "base/parse.h"
#include "input/cells/cells.h"
#include "input/encoding.h"
#include "input/line_source.h"

typedef struct {
    uint32_t index;
    double value;
} entry;

typedef struct {
    line_source source;
    size_t label_slot;
    size_t features_slot;
    buffer scratch;
} libsvm_reader;

static void *libsvm_create(format_context *context)
{
    libsvm_reader *const self = xcalloc(1, sizeof *self);
    self->source.context = context;
    return self;
}

static void libsvm_destroy(void *state)
{
    libsvm_reader *const self = state;
    window_free(&self->source.view);
    buffer_free(&self->scratch);
    free(self);
}

static size_t report_column(sink *to, const char *name, rf_type type, uint64_t position)
{
    const size_t slot =
        sink_column(to, (rf_text){name, strlen(name)}, (column_place){.position = position});
    if (slot != NO_SLOT)
        sink_put_column(to, slot, &(rf_column){.type = type}, 0);
    return slot;
}

static bool libsvm_open(void *state, const input_file *file)
{
    libsvm_reader *const self = state;
    sink *const to = self->source.context->sink;
    self->label_slot = report_column(to, "label", RF_REAL, 0);
    self->features_slot = report_column(to, "features", RF_SPARSE, 1);
    return line_source_open(state, file);
}

static inline const char *past_spaces(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* Up to the next space or control character, looked for eight bytes at a time. */
static inline rf_text word_at(const char *at, const char *end)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const char *stop = at;
    for (uint64_t spaces = 0; spaces == 0 && stop < end;) {
        uint64_t bytes = 0;
        memcpy(&bytes, stop, sizeof bytes);
        spaces = (bytes - each_byte * (' ' + 1)) & ~bytes & each_byte * 0x80;
        stop += spaces != 0 ? (size_t)__builtin_ctzll(spaces) / 8 : sizeof bytes;
    }
    return (rf_text){at, (size_t)(MIN(stop, end) - at)};
}

/* Leaves the value as text. */
static inline bool split_pair(rf_text pair, uint32_t *index, rf_text *value)
{
    uint64_t number = 0;
    size_t size = 0;
    for (; size < pair.size && is_digit(pair.data[size]) && number < UINT32_MAX; size++)
        number = number * 10 + (uint64_t)(pair.data[size] - '0');
    *index = (uint32_t)number;
    *value = text_after(pair, size + 1);
    return size > 0 && size + 1 < pair.size && pair.data[size] == ':' && number < UINT32_MAX;
}

/* How many of the first texts are numbers. */
static size_t parse_values(const rf_text *texts, size_t count, double *values)
{
    static const reading plain = {.type = RF_REAL, .decimal = '.'};
    uint16_t others[BATCH_ROWS];
    double converted[BATCH_ROWS + PLAIN_LANES];
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        plain_column column = {texts + first, MIN(count - first, BATCH_ROWS), converted, others, 0};
        read_plain_cells(&column, &plain, cpu_widest());
        memcpy(values + first, converted, column.rows * sizeof *values);
        for (size_t i = 0; i < column.other_count; i++)
            if (!parse_real(texts[first + others[i]], &values[first + others[i]]))
                return first + others[i];
    }
    return count;
}

static int by_index(const void *first, const void *second)
{
    const uint32_t a = ((const entry *)first)->index;
    const uint32_t b = ((const entry *)second)->index;
    return (a > b) - (a < b);
}

/* The first index that does not rise, or `count`. */
static size_t first_out_of_order(const uint32_t *indexes, size_t count)
{
    size_t at = MIN(count, 1);
    while (at < count && indexes[at] > indexes[at - 1])
        at++;
    return at;
}

static void sort_entries(uint32_t *indexes, double *values, size_t count, buffer *scratch)
{
    entry *const entries = buffer_resize(scratch, count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){indexes[i], values[i]};
    qsort(entries, count, sizeof *entries, by_index);
    for (size_t i = 0; i < count; i++) {
        indexes[i] = entries[i].index;
        values[i] = entries[i].value;
    }
}

static bool refuse_word(sink *to, size_t row, rf_text word, const char *expected)
{
    enum { SHOWN = 40 };
    word.size = MAX(word.size, 1); /* a control character */
    const size_t valid = utf8_prefix(word.data, word.size);
    if (valid < word.size)
        return sink_bad_row(to, row, NOT_UTF8, (uint8_t)word.data[valid]);
    return sink_bad_row(to, row, "'%.*s' is not %s",
                        (int)utf8_prefix(word.data, MIN(word.size, (size_t)SHOWN)), word.data,
                        expected);
}

bool libsvm_put_features(sink *to, size_t slot, size_t row, rf_text pairs, buffer *scratch)
{
    const char *const end = pairs.data + pairs.size;
    const size_t most = pairs.size / strlen("1:1 ") + 2;
    rf_text *const texts = buffer_resize(scratch, most * sizeof *texts);
    uint32_t *const indexes = arena_alloc(sink_arena(to), most * sizeof *indexes);
    size_t count = 0;
    for (const char *at = pairs.data; (at = past_spaces(at, end)) < end; count++) {
        const rf_text pair = word_at(at, end);
        if (!split_pair(pair, &indexes[count], &texts[count]))
            return refuse_word(to, row, pair, "index:value, with a whole index below 4294967295");
        at += pair.size;
    }
    double *const values = arena_alloc(sink_arena(to), count * sizeof *values);
    const size_t numbers = parse_values(texts, count, values);
    if (numbers < count)
        return refuse_word(to, row, texts[numbers], "a number");
    if (first_out_of_order(indexes, count) < count) {
        sort_entries(indexes, values, count, scratch);
        const size_t repeat = first_out_of_order(indexes, count);
        if (repeat < count)
            return sink_bad_row(to, row, "feature %u is given twice", indexes[repeat]);
    }
    const rf_value features = {.type = RF_SPARSE, .sparse = {indexes, values, count}};
    if (slot != NO_SLOT)
        sink_put_value(to, slot, row, &features);
    return true;
}

/* False if the batch should end. */
static bool put_row(libsvm_reader *self, size_t row, const char *at, const char *end)
{
    sink *const to = self->source.context->sink;
    const rf_text first = word_at(at, end);
    double label = 0;
    if (!parse_real(first, &label))
        return refuse_word(to, row, first, "a label: a libsvm line starts with one number");
    at = past_spaces(at + first.size, end);
    if (end - at > 4 && memcmp(at, "qid:", 4) == 0)
        at += word_at(at, end).size;
    if (self->label_slot != NO_SLOT)
        sink_put_real(to, self->label_slot, row, label);
    const rf_text pairs = {at, (size_t)(end - at)};
    return libsvm_put_features(to, self->features_slot, row, pairs, &self->scratch);
}

/* Takes a line, and counts it in `*rows` unless it is blank. False if the batch should end. */
static bool read_line(libsvm_reader *self, size_t *rows)
{
    line_source_mark(&self->source, *rows);
    const rf_text line = line_source_take(&self->source);
    const char *const end = find_byte(line.data, line.data + line.size, '#');
    const char *const start = past_spaces(line.data + bom_size(line.data, line.size), end);
    return start == end || put_row(self, (*rows)++, start, end);
}

static bool libsvm_read(void *state, size_t *rows)
{
    libsvm_reader *const self = state;
    line_source *const source = &self->source;
    const size_t capacity = sink_capacity(source->context->sink);
    for (*rows = 0; *rows == 0;) {
        if (!line_source_fill(source))
            return false;
        if (!line_source_has_line(source))
            break;
        while (*rows < capacity && line_source_has_line(source) && read_line(self, rows))
            continue;
    }
    return true;
}

const format libsvm_format = {
    .create = libsvm_create,
    .destroy = libsvm_destroy,
    .traits = line_source_traits,
    .open = libsvm_open,
    .start = line_source_start,
    .read = libsvm_read,
    .row_offset = line_source_row_offset,
    .row_line = line_source_row_line,
};
