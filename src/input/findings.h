/* What is known of each column name, as it is spelled, and how that travels as bytes. */
#ifndef INPUT_FINDINGS_H
#define INPUT_FINDINGS_H

#include "input/cells/evidence.h"
#include "input/name_index.h"
#include "input/sink.h"

typedef struct {
    evidence shown;  /* under this spelling alone */
    evidence shared; /* in any letter case; void if the spellings prove to be twins */
    uint64_t file;   /* with `place`, where it was first seen, which only orders the columns */
    column_place place;
} finding;

/* Starts as zeros. */
typedef struct {
    name_index names;
    finding *items; /* by the names' numbers */
} finding_set;

/* Returns the name's number. */
size_t findings_add(finding_set *set, rf_text name, const finding *news);

int compare_places(const finding *a, const finding *b);

void findings_pack(const finding_set *set, buffer *bytes);
bool findings_unpack(finding_set *set, const char *bytes, size_t size); /* adds them */
void findings_free(finding_set *set);

#endif
