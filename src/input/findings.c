#include "input/findings.h"

#include "base/error.h"

enum { FINDINGS_VERSION = 1 };

int compare_places(const finding *a, const finding *b)
{
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->place.offset != b->place.offset)
        return a->place.offset < b->place.offset ? -1 : 1;
    return (a->place.position > b->place.position) - (a->place.position < b->place.position);
}

size_t findings_add(finding_set *set, rf_text name, const finding *news)
{
    size_t count = set->names.count;
    const size_t number = name_add(&set->names, name);
    if (number == count) {
        *ARRAY_PUSH(set->items, count) = *news;
        return number;
    }
    finding *const known = &set->items[number];
    const bool twin = known->place.twin || news->place.twin;
    evidence_merge(&known->shown, news->shown);
    evidence_merge(&known->shared, news->shared);
    if (compare_places(news, known) < 0) {
        known->file = news->file;
        known->place = news->place;
    }
    known->place.twin = twin;
    return number;
}

void findings_pack(const finding_set *set, buffer *bytes)
{
    buffer_put_u64(bytes, FINDINGS_VERSION);
    buffer_put_u64(bytes, set->names.count);
    for (size_t i = 0; i < set->names.count; i++) {
        const finding *const item = &set->items[i];
        buffer_put_sized(bytes, set->names.names[i].data, set->names.names[i].size);
        buffer_put(bytes, &item->shown, sizeof item->shown);
        buffer_put(bytes, &item->shared, sizeof item->shared);
        buffer_put_u64(bytes, item->file);
        buffer_put_u64(bytes, item->place.offset);
        buffer_put_u64(bytes, item->place.position);
        buffer_put_u64(bytes, item->place.twin);
    }
}

bool findings_unpack(finding_set *set, const char *bytes, size_t size)
{
    unpacker from = {.next = bytes, .left = size};
    while (from.left > 0 && !from.overrun) {
        if (take_u64(&from) != FINDINGS_VERSION)
            return fail("the saved column types are from another version of rankfold");
        for (uint64_t left = take_u64(&from); left > 0 && !from.overrun; left--) {
            const rf_text name = take_sized(&from);
            finding item = {};
            take_bytes(&from, &item.shown, sizeof item.shown);
            take_bytes(&from, &item.shared, sizeof item.shared);
            item.file = take_u64(&from);
            item.place.offset = take_u64(&from);
            item.place.position = take_u64(&from);
            item.place.twin = take_u64(&from) != 0;
            if (!from.overrun)
                findings_add(set, name, &item);
        }
    }
    return !from.overrun || fail("the saved column types are damaged");
}

void findings_free(finding_set *set)
{
    name_index_free(&set->names);
    free(set->items);
    set->items = nullptr;
}
