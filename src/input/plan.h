/* The read plan: the columns that follow from the findings, and selections of them. */
#ifndef INPUT_PLAN_H
#define INPUT_PLAN_H

#include "input/findings.h"

/* Spellings that differ only in letter case are one column, unless some file holds two of them. */
typedef struct {
    const char *name; /* its first spelling */
    evidence shown;
    bool twin; /* only this spelling names it */
} plan_column;

struct input {
    const file_list *files;
    const read_options *options;
    rf_record record;

    finding_set known;
    plan_column *columns; /* in order */
    size_t column_count;
    size_t *column_of; /* for each spelling in `known` */
    name_index folded_names;
    size_t *column_of_folded; /* the first, if it has twins */

    struct reader *surveyor; /* wants no columns; made when first needed */
};

/* Derives the columns again, after `known` has grown. */
void plan_update(input *source);
void plan_free(input *source);

/* The column with this spelling, else the first with this name in any letter case, else nullptr. */
const plan_column *plan_find(const input *source, rf_text name);
bool fail_unknown_column(const input *source, const char *name);

typedef struct {
    column_request request; /* with the plan's spelling, and any type from --type */
    plan_column column;     /* as it was when selected */
    reading how;
} selected_column;

struct selection {
    size_t count;
    selected_column *columns;
    rf_field *fields;
    arena names;

    bool everything;      /* a column that it lacks is reported, with its evidence */
    const char *searched; /* the same, for this name alone */
    bool tolerant;        /* it only looks: bad rows are passed over, and nothing is a misfit */
    bool refuses_unsure;  /* a cell that could be read two ways is a bad row */
};

#endif
