#include "base/names.h"

#include "base/memory.h"

#include <ctype.h>

enum { LONGEST_COMPARED = 128 };

static size_t edit_distance(const char *a, const char *b)
{
    const size_t a_size = strnlen(a, LONGEST_COMPARED);
    const size_t b_size = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            const bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            const size_t replaced = diagonal + (same ? 0 : 1);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_size];
}

const char *nearest_name(const char *name, const char *const *names, size_t count)
{
    const char *nearest = nullptr;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const size_t distance = edit_distance(name, names[i]);
        const size_t tolerated = (MAX(strlen(name), strlen(names[i])) + 1) / 2;
        if (distance <= tolerated && distance < least) {
            nearest = names[i];
            least = distance;
        }
    }
    return nearest;
}
