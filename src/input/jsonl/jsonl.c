/* JSON files: telling their layout, and reading those with a record a line. */
#include "base/bridge/utf8.h"
#include "base/error.h"
#include "input/encoding.h"
#include "input/jsonl/reader.h"
#include "input/jsonl/text.h"

/* Matching goes on while about one line in five misses, or fewer. */
enum { FIRST_CREDIT = 32, COST_OF_MISS = 4 };

static void *jsonl_create(format_context *context)
{
    json_reader *const self = xcalloc(1, sizeof *self);
    self->source.context = context;
    json_keys_init(&self->parser.keys, context->sink);
    self->indexer = json_indexer_create();
    self->has_shapes = json_shapes_are_supported();
    return self;
}

static void jsonl_destroy(void *state)
{
    json_reader *const self = state;
    window_free(&self->source.view);
    json_indexer_destroy(self->indexer);
    json_shape_free(&self->shape);
    json_parser_free(&self->parser);
    free(self);
}

/* An array of objects, or an object that is printed over several lines, as by jq. */
static bool starts_document(const char *text)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    if (*text != '{' && *text != '[')
        return false;
    const size_t gap = strspn(text + 1, spaces);
    const char second = text[1 + gap];
    if (*text == '[')
        return second == '{' || second == ']';
    return second == '"' && strspn(text + 1, " \t") < gap;
}

static bool jsonl_open(void *state, const input_file *file)
{
    json_reader *const self = state;
    window *const view = &self->source.view;
    if (!line_source_open(state, file) || !window_seek(view, self->source.data_start, 0) ||
        (view->size < KIB && !window_slide(view, 0)))
        return false;
    self->is_document = starts_document(view->data + bom_size(view->data, view->size));
    return true;
}

static bool jsonl_traits(void *state, const input_file *file, file_traits *traits)
{
    const json_reader *const self = state;
    if (!line_source_traits(state, file, traits) || (traits->splits && !jsonl_open(state, file)))
        return false;
    traits->splits = traits->appends = traits->splits && !self->is_document;
    return true;
}

static void begin_window(json_reader *self)
{
    const line_source *const source = &self->source;
    const char *const start = source->lines.next;
    self->matching = self->has_shapes && line_source_has_line(source) &&
                     utf8_is_valid(start, (size_t)(source->owned_end - start));
    self->credit = FIRST_CREDIT;
    self->indexed_end = self->singly_end = start;
}

static bool jsonl_start(void *state, const chunk *part)
{
    json_reader *const self = state;
    self->parser.chunk_number++;
    if (self->is_document)
        return json_document_start(self);
    if (!line_source_start(state, part))
        return false;
    json_shape_forget(&self->shape); /* each chunk reports its columns */
    self->just_missed = true;
    begin_window(self);
    return true;
}

/* ---- Tokens and faults ---- */

json_index_status json_reader_index(json_reader *self, rf_text text)
{
    static const uint32_t no_tokens[2] = {};
    uint32_t *tokens = nullptr;
    size_t count = 0;
    const json_index_status status =
        json_index(self->indexer, text.data, text.size, &tokens, &count);
    const window *const view = &self->source.view;
    if (count > 0)
        tokens[count] = tokens[count + 1] = (uint32_t)(view->data + view->size - text.data);
    self->parser.text = count > 0 ? text.data : view->data + view->size;
    self->token = count > 0 ? tokens : no_tokens;
    self->tokens_end = self->token + count;
    return status;
}

const char *json_reader_index_cause(json_reader *self, json_index_status status, rf_text text)
{
    if (status == JSON_NO_MEMORY)
        return "out of memory";
    const size_t valid = utf8_prefix(text.data, text.size);
    if (valid < text.size)
        return arena_printf(sink_arena(self->parser.keys.sink), NOT_UTF8,
                            (uint8_t)text.data[valid]);
    return status == JSON_UNCLOSED_STRING
               ? "invalid JSON: a string is not closed on its line"
               : "invalid JSON: a string holds a tab or another control character, not escaped";
}

const char *json_reader_parse_cause(json_reader *self)
{
    enum { SHOWN = 20 };
    const char *const at = self->parser.text + *self->parser.fault;
    size_t size = 0;
    while (size < SHOWN && at[size] != '\0' && at[size] != '\r' && at[size] != '\n')
        size++;
    return arena_printf(sink_arena(self->parser.keys.sink), "invalid JSON at `%.*s`: %s",
                        (int)utf8_prefix(at, size), at, self->parser.cause);
}

/* ---- A record a line ---- */

static const char *token_start(const json_reader *self, json_position token)
{
    return self->parser.text + *token;
}

/* Indexes all the lines at hand at once, unless most have the shape. If that finds a fault, it is
 * looked for line by line. Gives the cause if it is in the next line. */
static const char *index_lines(json_reader *self)
{
    line_cursor lines = self->source.lines;
    if (!self->matching && lines.next >= self->singly_end) {
        self->indexed_end = self->source.owned_end;
        const rf_text all = {lines.next, (size_t)(self->indexed_end - lines.next)};
        if (json_reader_index(self, all) == JSON_INDEXED)
            return nullptr;
        self->singly_end = self->indexed_end;
    }
    const rf_text line = next_line(&lines);
    self->indexed_end = lines.next;
    const json_index_status status = json_reader_index(self, line);
    return status == JSON_INDEXED ? nullptr : json_reader_index_cause(self, status, line);
}

/* `cat` leaves the byte order marks of later files at the starts of lines. */
static void skip_bom(json_reader *self, rf_text line)
{
    const size_t size = bom_size(line.data, line.size);
    if (size > 0 && (size == line.size || line.data[size] == '{' || is_json_space(line.data[size])))
        self->token++;
}

/* Parses a line that has tokens, and moves past them. Gives the cause if it is not one record. */
static const char *parse_line(json_reader *self, const char *line_end)
{
    const json_position after = json_parse(&self->parser, self->token);
    const char *cause = nullptr;
    if (token_start(self, after != nullptr ? after - 1 : self->parser.fault) >= line_end)
        cause = "invalid JSON: the line ends inside its record";
    else if (after == nullptr)
        cause = json_reader_parse_cause(self);
    else if (token_start(self, after) < line_end)
        cause = "invalid JSON: more follows the record on its line";
    else
        self->token = after;
    while (token_start(self, self->token) < line_end)
        self->token++;
    return cause;
}

/* Takes a line, and counts it in `*rows` unless it is blank. False if the batch should end. */
static bool read_indexed_line(json_reader *self, size_t *rows)
{
    line_source *const source = &self->source;
    const char *cause = source->lines.next >= self->indexed_end ? index_lines(self) : nullptr;
    const rf_text line = line_source_take(source);
    if (cause == nullptr) {
        skip_bom(self, line);
        if (token_start(self, self->token) >= line.data + line.size)
            return true;
    }
    const json_position first = self->token;
    const size_t row = (*rows)++;
    if (cause != nullptr || (cause = parse_line(self, line.data + line.size)) != nullptr)
        return sink_bad_row(source->context->sink, row, "%s", cause);
    /* One odd line does not displace the shape. */
    if (self->matching && self->just_missed)
        json_shape_learn(&self->shape, &self->parser, line, first, self->token);
    self->just_missed = true;
    return json_put_row(&self->parser, row, source->offsets[row]);
}

static bool read_line(json_reader *self, size_t *rows)
{
    line_source *const source = &self->source;
    const char *const start = source->lines.next;
    line_source_mark(source, *rows);
    if (!self->matching)
        return read_indexed_line(self, rows);
    const char *const end = json_shape_match(&self->shape, start, source->lines.end);
    if (end == nullptr) {
        self->credit -= COST_OF_MISS;
        self->matching = self->credit >= 0;
        return read_indexed_line(self, rows);
    }
    self->credit++;
    self->just_missed = false;
    line_source_take_line(source, end);
    self->parser.text = start;
    return json_put_fields(&self->parser, (*rows)++, &self->shape.fields);
}

static bool read_lines(json_reader *self, size_t *rows)
{
    line_source *const source = &self->source;
    const size_t capacity = sink_capacity(source->context->sink);
    while (*rows == 0) {
        if (!line_source_has_line(source)) {
            if (!line_source_fill(source))
                return false;
            if (!line_source_has_line(source))
                return true;
            begin_window(self);
        }
        while (*rows < capacity && line_source_has_line(source) && read_line(self, rows))
            continue;
    }
    return true;
}

static bool jsonl_read(void *state, size_t *rows)
{
    json_reader *const self = state;
    *rows = 0;
    const bool ok = self->is_document ? json_document_read(self, rows) : read_lines(self, rows);
    return ok && !self->parser.keys.overflowed && !sink_too_wide(self->source.context->sink);
}

const format jsonl_format = {
    .create = jsonl_create,
    .destroy = jsonl_destroy,
    .traits = jsonl_traits,
    .open = jsonl_open,
    .start = jsonl_start,
    .read = jsonl_read,
    .row_offset = line_source_row_offset,
    .row_line = line_source_row_line,
};
