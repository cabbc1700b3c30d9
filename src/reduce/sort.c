#include "reduce/sort.h"

enum { FEW_ITEMS = 24, MOST_DIGIT_BITS = 11, PREFETCH_AHEAD = 40 };

typedef struct {
    sort_item *items, *spare;
    size_t count;
    size_t depth; /* where in the keys the prefixes come from */
} sort_range;

static rf_text key_from(const sort_item *item, size_t depth)
{
    const rf_text key = record_at(item->entry).key;
    return (rf_text){key.data + depth, key.size - depth};
}

static void insertion_sort(sort_range range)
{
    for (size_t i = 1; i < range.count; i++) {
        const sort_item item = range.items[i];
        size_t at = i;
        for (; at > 0 && item.prefix <= range.items[at - 1].prefix; at--) {
            if (item.prefix == range.items[at - 1].prefix &&
                key_compare(key_from(&item, range.depth),
                            key_from(&range.items[at - 1], range.depth)) >= 0)
                break;
            range.items[at] = range.items[at - 1];
        }
        range.items[at] = item;
    }
}

/* Moves to the next 8 bytes of keys that agree so far. False if there are none. */
static bool go_deeper(sort_range *range, size_t tie_size)
{
    range->depth += sizeof(uint64_t);
    if (range->depth + tie_size >= record_at(range->items->entry).key.size)
        return false;
    for (size_t i = 0; i < range->count; i++) {
        if (i + PREFETCH_AHEAD < range->count)
            __builtin_prefetch(range->items[i + PREFETCH_AHEAD].entry + sizeof(record_header) +
                               range->depth);
        range->items[i].prefix = sort_prefix(range->items[i].entry, range->depth);
    }
    return true;
}

static uint64_t differing_bits(sort_range range)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < range.count; i++)
        bits |= range.items[i].prefix ^ range.items[0].prefix;
    return bits;
}

/*
 * A digit is the highest bits that differ, from up to two stretches of the prefix: text such as
 * "id0042" varies in only the low half of each byte.
 */
typedef struct {
    unsigned high_shift, low_shift;
    uint64_t high_mask, low_mask;
    size_t values;
} digit_picker;

/* Takes the top stretch off `differing`, up to `most` bits, and returns its length. */
static unsigned take_stretch(uint64_t *differing, unsigned most, unsigned *shift)
{
    *shift = 0;
    if (*differing == 0 || most == 0)
        return 0;
    const unsigned above = (unsigned)__builtin_clzll(*differing);
    const unsigned length = MIN(most, (unsigned)__builtin_clzll(~(*differing << above) | 1));
    *shift = 64 - above - length;
    *differing &= ((uint64_t)1 << *shift) - 1;
    return length;
}

static digit_picker pick_digit(uint64_t differing, size_t count)
{
    const unsigned most = MIN((unsigned)MOST_DIGIT_BITS, 64 - (unsigned)__builtin_clzll(count));
    digit_picker digit = {};
    const unsigned high = take_stretch(&differing, most, &digit.high_shift);
    const unsigned low = take_stretch(&differing, most - high, &digit.low_shift);
    digit.high_shift -= low;
    digit.high_mask = (((uint64_t)1 << high) - 1) << low;
    digit.low_mask = ((uint64_t)1 << low) - 1;
    digit.values = (size_t)1 << (high + low);
    return digit;
}

static inline size_t digit_of(uint64_t prefix, digit_picker digit)
{
    return (prefix >> digit.high_shift & digit.high_mask) |
           (prefix >> digit.low_shift & digit.low_mask);
}

/* Groups the items by digit, and gives where each group ends. */
static void distribute(sort_range range, digit_picker digit, uint32_t *ends)
{
    memset(ends, 0, digit.values * sizeof *ends);
    for (size_t i = 0; i < range.count; i++)
        ends[digit_of(range.items[i].prefix, digit)]++;
    uint32_t start = 0;
    for (size_t value = 0; value < digit.values; value++) {
        const uint32_t size = ends[value];
        ends[value] = start;
        start += size;
    }
    for (size_t i = 0; i < range.count; i++)
        range.spare[ends[digit_of(range.items[i].prefix, digit)]++] = range.items[i];
    memcpy(range.items, range.spare, range.count * sizeof *range.items);
}

static sort_range part_of(sort_range range, size_t start, size_t end)
{
    return (sort_range){range.items + start, range.spare, end - start, range.depth};
}

/* Recurses into all but a group of over half the items, which keeps the stack shallow. */
static void sort(sort_range range, size_t tie_size)
{
    while (range.count > FEW_ITEMS) {
        const uint64_t differing = differing_bits(range);
        if (differing == 0) {
            if (!go_deeper(&range, tie_size))
                return;
            continue;
        }
        const digit_picker digit = pick_digit(differing, range.count);
        uint32_t ends[1 << MOST_DIGIT_BITS];
        distribute(range, digit, ends);

        /* Small groups are in order among themselves, so one pass sorts a whole row of them. */
        sort_range largest = {};
        size_t unsorted = 0;
        for (size_t value = 0, start = 0; value < digit.values; start = ends[value++]) {
            if (ends[value] - start <= FEW_ITEMS)
                continue;
            insertion_sort(part_of(range, unsorted, start));
            unsorted = ends[value];
            if (ends[value] - start > range.count / 2)
                largest = part_of(range, start, ends[value]);
            else
                sort(part_of(range, start, ends[value]), tie_size);
        }
        insertion_sort(part_of(range, unsorted, range.count));
        range = largest;
    }
    insertion_sort(range);
}

void sort_entries(sort_item *items, sort_item *spare, size_t count, size_t tie_size)
{
    sort((sort_range){items, spare, count, 0}, tie_size);
}
