#include "reduce/key_table.h"

#include "reduce/sort.h"
#include "store/huge.h"

#define WORD sizeof(uint64_t)
#define FIRST_SLOT_COUNT ((size_t)4096)
#define SPARSE_SLOT_COUNT ((size_t)32768) /* a table this small can afford to be a quarter full */
#define TRIAL_KEYS ((size_t)1 << 17)
#define RARE_REPEATS 256 /* fewer than one key in so many */

#define SHORT_ENTRY (sizeof(record_header) + KEY_STEP) /* without its state */
#define CACHE_LINE ((size_t)64)
#define CACHED_BYTES (256 * KIB)
#define SEARCH_AHEAD ((size_t)48)
#define SECOND_LEVEL 2     /* the cache for what is needed later than the key */
#define BUCKET ((size_t)4) /* slots that a search looks at together, in one cache line */
#define NEXT_HASH UINT32_C(0x9e3779b1) /* the step from a hash that another key has taken */

/* At offset 0 stands an entry that equals no key, so that a miss needs no branch. Its size aligns
 * larger states to 16, and keeps the entries of a plain count inside cache lines. */
static size_t dummy_size(const key_table *table)
{
    return SHORT_ENTRY + (table->state_size > WORD ? 0 : WORD);
}

static inline record entry_at(const char *entry)
{
    const record_header *const header = (const record_header *)entry;
    const char *const key = entry + sizeof *header;
    return (record){{key, header->key_size},
                    {key + key_room(header->key_size), header->value_size}};
}

static inline size_t entry_size(size_t key_size, size_t value_size)
{
    return sizeof(record_header) + key_room(key_size) + (value_size + WORD - 1) / WORD * WORD;
}

static inline void *state_of(char *entry, rf_text key)
{
    return entry + sizeof(record_header) + key_room(key.size);
}

/* No key starts another and both are filled with zeros, so their sizes need no comparing. */
static inline bool is_same_key(const char *other, rf_text key)
{
    const uint64_t *const stored = (const uint64_t *)other;
    const uint64_t *const sought = (const uint64_t *)key.data;
    if (((stored[0] ^ sought[0]) | (stored[1] ^ sought[1])) != 0)
        return false;
    for (size_t i = 2; __builtin_expect(i * WORD < key.size, 0); i += 2)
        if (((stored[i] ^ sought[i]) | (stored[i + 1] ^ sought[i + 1])) != 0)
            return false;
    return true;
}

static inline bool entry_has_key(const char *entry, rf_text key)
{
    return is_same_key(entry + sizeof(record_header), key);
}

static void reserve_entries(key_table *table, size_t size)
{
    char *const end = huge_reserve(&table->entries, dummy_size(table) + size);
    if (table->entries.size == 0) {
        memset(end, UINT8_MAX, dummy_size(table));
        end[sizeof(record_header)] =
            INT8_MAX; /* 7F FF ... is -0.0, which no key holds, and no int or text */
        table->entries.size = dummy_size(table);
    }
}

static inline void *add_entry(key_table *table, rf_text key)
{
    char *const entry = table->entries.data + table->entries.size;
    *(record_header *)entry = (record_header){(uint32_t)key.size, (uint32_t)table->state_size};
    copy_padded(entry + sizeof(record_header), key.data, key_room(key.size));
    char *const state = state_of(entry, key);
    if (table->initial != nullptr)
        memcpy(state, table->initial, table->state_size);
    else if (table->state_size <= RF_PADDING)
        memset(state, 0, RF_PADDING); /* a fixed size needs no call */
    else
        memset(state, 0, table->state_size);
    table->entries.size += entry_size(key.size, table->state_size);
    table->count++;
    return state;
}

typedef struct {
    uint32_t hash;  /* no two slots have the same */
    uint32_t entry; /* its offset in words; 0 in an empty slot */
} slot;

static slot *slots_of(const key_table *table)
{
    return (slot *)table->slots.data;
}

static void free_slots(key_table *table)
{
    huge_free(&table->slots);
    table->slot_count = 0;
}

static void reserve_slots(key_table *table, size_t keys)
{
    size_t count = MAX(table->slot_count, FIRST_SLOT_COUNT);
    while (keys > count / (count <= SPARSE_SLOT_COUNT ? 4 : 2))
        count *= 2;
    if (count == table->slot_count)
        return;
    buffer grown = {};
    slot *const slots = memset(huge_reserve(&grown, count * sizeof(slot)), 0, count * sizeof(slot));
    for (const slot *old = slots_of(table); table->slot_count > 0; old++, table->slot_count--) {
        size_t at = old->hash & (count - BUCKET);
        while (old->entry != 0 && slots[at].entry != 0)
            at = (at + 1) & (count - 1);
        if (old->entry != 0)
            slots[at] = *old;
    }
    free_slots(table);
    table->slots = grown;
    table->slot_count = count;
}

/* The first slot that may be empty or have this hash. A loop would be mispredicted. */
static inline size_t first_candidate(const key_table *table, uint32_t hash)
{
    const size_t home = hash & (table->slot_count - BUCKET);
    const slot *const bucket = slots_of(table) + home;
    size_t passed = 0;
    size_t passing = 1;
    for (size_t i = 0; i < BUCKET - 1; i++) {
        passing &= (size_t)(bucket[i].entry != 0) & (bucket[i].hash != hash);
        passed += passing;
    }
    return home + passed;
}

__attribute__((noinline)) static void *probe(key_table *table, rf_text key, bool add)
{
    slot *const slots = slots_of(table);
    uint32_t hash = (uint32_t)key_hash(key);
    size_t at = first_candidate(table, hash);
    while (slots[at].entry != 0) {
        char *const entry = table->entries.data + slots[at].entry * WORD;
        if (slots[at].hash != hash) {
            at = (at + 1) & (table->slot_count - 1);
        } else if (entry_has_key(entry, key)) {
            return state_of(entry, key);
        } else {
            hash += NEXT_HASH;
            at = first_candidate(table, hash);
        }
    }
    if (!add)
        return nullptr;
    slots[at] = (slot){hash, (uint32_t)(table->entries.size / WORD)};
    return add_entry(table, key);
}

/* What a search reads of the table, copied to where its stores cannot alias it. */
typedef struct {
    key_table *table;
    bool add;
    const slot *slots;
    size_t slot_mask;
    char *entries;
} table_view;

/* The entry that has this hash in the key's home bucket, else the dummy. It takes no branch. */
ALWAYS_INLINE char *likely_entry(table_view in, uint32_t hash)
{
    typedef uint32_t two_slots __attribute__((vector_size(2 * sizeof(slot))));
    typedef uint64_t two_words __attribute__((vector_size(sizeof(two_slots))));
    two_slots first, second;
    memcpy(&first, &in.slots[hash & in.slot_mask], sizeof first);
    memcpy(&second, &in.slots[hash & in.slot_mask] + 2, sizeof second);
    const two_words found = ((two_words)(first == hash) & (two_words)first >> 32) |
                            ((two_words)(second == hash) & (two_words)second >> 32);
    return in.entries + (found[0] | found[1]) * WORD;
}

/* The state of key `i`, given those before it. */
ALWAYS_INLINE void *settle(table_view in, const rf_text *keys, void *const *states, size_t i,
                           char *entry)
{
    if (__builtin_expect(entry_has_key(entry, keys[i]), 1))
        return state_of(entry, keys[i]);
    /* In sorted input, a new key repeats before the search ahead can have seen its entry. */
    return i > 0 && is_same_key(keys[i - 1].data, keys[i]) ? states[i - 1]
                                                           : probe(in.table, keys[i], in.add);
}

/*
 * For a table that is not in the cache: three steps, some keys apart, each of which fetches what
 * the next will read. A key's place in `states` holds its hash, then its likely entry, then its
 * state.
 */
ALWAYS_INLINE void search_ahead(table_view in, const rf_text *keys, void **states, size_t count,
                                size_t first, size_t end, bool at_edge)
{
    /* Every cache line of a usual entry, but only the first few of a long vector's. */
    const size_t last_byte = MIN(in.table->entries.size / in.table->count, 4 * CACHE_LINE) - 1;
    for (size_t i = first; i < end; i++) {
        if (!at_edge || i < count) {
            const uint64_t hash = key_hash(keys[i]);
            memcpy((void *)&states[i], &hash, sizeof hash);
            __builtin_prefetch(&in.slots[hash & in.slot_mask]);
        }
        const size_t second = i - SEARCH_AHEAD; /* before the first key, it wraps past the count */
        if (!at_edge || second < count) {
            char *const entry = states[second] =
                likely_entry(in, (uint32_t)(uintptr_t)states[second]);
            __builtin_prefetch(entry + sizeof(record_header));
            for (size_t at = sizeof(record_header) + CACHE_LINE; at < last_byte; at += CACHE_LINE)
                __builtin_prefetch(entry + at, 0, SECOND_LEVEL);
            __builtin_prefetch(entry + last_byte, 0, SECOND_LEVEL);
        }
        const size_t third = second - SEARCH_AHEAD;
        if (!at_edge || third < count)
            states[third] = settle(in, keys, states, third, states[third]);
    }
}

static void search(key_table *table, const key_list *list, void **states, bool add)
{
    const rf_text *const keys = list->keys;
    const size_t count = list->count;
    const table_view in = {table, add, slots_of(table), table->slot_count - BUCKET,
                           table->entries.data};
    if (table->entries.size <= CACHED_BYTES || count < SEARCH_AHEAD / 2) {
        for (size_t i = 0; i < count; i++)
            states[i] = settle(in, keys, states, i, likely_entry(in, (uint32_t)key_hash(keys[i])));
        return;
    }
    search_ahead(in, keys, states, count, 0, 2 * SEARCH_AHEAD, true);
    search_ahead(in, keys, states, count, 2 * SEARCH_AHEAD, count, false);
    search_ahead(in, keys, states, count, MAX(count, 2 * SEARCH_AHEAD), count + 2 * SEARCH_AHEAD,
                 true);
}

/* Of a list that is not empty. */
static size_t bytes_of(const key_list *keys)
{
    const rf_text last = keys->keys[keys->count - 1];
    return (size_t)(last.data - keys->keys[0].data) + last.size;
}

void key_table_find(key_table *table, const key_list *keys, void **states)
{
    if (keys->count == 0)
        return;
    reserve_entries(table, bytes_of(keys) + keys->count * entry_size(0, table->state_size));
    table->keys_seen += keys->count;
    if (table->appending) {
        for (size_t i = 0; i < keys->count; i++)
            states[i] = add_entry(table, keys->keys[i]);
        return;
    }
    reserve_slots(table, table->count + keys->count);
    search(table, keys, states, true);
}

void key_table_expect(key_table *table, size_t keys)
{
    reserve_slots(table, keys);
}

void key_table_peek(key_table *table, const key_list *keys, void **states)
{
    reserve_entries(table, 0);
    reserve_slots(table, 0);
    search(table, keys, states, false);
}

void key_table_stop_if_unique(key_table *table)
{
    if (table->count >= TRIAL_KEYS && table->keys_seen - table->count < table->count / RARE_REPEATS)
        table->appending = true;
}

size_t key_table_append(key_table *table, const key_list *keys, const appended_rows *rows)
{
    reserve_entries(table, bytes_of(keys) + keys->count * entry_size(0, WORD) + rows->most_bytes);
    table->appending = true;
    char *entry = table->entries.data + table->entries.size;
    size_t longest = 0;
    size_t added = 0;
    for (size_t row = 0; row < keys->count; row++) {
        const rf_text key = keys->keys[row];
        if (rows->last_key.size > 0 && key_compare(key, rows->last_key) > 0)
            continue;
        __builtin_prefetch(entry + 16 * CACHE_LINE, 1);
        copy_padded(entry + sizeof(record_header), key.data, key_room(key.size));
        char *const value = state_of(entry, key);
        const size_t size = (size_t)(row_put(value, rows->layout, rows->columns, row) - value);
        *(record_header *)entry = (record_header){(uint32_t)key.size, (uint32_t)size};
        entry += entry_size(key.size, size);
        longest = MAX(longest, key.size + size);
        added++;
    }
    table->entries.size = (size_t)(entry - table->entries.data);
    table->count += added;
    return longest;
}

size_t key_table_bytes(const key_table *table)
{
    /* Growing the slots holds the old and the new at once, which the sort's share also covers. */
    return table->entries.size + table->slot_count * WORD + table->count * 2 * sizeof(sort_item);
}

static sort_item *sorted_entries(key_table *table, size_t tie_size)
{
    sort_item *const items =
        (sort_item *)huge_reserve(&table->work, 2 * table->count * sizeof *items);
    const char *entry = table->entries.data + dummy_size(table);
    for (size_t i = 0; i < table->count; i++) {
        __builtin_prefetch(entry + 16 * CACHE_LINE);
        const record item = entry_at(entry);
        items[i] = sort_item_of(entry);
        entry += entry_size(item.key.size, item.value.size);
    }
    sort_entries(items, items + table->count, table->count, tie_size);
    return items;
}

/* Reads less far past the end than run_put, which would cost a cache line that nothing fetched. */
static inline void copy_closely(char *to, rf_text from)
{
    if (from.size > 2 * CACHE_LINE)
        memcpy(to, from.data, from.size);
    else
        for (size_t at = 0; at < from.size; at += KEY_STEP)
            memcpy(to + at, from.data + at, KEY_STEP);
}

static void put_sorted(const sort_item *items, size_t count, size_t usual_size, merge_rule rule,
                       run *into, buffer *last_key)
{
    enum { AHEAD = 40 };
    const size_t last_byte = MIN(usual_size + WORD, 3 * CACHE_LINE) - 1;
    uint64_t kept = 0;
    for (size_t i = 0; i < count;) {
        const char *const coming = items[MIN(i + AHEAD, count - 1)].entry;
        for (size_t at = 0; at < last_byte; at += CACHE_LINE)
            __builtin_prefetch(coming + at);
        __builtin_prefetch(coming + last_byte);
        const record item = entry_at(items[i].entry);
        for (i++; rule.combine != nullptr && i < count && items[i].prefix == items[i - 1].prefix &&
                  entry_has_key(items[i].entry, item.key);
             i++)
            rule.combine(rule.context, (void *)item.value.data,
                         entry_at(items[i].entry).value.data);
        char *const place = run_add(into, item.key.size, item.value.size);
        copy_closely(place, item.key);
        copy_closely(place + item.key.size, item.value);
        if (++kept == rule.limit) {
            last_key->size = 0;
            buffer_put(last_key, item.key.data, item.key.size);
            return;
        }
    }
}

void key_table_drain(key_table *table, merge_rule rule, size_t tie_size, run *into,
                     buffer *last_key)
{
    if (table->count == 0)
        return;
    free_slots(table);
    put_sorted(sorted_entries(table, tie_size), table->count, table->entries.size / table->count,
               rule, into, last_key);
    table->entries.size = 0;
    table->count = 0;
    table->keys_seen = 0;
    table->appending = false;
}

void key_table_free(key_table *table)
{
    huge_free(&table->entries);
    huge_free(&table->work);
    free_slots(table);
    *table = (key_table){.state_size = table->state_size, .initial = table->initial};
}
