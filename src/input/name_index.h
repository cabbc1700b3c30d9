/* Column names: numbering them, and comparing them in any letter case. */
#ifndef INPUT_NAME_INDEX_H
#define INPUT_NAME_INDEX_H

#include "base/buffer.h"
#include "base/memory.h"

#define NO_NAME SIZE_MAX

/* Numbers distinct names from 0, as they are added. Starts as zeros. */
typedef struct {
    rf_text *names; /* each with a NUL after it */
    size_t count;
    uint32_t *table; /* a name's number plus 1, or 0 */
    size_t table_size;
    arena contents;
} name_index;

size_t name_find(const name_index *index, rf_text name); /* or NO_NAME */
size_t name_add(name_index *index, rf_text name);        /* the number that it has, or a new one */
void name_index_free(name_index *index);

/* What all of a name's spellings share, until `scratch` next changes. */
rf_text name_fold(rf_text name, buffer *scratch);

static inline rf_text text_of(const char *string)
{
    return (rf_text){string, strlen(string)};
}

#endif
