/*
 * simdjson's first stage, in the widest vector instructions that the processor has: it checks the
 * UTF-8 and the strings of any number of JSON values, and finds where each token begins.
 */
#ifndef BASE_BRIDGE_JSON_INDEX_H
#define BASE_BRIDGE_JSON_INDEX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct json_indexer json_indexer;

typedef enum {
    JSON_INDEXED,
    JSON_UNCLOSED_STRING,
    JSON_CONTROL_IN_STRING,
    JSON_NOT_UTF8,
    JSON_NO_MEMORY
} json_index_status;

json_indexer *json_indexer_create(void);
void json_indexer_destroy(json_indexer *indexer);

/* Gives the offsets of `count` tokens, with room for two more, until the next call. */
json_index_status json_index(json_indexer *indexer, const char *text, size_t size,
                             uint32_t **tokens, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
