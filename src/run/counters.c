#include "run/counters.h"

#include "base/memory.h"
#include "comm/comm.h"

#include <stdckdint.h>

static size_t place_of(const counters *set, const char *name, bool *found)
{
    size_t first = 0;
    for (size_t end = set->count; first < end;) {
        const size_t middle = (first + end) / 2;
        const int order = strcmp(set->items[middle].name, name);
        if (order == 0) {
            *found = true;
            return middle;
        }
        if (order < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *found = false;
    return first;
}

void counters_add(counters *set, const char *name, int64_t amount)
{
    bool found = false;
    const size_t at = place_of(set, name, &found);
    if (!found) {
        (void)ARRAY_PUSH(set->items, set->count);
        memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(counter));
        set->items[at] = (counter){xstrdup(name), 0};
    }
    if (ckd_add(&set->items[at].value, set->items[at].value, amount))
        set->items[at].value = amount < 0 ? -INT64_MAX : INT64_MAX;
}

void counters_add_all(counters *set, const counters *other)
{
    for (size_t i = 0; i < other->count; i++)
        counters_add(set, other->items[i].name, other->items[i].value);
}

int64_t counters_get(const counters *set, const char *name)
{
    bool found = false;
    const size_t at = place_of(set, name, &found);
    return found ? set->items[at].value : 0;
}

void counters_free(counters *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->items[i].name);
    free(set->items);
    *set = (counters){};
}

void counters_pack(const counters *set, buffer *bytes)
{
    buffer_put_u64(bytes, set->count);
    for (size_t i = 0; i < set->count; i++) {
        buffer_put_string(bytes, set->items[i].name);
        buffer_put_u64(bytes, (uint64_t)set->items[i].value);
    }
}

void counters_unpack(counters *set, unpacker *from)
{
    for (uint64_t left = take_u64(from); left > 0 && !from->overrun; left--) {
        const char *const name = take_string(from);
        counters_add(set, name, (int64_t)take_u64(from));
    }
}

void counters_share(counters *set)
{
    buffer mine = {};
    buffer all = {};
    counters_pack(set, &mine);
    counters_free(set);
    comm_allgather(&mine, &all);
    for (unpacker from = unpack(&all); from.left > 0;)
        counters_unpack(set, &from);
    buffer_free(&mine);
    buffer_free(&all);
}
