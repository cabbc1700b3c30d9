/* libsvm and SVMlight: a line is a label, then index:value pairs, then perhaps a comment. */
#include "input/libsvm.h"

#include "base/parse.h"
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
    buffer entries; /* of the line being read */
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
    buffer_free(&self->entries);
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

static inline rf_text word_at(const char *at, const char *end)
{
    const char *stop = at;
    while (stop < end && *stop != ' ' && *stop != '\t')
        stop++;
    return (rf_text){at, (size_t)(stop - at)};
}

/* Gives the end of the pair, or NULL. */
static inline const char *parse_entry(const char *at, const char *end, entry *pair)
{
    const char *const digits = at;
    uint64_t index = 0;
    for (; at < end && *at >= '0' && *at <= '9' && index < UINT32_MAX; at++)
        index = index * 10 + (uint64_t)(*at - '0');
    if (at == digits || at == end || *at != ':' || index >= UINT32_MAX)
        return NULL;
    pair->index = (uint32_t)index;
    const rf_text value = word_at(at + 1, end);
    return parse_real(value, &pair->value) ? value.data + value.size : NULL;
}

static int by_index(const void *first, const void *second)
{
    const uint32_t a = ((const entry *)first)->index;
    const uint32_t b = ((const entry *)second)->index;
    return (a > b) - (a < b);
}

/* The first entry whose index does not rise, or `count`. */
static size_t first_out_of_order(const entry *entries, size_t count)
{
    size_t at = MIN(count, 1);
    while (at < count && entries[at].index > entries[at - 1].index)
        at++;
    return at;
}

static void put_entries(sink *to, size_t slot, size_t row, const entry *entries, size_t count)
{
    uint32_t *const indexes = arena_alloc(sink_arena(to), count * sizeof *indexes);
    double *const values = arena_alloc(sink_arena(to), count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        indexes[i] = entries[i].index;
        values[i] = entries[i].value;
    }
    const rf_value features = {.type = RF_SPARSE, .sparse = {indexes, values, count}};
    sink_put_value(to, slot, row, &features);
}

static bool refuse_word(sink *to, size_t row, rf_text word, const char *expected)
{
    enum { SHOWN = 40 };
    const size_t valid = utf8_prefix(word.data, word.size);
    if (valid < word.size)
        return sink_bad_row(to, row, NOT_UTF8, (uint8_t)word.data[valid]);
    return sink_bad_row(to, row, "'%.*s' is not %s",
                        (int)utf8_prefix(word.data, MIN(word.size, (size_t)SHOWN)), word.data,
                        expected);
}

bool libsvm_put_features(sink *to, size_t slot, size_t row, rf_text pairs, buffer *scratch)
{
    const char *at = pairs.data;
    const char *const end = at + pairs.size;
    scratch->size = 0;
    while ((at = past_spaces(at, end)) < end) {
        const char *const next = parse_entry(at, end, buffer_extend(scratch, sizeof(entry)));
        if (next == NULL)
            return refuse_word(to, row, word_at(at, end),
                               "index:value, with a whole index below 4294967295");
        at = next;
    }
    entry *const entries = (entry *)scratch->data;
    const size_t count = scratch->size / sizeof *entries;
    if (first_out_of_order(entries, count) < count) {
        qsort(entries, count, sizeof *entries, by_index);
        const size_t repeat = first_out_of_order(entries, count);
        if (repeat < count)
            return sink_bad_row(to, row, "feature %u is given twice", entries[repeat].index);
    }
    if (slot != NO_SLOT)
        put_entries(to, slot, row, entries, count);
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
    return libsvm_put_features(to, self->features_slot, row, pairs, &self->entries);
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
