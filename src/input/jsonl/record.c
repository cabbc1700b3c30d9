#include "input/jsonl/record.h"

#include "input/jsonl/scalar.h"

/* ---- The grammar ---- */

static json_position refuse(json_parser *parser, json_position token, const char *cause)
{
    parser->fault = token;
    parser->cause = cause;
    return nullptr;
}

static bool is_scalar(const char *start, const char *next_token)
{
    const char *const end = past_scalar(start);
    return end == next_token || (end != nullptr && is_json_space(*end));
}

static json_position parse_object(json_parser *parser, json_position token, json_key *parent,
                                  int depth);
static json_position parse_array(json_parser *parser, json_position token, int depth);

static inline json_position parse_value(json_parser *parser, const char *text, json_position token,
                                        json_key *key, int depth)
{
    const char first = text[*token];
    if (first == '"')
        return token + 1;
    if (is_short_number(text + token[0], text + token[1]))
        return token + 1;
    if (first != '{' && first != '[')
        return is_scalar(text + token[0], text + token[1])
                   ? token + 1
                   : refuse(parser, token, "a value was expected");
    if (depth == JSON_MAX_DEPTH)
        return refuse(parser, token, "values are nested deeper than the limit of 256");
    if (first == '[')
        return parse_array(parser, token, depth + 1);
    return parse_object(parser, token, key != nullptr && key->wanted_inside ? key : nullptr,
                        depth + 1);
}

static json_position parse_array(json_parser *parser, json_position token, int depth)
{
    const char *const text = parser->text;
    if (text[token[1]] == ']')
        return token + 2;
    do {
        token = parse_value(parser, text, token + 1, nullptr, depth);
        if (token == nullptr)
            return nullptr;
    } while (text[*token] == ',');
    return text[*token] == ']' ? token + 1 : refuse(parser, token, "',' or ']' was expected");
}

/* Tries `*guess` first, and leaves `guess` at the guess for the next key. */
static inline json_key *find_key(json_parser *parser, json_key *parent, json_key ***guess,
                                 rf_text spelling)
{
    json_key *key = **guess;
    if (key == nullptr || !json_key_is(key, spelling))
        key = **guess = json_keys_find(&parser->keys, parent, spelling);
    if (key != nullptr)
        *guess = &key->next;
    return key;
}

/* `parent` is nullptr if nothing in the object is wanted. */
static json_position parse_object(json_parser *parser, json_position token, json_key *parent,
                                  int depth)
{
    const char *const text = parser->text;
    if (text[token[1]] == '}')
        return token + 2;
    json_key **guess = parent != nullptr ? &parent->first_child : nullptr;
    do {
        if (text[token[1]] != '"')
            return refuse(parser, token + 1, "a key in double quotes was expected");
        if (text[token[2]] != ':')
            return refuse(parser, token + 2, "':' was expected");
        const rf_text spelling = {text + token[1], token[2] - token[1]};
        json_key *const key =
            parent != nullptr ? find_key(parser, parent, &guess, spelling) : nullptr;
        const json_position value = token + 3;
        token = parse_value(parser, text, value, key, depth);
        if (token == nullptr)
            return nullptr;
        if (key != nullptr && key->wanted && (text[*value] != '{' || key->wanted_as_object))
            *(json_field *)buffer_extend(&parser->fields, sizeof(json_field)) =
                (json_field){key, value, token};
    } while (text[*token] == ',');
    return text[*token] == '}' ? token + 1 : refuse(parser, token, "',' or '}' was expected");
}

json_position json_parse(json_parser *parser, json_position first)
{
    parser->fields.size = 0;
    if (parser->text[*first] != '{')
        return refuse(parser, first, "a record must be an object, as in {\"name\": value}");
    return parse_object(parser, first, &parser->keys.root, 1);
}

/* ---- Columns ---- */

static void report(json_parser *parser, json_key *key, column_place place)
{
    key->slot = sink_column(parser->keys.sink, key->path, place);
    key->reported_in = parser->chunk_number;
}

static bool has_twin_in_record(const json_key *key)
{
    for (const json_key *other = key->twin; other != key; other = other->twin)
        if (other->seen_in == key->seen_in && strcmp(other->path.data, key->path.data) != 0)
            return true;
    return false;
}

/* Each chunk reports its own first sight of a key, so the earliest is known in any order. */
static void report_columns(json_parser *parser, const json_field *fields, size_t count,
                           uint64_t offset)
{
    parser->record_number++;
    for (size_t i = 0; i < count; i++)
        fields[i].key->seen_in = parser->record_number;
    for (size_t i = 0; i < count; i++) {
        json_key *const key = fields[i].key;
        const bool twin = has_twin_in_record(key);
        const uint64_t position = (uint64_t)(fields[i].first - fields[0].first);
        /* An object only joins a column that plain values have made, so they name and place it. */
        if (parser->text[*fields[i].first] == '{' && sink_wants_all(parser->keys.sink))
            key->slot =
                sink_column(parser->keys.sink, key->path, (column_place){NO_PLACE, 0, twin});
        else if (twin || key->reported_in != parser->chunk_number)
            report(parser, key, (column_place){offset, position, twin});
    }
}

/* ---- Values ---- */

static rf_text token_text(const json_parser *parser, json_position token)
{
    return json_token(parser->text + token[0], parser->text + token[1]);
}

static bool put_string(json_parser *parser, size_t row, const json_field *value)
{
    sink *const to = parser->keys.sink;
    rf_text text = json_unquoted(token_text(parser, value->first));
    if (memchr(text.data, '\\', text.size) != nullptr) {
        char *const plain = arena_bytes(sink_arena(to), text.size);
        if (!json_unescape(text, plain, &text.size))
            return false;
        text.data = plain;
    }
    sink_put_string(to, value->key->slot, row, text);
    return true;
}

/* Spacing is dropped, so that a pretty-printed file gives the same text. */
static rf_text compact_text(json_parser *parser, const json_field *value)
{
    char *const text = arena_bytes(sink_arena(parser->keys.sink), *value->end - *value->first);
    size_t size = 0;
    for (json_position token = value->first; token < value->end; token++) {
        const rf_text part = token_text(parser, token);
        memcpy(text + size, part.data, part.size);
        size += part.size;
    }
    return (rf_text){text, size};
}

/* An id too long for a double is not an element. */
static bool parse_element(rf_text text, double *element)
{
    *element = RF_MISSING_REAL;
    if (text.data[0] == 'n')
        return true;
    return parse_real(text, element) &&
           !(fabs(*element) >= 0x1p53 && strspn(text.data, "-0123456789") >= text.size);
}

/* False unless it is an array of numbers and nulls, in a column that has not become text. */
static bool put_vector(json_parser *parser, size_t row, const json_field *value)
{
    sink *const to = parser->keys.sink;
    const size_t size = (size_t)(value->end - value->first - 1) / 2;
    if (size == 0 || sink_slot_type(to, value->key->slot) == RF_TEXT)
        return false;
    double *const elements = arena_alloc(sink_arena(to), size * sizeof *elements);
    for (size_t i = 0; i < size; i++)
        if (!parse_element(token_text(parser, value->first + 1 + 2 * i), &elements[i]))
            return false;
    const rf_value vector = {.type = RF_VECTOR, .vector = {elements, size}};
    sink_put_value(to, value->key->slot, row, &vector);
    return true;
}

static bool put_field(json_parser *parser, size_t row, const json_field *value)
{
    static const rf_value missing = {.type = RF_TEXT};
    sink *const to = parser->keys.sink;
    const size_t slot = value->key->slot;
    const char first = parser->text[*value->first];
    if (first == '"')
        return put_string(parser, row, value);
    if (first == 'n') {
        sink_put_value(to, slot, row, &missing);
    } else if (first == 't' || first == 'f') {
        if (sink_slot_type(to, slot) == RF_TEXT)
            sink_put_string(to, slot, row, token_text(parser, value->first));
        else
            sink_put_int(to, slot, row, first == 't');
    } else if (first == '[' || first == '{') {
        if (first == '{' || !put_vector(parser, row, value))
            sink_put_string(to, slot, row, compact_text(parser, value));
    } else {
        sink_put_number(to, slot, row, token_text(parser, value->first));
    }
    return true;
}

bool json_put_fields(json_parser *parser, size_t row, const buffer *list)
{
    const json_field *const fields = (const json_field *)list->data;
    for (size_t i = 0; i < list->size / sizeof *fields; i++)
        if (fields[i].key->slot != NO_SLOT && !put_field(parser, row, &fields[i]))
            return sink_bad_row(parser->keys.sink, row,
                                "invalid JSON: a backslash in '%.80s' begins no known escape",
                                fields[i].key->path.data);
    return true;
}

bool json_put_row(json_parser *parser, size_t row, uint64_t offset)
{
    const json_field *const fields = (const json_field *)parser->fields.data;
    report_columns(parser, fields, parser->fields.size / sizeof *fields, offset);
    return json_put_fields(parser, row, &parser->fields);
}

void json_parser_free(json_parser *parser)
{
    json_keys_free(&parser->keys);
    buffer_free(&parser->fields);
}
