#include "base/bridge/json_index.h"

#include <simdjson.h>

struct json_indexer {
    simdjson::dom::parser parser;
};

json_indexer *json_indexer_create(void)
{
    return new json_indexer;
}

void json_indexer_destroy(json_indexer *indexer)
{
    delete indexer;
}

json_index_status json_index(json_indexer *indexer, const char *text, size_t size,
                             uint32_t **tokens, size_t *count)
{
    simdjson::dom::parser &parser = indexer->parser;
    if (parser.capacity() <= size && parser.allocate(size + size / 4 + 1) != simdjson::SUCCESS)
        return JSON_NO_MEMORY;
    const simdjson::error_code status = parser.implementation->stage1(
        reinterpret_cast<const uint8_t *>(text), size, simdjson::stage1_mode::regular);
    *tokens = parser.implementation->structural_indexes.get();
    *count = status == simdjson::SUCCESS ? parser.implementation->n_structural_indexes : 0;
    switch (status) {
    case simdjson::SUCCESS:
    case simdjson::EMPTY:
        return JSON_INDEXED;
    case simdjson::UNCLOSED_STRING:
        return JSON_UNCLOSED_STRING;
    case simdjson::UNESCAPED_CHARS:
        return JSON_CONTROL_IN_STRING;
    case simdjson::UTF8_ERROR:
        return JSON_NOT_UTF8;
    default:
        return JSON_NO_MEMORY;
    }
}
