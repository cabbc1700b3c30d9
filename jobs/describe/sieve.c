#include "sieve.h"

#include "../common/short_text.h"

enum { ALL_SLOTS = 1 << 17, MOST_SLOT_BITS = 15, LEAST_SLOT_BITS = 4, ERA_STEP = 16 };

typedef struct sieve_slot {
    uint64_t word;
    uint64_t tag; /* the era, plus a text's size */
} sieve_slot;

sieve sieve_create(rf_task *task, size_t count)
{
    unsigned bits = MOST_SLOT_BITS;
    while (bits > LEAST_SLOT_BITS && count << bits > ALL_SLOTS)
        bits--;
    return (sieve){
        .slots = rf_alloc(task, sizeof(sieve_slot) << bits), .slot_bits = bits, .era = ERA_STEP};
}

void sieve_forget(sieve *seen)
{
    seen->era += ERA_STEP;
    seen->tried = seen->passed = 0;
}

/* The value takes its slot from whatever had it. */
static inline bool is_fresh(sieve seen, uint64_t word, size_t size)
{
    if (seen.slots == nullptr)
        return true;
    sieve_slot *const slot = &seen.slots[slot_of(word, seen.slot_bits)];
    const sieve_slot before = *slot;
    *slot = (sieve_slot){word, seen.era + size};
    return ((before.word ^ word) | (before.tag ^ (seen.era + size))) != 0;
}

static inline size_t sift_numbers(sieve seen, const char *values, size_t rows, bool are_reals,
                                  char *fresh, int64_t *nulls)
{
    size_t count = 0;
    int64_t missing_count = 0;
    for (size_t row = 0; row < rows; row++) {
        union {
            int64_t integer;
            double real;
        } value;
        memcpy(&value, values + row * sizeof value, sizeof value);
        memcpy(fresh + count * sizeof value, &value, sizeof value);
        const bool missing = are_reals ? rf_missing(value.real) : rf_missing(value.integer);
        count += is_fresh(seen, (uint64_t)value.integer, 0) & !missing;
        missing_count += missing;
    }
    *nulls += missing_count;
    return count;
}

static size_t sift_texts(sieve seen, const rf_column *column, size_t rows, rf_text *fresh,
                         int64_t *nulls)
{
    const rf_text *const texts = column->values;
    const size_t too_long = column->padded ? sizeof(uint64_t) + 1 : 0;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const rf_text text = fresh[count] = texts[row];
        if (rf_missing(text))
            ++*nulls;
        else
            count += text.size >= too_long || is_fresh(seen, text_prefix(text), text.size);
    }
    return count;
}

size_t sieve_sift(sieve *seen, const rf_column *column, size_t rows, void *fresh, int64_t *nulls)
{
    /* A sieve that has had time to fill, and still lets most values through, is set aside. */
    const bool useless = seen->tried >> seen->slot_bits > 1 && 4 * seen->passed > 3 * seen->tried;
    const sieve used = useless ? (sieve){} : *seen;
    const size_t count = column->type == RF_TEXT ? sift_texts(used, column, rows, fresh, nulls)
                         : column->type == RF_REAL
                             ? sift_numbers(used, column->values, rows, true, fresh, nulls)
                             : sift_numbers(used, column->values, rows, false, fresh, nulls);
    seen->tried += rows;
    seen->passed += count;
    return count;
}
