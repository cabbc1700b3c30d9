/* What the two layouts of a JSON file share: a record a line, and a document read from
 * its start. */
#ifndef INPUT_JSONL_READER_H
#define INPUT_JSONL_READER_H

#include "base/bridge/json_index.h"
#include "input/jsonl/shape.h"
#include "input/line_source.h"

typedef enum { OUTSIDE_ARRAY, AT_ARRAY_START, AFTER_RECORD, AFTER_COMMA } document_place;

typedef struct {
    line_source source; /* a document uses only its window and its marks */
    json_indexer *indexer;
    json_parser parser;
    json_position token; /* the next */
    json_position tokens_end;

    const char *indexed_end; /* of the lines that `token` is in */
    const char *singly_end;  /* lines before it are indexed one at a time */

    json_shape shape;
    bool has_shapes;
    bool matching;  /* the lines at hand are tried against the shape */
    int64_t credit; /* for going on with that */
    bool just_missed;

    bool is_document;
    document_place place;
    const char *consumed; /* past the last token taken */
    const char *counted;  /* the span's lines are those before it */
} json_reader;

/* Indexes some of the window, for `parser` and `token`. */
json_index_status json_reader_index(json_reader *self, rf_text text);

/* Words the cause of a failed json_reader_index. */
const char *json_reader_index_cause(json_reader *self, json_index_status status, rf_text text);

/* Words the cause of a failed json_parse, with a little of the text there. */
const char *json_reader_parse_cause(json_reader *self);

bool json_document_start(json_reader *self);
bool json_document_read(json_reader *self, size_t *rows);

#endif
