/*
 * The keys met so far, as a tree, and the columns that they stand for. Each key remembers the one
 * that followed it, so in records of a steady shape finding a key is one comparison.
 */
#ifndef INPUT_JSONL_KEYS_H
#define INPUT_JSONL_KEYS_H

#include "input/name_index.h"
#include "input/sink.h"

typedef struct json_key json_key;

struct json_key {
    uint64_t head[2]; /* the first bytes of `spelling`, then zeros */
    uint64_t head_mask[2];
    rf_text spelling; /* from its opening quote up to the colon */
    json_key *next;
    json_key *first_child;
    bool wanted;           /* as a column */
    bool wanted_as_object; /* even when it holds an object, whose keys are columns themselves */
    bool wanted_inside;

    rf_text path; /* dotted */
    const json_key *parent;
    json_key *twin; /* a ring of the wanted keys whose paths differ in letter case alone */

    size_t slot;
    uint64_t reported_in; /* the last chunk */
    uint64_t seen_in;     /* the last record, if it has a twin */
};

typedef struct {
    sink *sink;
    json_key root;
    bool overflowed; /* a failure is recorded */

    json_key **table;
    size_t capacity;
    size_t count;
    /* Folded names: the selected columns, the objects that hold them, and the wanted
     * keys' paths. */
    name_index selected;
    name_index holders;
    name_index paths;
    json_key **eldest; /* for each of `paths` */
    arena pool;
    buffer path;
    buffer folded;
} json_keys;

void json_keys_init(json_keys *keys, sink *to);
void json_keys_free(json_keys *keys);

/* 16 bytes can be read at `spelling`. */
static inline bool json_key_is(const json_key *key, rf_text spelling)
{
    uint64_t head[2];
    memcpy(head, spelling.data, sizeof head);
    const uint64_t differ = ((head[0] & key->head_mask[0]) ^ key->head[0]) |
                            ((head[1] & key->head_mask[1]) ^ key->head[1]) |
                            (spelling.size ^ key->spelling.size);
    return differ == 0 && (spelling.size <= sizeof head ||
                           memcmp(spelling.data, key->spelling.data, spelling.size) == 0);
}

/* May be nullptr for a key that is not wanted, so that ids used as keys do not fill the memory. */
json_key *json_keys_find(json_keys *keys, const json_key *parent, rf_text spelling);

#endif
