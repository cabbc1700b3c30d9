/* Column names as users type them, and schemas made of them. The framework frees it all. */
#ifndef JOBS_COMMON_SCHEMA_H
#define JOBS_COMMON_SCHEMA_H

#include <rankfold.h>

typedef struct {
    size_t count;
    const char **names;
} name_list;

/* An option's "a,b c,d", or none if it was not given. A name with a comma goes in double quotes. */
name_list option_names(rf_task *task, const char *option);

/* The names as `reads` wants them, so that their types are inferred. */
const char *quote_names(rf_task *task, name_list list);

/* "first, second", or just one of them if the other is empty. */
const char *comma_join(rf_task *task, const char *first, const char *second);

/* The index of the column with exactly this name, or the column count. */
size_t schema_find(rf_schema schema, const char *name);

rf_schema schema_append(rf_task *task, rf_schema schema, rf_field field);

/* `name`, or if the schema has it, the first free one of name_1, name_2, ... */
const char *unused_name(rf_task *task, rf_schema schema, const char *name);

#endif
