#include "reduce/key_table.h"

#include "reduce/sort.h"

#define WORD sizeof(uint64_t)
#define FIRST_SLOT_COUNT ((size_t)4096)
#define SPARSE_SLOT_COUNT ((size_t)32768) /* a table this small can afford to be a quarter full */
#define TRIAL_KEYS ((size_t)1 << 17)
#define RARE_REPEATS 256 /* fewer than one key in so many */

/* Stands at offset 0 and equals no key, so that a probe that misses needs no branch. */
#define DUMMY_SIZE (sizeof(record_header) + KEY_STEP)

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

static inline bool entry_has_key(const char *entry, rf_text key)
{
    const uint64_t *const stored = (const uint64_t *)(entry + sizeof(record_header));
    const uint64_t *const sought = (const uint64_t *)key.data;
    if (((stored[0] ^ sought[0]) | (stored[1] ^ sought[1]) |
         (((const record_header *)entry)->key_size ^ key.size)) != 0)
        return false;
    for (size_t i = 2; __builtin_expect(i * WORD < key.size, 0); i += 2)
        if (((stored[i] ^ sought[i]) | (stored[i + 1] ^ sought[i + 1])) != 0)
            return false;
    return true;
}

static void reserve_entries(key_table *table, size_t size)
{
    if (table->entries.size == 0)
        memset(buffer_extend(&table->entries, DUMMY_SIZE), UINT8_MAX, DUMMY_SIZE);
    buffer_reserve(&table->entries, size);
}

static inline char *start_entry(key_table *table, rf_text key, size_t value_size)
{
    char *const entry = table->entries.data + table->entries.size;
    *(record_header *)entry = (record_header){(uint32_t)key.size, (uint32_t)value_size};
    copy_padded(entry + sizeof(record_header), key.data, key_room(key.size));
    return entry;
}

static inline void *add_entry(key_table *table, rf_text key)
{
    char *const state = state_of(start_entry(table, key, table->state_size), key);
    if (table->initial != NULL)
        memcpy(state, table->initial, table->state_size);
    else
        memset(state, 0, table->state_size);
    table->entries.size += entry_size(key.size, table->state_size);
    table->count++;
    return state;
}

static inline size_t home_of(uint64_t hash, size_t slot_count)
{
    return (size_t)((hash >> 32) * slot_count >> 32);
}

static inline bool same_hash(uint64_t slot, uint64_t hash)
{
    return (slot ^ hash) >> 32 == 0;
}

static void reserve_slots(key_table *table, size_t keys)
{
    size_t count = MAX(table->slot_count, FIRST_SLOT_COUNT);
    while (keys > count / (count <= SPARSE_SLOT_COUNT ? 4 : 2))
        count *= 2;
    if (count == table->slot_count)
        return;
    /* One slot more stays empty, for the look at a home's neighbour. */
    uint64_t *const slots = xcalloc(count + 1, sizeof *slots);
    for (size_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i] == 0)
            continue;
        size_t at = home_of(table->slots[i], count);
        while (slots[at] != 0)
            at = (at + 1) & (count - 1);
        slots[at] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
}

static void *probe(key_table *table, rf_text key, uint64_t hash, bool add)
{
    size_t at = home_of(hash, table->slot_count);
    for (; table->slots[at] != 0; at = (at + 1) & (table->slot_count - 1)) {
        char *const entry = table->entries.data + (uint32_t)table->slots[at] * WORD;
        if (same_hash(table->slots[at], hash) && entry_has_key(entry, key))
            return state_of(entry, key);
    }
    if (!add)
        return NULL;
    table->slots[at] = hash >> 32 << 32 | table->entries.size / WORD;
    return add_entry(table, key);
}

/* In three passes, each of which fetches from memory what the next one reads. */
static void search(key_table *table, const key_list *list, void **states, bool add)
{
    const rf_text *const keys = list->keys;
    const size_t count = list->count;
    const uint64_t *const slots = table->slots;
    const size_t slot_count = table->slot_count;
    char *const entries = table->entries.data;
    uint64_t *const hashes = buffer_resize(&table->work, count * sizeof *hashes);

    for (size_t i = 0; i < count; i++) {
        hashes[i] = key_hash(keys[i]);
        __builtin_prefetch(&slots[home_of(hashes[i], slot_count)]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t *const home = &slots[home_of(hashes[i], slot_count)];
        const uint64_t slot = home[!same_hash(home[0], hashes[i])];
        states[i] = entries + (uint32_t)slot * WORD;
        __builtin_prefetch(states[i]);
        __builtin_prefetch((char *)states[i] + DUMMY_SIZE + table->state_size - 1);
    }
    for (size_t i = 0; i < count; i++)
        states[i] = __builtin_expect(entry_has_key(states[i], keys[i]), 1)
                        ? state_of(states[i], keys[i])
                        : probe(table, keys[i], hashes[i], add);
}

void key_table_find(key_table *table, const key_list *keys, void **states)
{
    if (keys->count == 0)
        return;
    const rf_text last = keys->keys[keys->count - 1];
    const size_t key_bytes = (size_t)(last.data - keys->keys[0].data) + last.size;
    reserve_entries(table, key_bytes + keys->count * entry_size(0, table->state_size));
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

char *key_table_append(key_table *table, rf_text key, size_t value_bound)
{
    reserve_entries(table, entry_size(key.size, value_bound));
    table->appending = true;
    return state_of(start_entry(table, key, 0), key);
}

void key_table_end_value(key_table *table, rf_text key, const char *end)
{
    char *const entry = table->entries.data + table->entries.size;
    const size_t size = (size_t)(end - (char *)state_of(entry, key));
    ((record_header *)entry)->value_size = (uint32_t)size;
    table->entries.size += entry_size(key.size, size);
    table->count++;
}

size_t key_table_bytes(const key_table *table)
{
    /* Growing the slots holds the old and the new at once, which the sort's share also covers. */
    return table->entries.size + table->slot_count * WORD + table->count * 2 * sizeof(sort_item);
}

static sort_item *sorted_entries(key_table *table, size_t tie_size)
{
    sort_item *const items = buffer_resize(&table->work, 2 * table->count * sizeof *items);
    const char *entry = table->entries.data + DUMMY_SIZE;
    for (size_t i = 0; i < table->count; i++) {
        const record item = entry_at(entry);
        items[i] = sort_item_of(entry);
        entry += entry_size(item.key.size, item.value.size);
    }
    sort_entries(items, items + table->count, table->count, tie_size);
    return items;
}

static void put_sorted(const sort_item *items, size_t count, merge_rule rule, run *into,
                       buffer *last_key)
{
    enum { AHEAD = 16, CACHE_LINE = 64 };
    uint64_t kept = 0;
    for (size_t i = 0; i < count;) {
        if (i + AHEAD < count) {
            __builtin_prefetch(items[i + AHEAD].entry);
            __builtin_prefetch(items[i + AHEAD].entry + CACHE_LINE);
        }
        const record item = entry_at(items[i].entry);
        for (i++; rule.combine != NULL && i < count && items[i].prefix == items[i - 1].prefix &&
                  entry_has_key(items[i].entry, item.key);
             i++)
            rule.combine(rule.context, (void *)item.value.data,
                         entry_at(items[i].entry).value.data);
        run_put(into, item);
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
    free(table->slots);
    table->slots = NULL;
    table->slot_count = 0;
    put_sorted(sorted_entries(table, tie_size), table->count, rule, into, last_key);
    table->entries.size = 0;
    table->count = 0;
    table->keys_seen = 0;
    table->appending = false;
}

void key_table_free(key_table *table)
{
    buffer_free(&table->entries);
    buffer_free(&table->work);
    free(table->slots);
    *table = (key_table){.state_size = table->state_size, .initial = table->initial};
}
