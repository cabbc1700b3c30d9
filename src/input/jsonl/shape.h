/*
 * Most lines of a file are an earlier line with other values. A shape is what stands between the
 * values of a line that has been parsed in full. Another line with just those bytes between valid
 * strings and scalars is valid too, and has the same fields, so it needs no index.
 */
#ifndef INPUT_JSONL_SHAPE_H
#define INPUT_JSONL_SHAPE_H

#include "input/jsonl/record.h"

/* Starts as zeros, which match no line. */
typedef struct {
    buffer line;    /* a copy */
    buffer gaps;    /* before each value, and after the last */
    buffer extents; /* the start and end of each value, in the line last matched */
    buffer fields;  /* as a parser's, but over `extents` */
} json_shape;

/* Whether the processor has the vector instructions that matching takes. */
bool json_shapes_are_supported(void);

/* Takes the shape of the line just parsed, which is tokens [first, end). It has none if it is huge,
 * or if an array or object in it is wanted whole. */
void json_shape_learn(json_shape *shape, const json_parser *parser, rf_text line,
                      json_position first, json_position end);
void json_shape_forget(json_shape *shape);
void json_shape_free(json_shape *shape);

/* Gives the end of the first line if it has the shape, else nullptr. The lines are whole, valid
 * UTF-8 and in a window. */
const char *json_shape_match(json_shape *shape, const char *lines, const char *end);

#endif
