#include "run/ledger.h"

#include "base/memory.h"

static bool is_plain(const span *part)
{
    return !part->unfinished && !part->has_bad_rows && part->from_row == 0;
}

void ledger_add(ledger *done, span added)
{
    span *const last = done->count > 0 ? &done->spans[done->count - 1] : nullptr;
    if (last != nullptr && last->file == added.file && last->next == added.first &&
        !last->unfinished && is_plain(&added)) {
        last->next = added.next;
        last->lines += added.lines;
    } else {
        *ARRAY_PUSH(done->spans, done->count) = added;
    }
}

void ledger_pack(const ledger *done, buffer *bytes)
{
    buffer_put(bytes, done->spans, done->count * sizeof(span));
}

void ledger_unpack(ledger *done, rf_text bytes)
{
    for (size_t at = 0; at + sizeof(span) <= bytes.size; at += sizeof(span))
        memcpy(ARRAY_PUSH(done->spans, done->count), bytes.data + at, sizeof(span));
}

void ledger_free(ledger *done)
{
    free(done->spans);
    *done = (ledger){};
}

static int by_place(const void *first, const void *second)
{
    const span *const a = first;
    const span *const b = second;
    const uint64_t x[] = {a->file, a->first, a->next, a->from_row, a->reached.rows};
    const uint64_t y[] = {b->file, b->first, b->next, b->from_row, b->reached.rows};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

void ledger_sort(ledger *done)
{
    if (done->count > 0)
        qsort(done->spans, done->count, sizeof(span), by_place);
}

/* The first span of a later file, or of this one that ends after `place`. */
static size_t search(const ledger *done, uint32_t file, uint64_t place, bool whole_file)
{
    size_t first = 0;
    for (size_t end = done->count; first < end;) {
        const span *const middle = &done->spans[(first + end) / 2];
        if (middle->file < file || (middle->file == file && !whole_file && middle->next <= place))
            first = (first + end) / 2 + 1;
        else
            end = (first + end) / 2;
    }
    return first;
}

ledger ledger_of_file(const ledger *done, uint32_t file)
{
    const size_t first = search(done, file, 0, true);
    const size_t count = search(done, file + 1, 0, true) - first;
    return (ledger){count > 0 ? done->spans + first : nullptr, count};
}

const span *ledger_from(const ledger *file, uint64_t place)
{
    const size_t at = file->count > 0 ? search(file, file->spans->file, place, false) : 0;
    return at < file->count ? &file->spans[at] : nullptr;
}

bool ledger_is_sound(const ledger *done)
{
    for (size_t i = 0; i < done->count; i++) {
        const span *const part = &done->spans[i];
        const span *const before = i > 0 && part[-1].file == part->file ? part - 1 : nullptr;
        if (before != nullptr && part->first < before->next)
            return false;
        if (part->from_row != (before != nullptr && before->unfinished ? before->reached.rows : 0))
            return false;
    }
    return true;
}

uint64_t ledger_reach(const ledger *file, uint64_t end, uint64_t *lines)
{
    uint64_t reach = 0;
    *lines = 0;
    for (size_t i = 0; i < file->count && file->spans[i].first < end; i++) {
        if (file->spans[i].first != reach)
            return UINT64_MAX;
        reach = file->spans[i].next;
        *lines += file->spans[i].lines;
    }
    return reach;
}
