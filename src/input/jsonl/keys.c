#include "input/jsonl/keys.h"

#include "base/error.h"
#include "input/jsonl/text.h"

#include <xxhash.h>

#define UNWANTED_BUDGET (2 * MIB)
#define BUDGET (64 * MIB)

void json_keys_init(json_keys *keys, sink *to)
{
    *keys = (json_keys){.sink = to};
    for (size_t slot = 0; slot < sink_slot_count(to); slot++) {
        const rf_text name = name_fold(text_of(sink_slot_name(to, slot)), &keys->folded);
        name_add(&keys->selected, name);
        for (size_t size = 0; size < name.size; size++)
            if (name.data[size] == '.')
                name_add(&keys->holders, (rf_text){name.data, size});
    }
}

static json_key **find_place(const json_keys *keys, const json_key *parent, rf_text spelling)
{
    size_t at = XXH3_64bits_withSeed(spelling.data, spelling.size, (uintptr_t)parent);
    for (;; at++) {
        json_key **const place = &keys->table[at & (keys->capacity - 1)];
        if (*place == nullptr || ((*place)->parent == parent && json_key_is(*place, spelling)))
            return place;
    }
}

static void grow_table(json_keys *keys)
{
    json_key **const old = keys->table;
    const size_t old_capacity = keys->capacity;
    keys->capacity = MAX(2 * old_capacity, 256);
    keys->table = xcalloc(keys->capacity, sizeof(json_key *));
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i] != nullptr)
            *find_place(keys, old[i]->parent, old[i]->spelling) = old[i];
    free(old);
}

/* It ends with a NUL. A key with a faulty escape is taken as it is spelled. */
static rf_text make_path(json_keys *keys, const json_key *parent, rf_text spelling)
{
    const rf_text name = json_unquoted(json_token(spelling.data, spelling.data + spelling.size));
    buffer *const path = &keys->path;
    path->size = 0;
    if (parent != &keys->root) {
        buffer_put(path, parent->path.data, parent->path.size);
        buffer_put(path, ".", 1);
    }
    size_t size = 0;
    if (json_unescape(name, buffer_reserve(path, name.size), &size))
        path->size += size;
    else
        buffer_put(path, name.data, name.size);
    return (rf_text){buffer_string(path), path->size};
}

static void decide_wanted(const json_keys *keys, json_key *key, rf_text folded)
{
    const bool all = sink_wants_all(keys->sink);
    key->wanted_as_object = name_find(&keys->selected, folded) != NO_NAME;
    key->wanted = all || key->wanted_as_object;
    key->wanted_inside = all || name_find(&keys->holders, folded) != NO_NAME;
}

static void link_twins(json_keys *keys, json_key *key, rf_text folded)
{
    size_t count = keys->paths.count;
    const size_t path = name_add(&keys->paths, folded);
    if (path == count)
        *ARRAY_PUSH(keys->eldest, count) = key;
    key->twin = keys->eldest[path]->twin;
    keys->eldest[path]->twin = key;
}

static json_key *keep_key(json_keys *keys, const json_key *draft, rf_text folded)
{
    json_key *const key = arena_alloc(&keys->pool, sizeof *key);
    *key = *draft;
    key->spelling = arena_text(&keys->pool, draft->spelling);
    key->path.data = arena_string(&keys->pool, draft->path.data, draft->path.size);
    const size_t head_size = MIN(key->spelling.size, sizeof key->head);
    memcpy(key->head, key->spelling.data, head_size);
    memset(key->head_mask, 0xff, head_size);
    key->twin = key;
    if (key->wanted)
        link_twins(keys, key, folded);
    keys->count++;
    return key;
}

json_key *json_keys_find(json_keys *keys, const json_key *parent, rf_text spelling)
{
    if (2 * keys->count >= keys->capacity)
        grow_table(keys);
    json_key **const place = find_place(keys, parent, spelling);
    if (*place != nullptr || keys->overflowed)
        return *place;
    json_key draft = {
        .spelling = spelling, .parent = parent, .path = make_path(keys, parent, spelling)};
    const rf_text folded = name_fold(text_of(draft.path.data), &keys->folded);
    decide_wanted(keys, &draft, folded);
    if (!draft.wanted && !draft.wanted_inside && keys->pool.used > UNWANTED_BUDGET)
        return nullptr;
    if (keys->pool.used > BUDGET) {
        keys->overflowed = true;
        fail("the records have too many different keys: the limits are %d columns and %zu MiB of "
             "names",
             MAX_COLUMNS, BUDGET / MIB);
        return nullptr;
    }
    return *place = keep_key(keys, &draft, folded);
}

void json_keys_free(json_keys *keys)
{
    name_index_free(&keys->selected);
    name_index_free(&keys->holders);
    name_index_free(&keys->paths);
    free(keys->eldest);
    buffer_free(&keys->folded);
    free(keys->table);
    arena_free(&keys->pool);
    buffer_free(&keys->path);
}
