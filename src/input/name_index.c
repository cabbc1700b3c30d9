#include "input/name_index.h"

#include <utf8proc.h>
#include <xxhash.h>

enum { FIRST_TABLE_SIZE = 64 };

static uint32_t *entry_for(const name_index *index, rf_text name)
{
    for (size_t at = XXH3_64bits(name.data, name.size);; at++) {
        uint32_t *const entry = &index->table[at & (index->table_size - 1)];
        if (*entry == 0)
            return entry;
        const rf_text held = index->names[*entry - 1];
        if (held.size == name.size &&
            (name.size == 0 || memcmp(held.data, name.data, name.size) == 0))
            return entry;
    }
}

size_t name_find(const name_index *index, rf_text name)
{
    return index->count == 0 ? NO_NAME : (size_t)*entry_for(index, name) - 1;
}

static void grow_table(name_index *index)
{
    free(index->table);
    index->table_size = MAX(FIRST_TABLE_SIZE, 2 * index->table_size);
    index->table = xcalloc(index->table_size, sizeof *index->table);
    for (size_t i = 0; i < index->count; i++)
        *entry_for(index, index->names[i]) = (uint32_t)i + 1;
}

size_t name_add(name_index *index, rf_text name)
{
    if (2 * index->count >= index->table_size)
        grow_table(index);
    uint32_t *const entry = entry_for(index, name);
    if (*entry == 0) {
        const char *const copy =
            arena_string(&index->contents, name.size ? name.data : "", name.size);
        *ARRAY_PUSH(index->names, index->count) = (rf_text){copy, name.size};
        *entry = (uint32_t)index->count;
    }
    return *entry - 1;
}

void name_index_free(name_index *index)
{
    free(index->names);
    free(index->table);
    arena_free(&index->contents);
    *index = (name_index){};
}

rf_text name_fold(rf_text name, buffer *scratch)
{
    char *const lower = buffer_resize(scratch, name.size);
    bool ascii = true;
    for (size_t i = 0; i < name.size; i++) {
        const char byte = name.data[i];
        lower[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
        ascii &= !(byte & 0x80);
    }
    utf8proc_uint8_t *folded = nullptr;
    const utf8proc_ssize_t size =
        ascii ? -1
              : utf8proc_map((const uint8_t *)name.data, (utf8proc_ssize_t)name.size, &folded,
                             UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE);
    if (size >= 0)
        memcpy(buffer_resize(scratch, (size_t)size), folded, (size_t)size);
    free(folded);
    return (rf_text){scratch->data, scratch->size};
}
