/*
 * Arrays of records, and records printed over several lines, read a window at a time. Nothing marks
 * the next record after a fault in the grammar, so that is a failure rather than a bad row.
 */
#include "base/error.h"
#include "input/encoding.h"
#include "input/jsonl/reader.h"

static void count_lines_until(json_reader *self, const char *byte)
{
    const rf_text passed = {self->counted, (size_t)(byte - self->counted)};
    self->source.context->span.lines += count_line_ends(passed);
    self->counted = byte;
}

static bool fail_at(json_reader *self, const char *byte, const char *cause)
{
    count_lines_until(self, byte);
    self->source.context->failed_line = self->source.context->span.lines;
    return fail("%s", cause);
}

/* No string spans lines, so the first line that fails by itself holds the fault. */
static bool fail_indexing(json_reader *self, rf_text text)
{
    line_cursor lines = lines_of(text.data, text.data + text.size);
    while (lines.next < lines.end) {
        const rf_text line = next_line(&lines);
        const json_index_status status = json_reader_index(self, line);
        if (status != JSON_INDEXED)
            return fail_at(self, line.data, json_reader_index_cause(self, status, line));
    }
    return fail("out of memory");
}

/* Of text that ends inside a string, the size of what comes before that string. */
static size_t size_before_open_string(rf_text text)
{
    for (size_t size = text.size; size-- > 0;) {
        if (text.data[size] != '"')
            continue;
        size_t backslashes = 0;
        while (backslashes < size && text.data[size - backslashes - 1] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return size;
    }
    return 0;
}

/* Indexes as much of the window as surely ends between tokens. */
static bool index_window(json_reader *self)
{
    const window *const view = &self->source.view;
    rf_text text = {view->data, view->size};
    self->consumed = self->counted = view->data;
    if (!view->at_end) {
        const char *const brace = memrchr(text.data, '}', text.size);
        text.size = brace != nullptr ? (size_t)(brace + 1 - text.data) : 0;
    }
    json_index_status status = json_reader_index(self, text);
    if (status == JSON_UNCLOSED_STRING && !view->at_end) {
        text.size = size_before_open_string(text);
        status = json_reader_index(self, text);
    }
    return status == JSON_INDEXED || fail_indexing(self, text);
}

static bool slide(json_reader *self)
{
    window *const view = &self->source.view;
    format_context *const context = self->source.context;
    count_lines_until(self, self->consumed);
    if (!window_slide(view, (size_t)(self->consumed - view->data))) {
        if (view->size >= MAX_RECORD_SIZE)
            context->failed_line = context->span.lines;
        return false;
    }
    context->progress = stream_disk_offset(view->bytes);
    return index_window(self);
}

bool json_document_start(json_reader *self)
{
    line_source *const source = &self->source;
    window *const view = &source->view;
    source->context->span = (chunk_span){0, source->file->size, source->skipped_lines};
    self->place = OUTSIDE_ARRAY;
    return window_seek(view, source->data_start, UINT64_MAX) &&
           window_slide(view, bom_size(view->data, view->size)) && index_window(self);
}

/* Takes a bracket or a comma, if that may come next. */
static bool take_punctuation(json_reader *self)
{
    const char *const byte = self->parser.text + *self->token;
    if (*byte == '[' && self->place == OUTSIDE_ARRAY)
        self->place = AT_ARRAY_START;
    else if (*byte == ']' && (self->place == AT_ARRAY_START || self->place == AFTER_RECORD))
        self->place = OUTSIDE_ARRAY;
    else if (*byte == ',' && self->place == AFTER_RECORD)
        self->place = AFTER_COMMA;
    else
        return false;
    self->token++;
    self->consumed = byte + 1;
    return true;
}

static json_position parse_record(json_reader *self)
{
    if (self->place != AFTER_RECORD)
        return json_parse(&self->parser, self->token);
    self->parser.fault = self->token;
    self->parser.cause = "',' or ']' was expected";
    return nullptr;
}

/* False if the batch should end. */
static bool put_record(json_reader *self, json_position after, size_t row)
{
    line_source *const source = &self->source;
    count_lines_until(self, self->parser.text + *self->token);
    source->offsets[row] = line_source_offset(source, self->counted);
    source->line_numbers[row] = source->context->span.lines;
    self->token = after;
    self->consumed = self->parser.text + after[-1] + 1;
    self->place = self->place == OUTSIDE_ARRAY ? OUTSIDE_ARRAY : AFTER_RECORD;
    return json_put_row(&self->parser, row, source->offsets[row]);
}

bool json_document_read(json_reader *self, size_t *rows)
{
    const size_t capacity = sink_capacity(self->source.context->sink);
    const json_parser *const parser = &self->parser;
    while (*rows < capacity) {
        if (take_punctuation(self))
            continue;
        const json_position after = parse_record(self);
        if (after != nullptr) {
            if (!put_record(self, after, (*rows)++))
                break;
        } else if (*rows > 0) {
            break; /* the next call looks at it again, once the batch's text may move */
        } else if (parser->fault < self->tokens_end) {
            return fail_at(self, parser->text + *parser->fault, json_reader_parse_cause(self));
        } else if (self->source.view.at_end) {
            return (self->token == self->tokens_end && self->place == OUTSIDE_ARRAY) ||
                   fail_at(self, self->consumed,
                           "invalid JSON: the file ends early: is it cut short?");
        } else if (!slide(self)) {
            return false;
        }
    }
    return true;
}
