#include "reduce/parts.h"

#define PART_BYTES_AT_ONCE (32 * KIB)

void parts_flush(part_writer *parts)
{
    keys_require_budget(&parts->keys);
    key_table_find(parts->table, &parts->keys, parts->states);
    for (size_t i = 0; i < parts->keys.count; i++) {
        int128 total = 0;
        memcpy(&total, parts->states[i], sizeof total);
        total += parts->weights[i];
        memcpy(parts->states[i], &total, sizeof total);
    }
    parts->keys.count = 0;
    parts->room = 0;
}

void parts_make_room(part_writer *parts, size_t room)
{
    parts_flush(parts);
    parts->room = MAX(room, PART_BYTES_AT_ONCE);
    parts->next = keys_start(&parts->keys, PARTS_AT_ONCE, parts->room);
}

void parts_add_term(part_writer *parts, rf_text key, uint32_t tally_number, size_t element,
                    term outlier)
{
    const bool infinite = outlier.exponent == PLUS_INFINITY || outlier.exponent == MINUS_INFINITY;
    const int32_t shift = infinite ? 0 : outlier.exponent & (PART_EXPONENT_STEP - 1);
    const int64_t place[] = {(int64_t)element, outlier.exponent - shift};
    const rf_column column = {.type = RF_INT, .values = place};
    char *out = part_start(parts, key, tally_number, key_column_bound(&column, COUNT_OF(place)));
    for (size_t i = 0; i < COUNT_OF(place); i++)
        out = key_put_part(out, &column, i, (key_part){});
    part_end(parts, out, (int128)outlier.mantissa * (1 << shift));
}
