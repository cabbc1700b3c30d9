/*
 * One JSON record, from the offsets of its tokens to a row. All of its grammar is checked, wanted
 * or not, and nothing of it reaches the sink until it is known to be whole.
 */
#ifndef INPUT_JSONL_RECORD_H
#define INPUT_JSONL_RECORD_H

#include "input/jsonl/keys.h"

enum { JSON_MAX_DEPTH = 256 };

typedef const uint32_t *json_position;

/* A wanted value: tokens [first, end). */
typedef struct {
    json_key *key;
    json_position first;
    json_position end;
} json_field;

/* Starts as zeros, but for `keys`. */
typedef struct {
    json_keys keys;
    const char *text; /* that the offsets are in. The last of them must be that of a NUL */

    json_position fault; /* after a failed json_parse: the token, and what was wrong with it */
    const char *cause;

    buffer fields; /* of the last record */
    uint64_t chunk_number;
    uint64_t record_number;
} json_parser;

void json_parser_free(json_parser *parser);

/* Checks the object that begins at a token, and gives the token after it, or nullptr. */
json_position json_parse(json_parser *parser, json_position first);

/* Makes the parsed record a row, or a bad one. `offset` is its place in the file. False if the
 * batch should end here. */
bool json_put_row(json_parser *parser, size_t row, uint64_t offset);

/* The same, for a list of fields whose columns this chunk has reported. */
bool json_put_fields(json_parser *parser, size_t row, const buffer *list);

#endif
