#include "schema.h"

/* Copies the next name of a list into `name`, and returns where it ends. nullptr for an
 * open quote. */
static const char *take_name(const char *from, char *name)
{
    size_t size = 0, kept = 0; /* blanks at the end are kept only inside quotes */
    from += strspn(from, " ");
    const bool has_quotes = *from == '"';
    bool quoted = has_quotes;
    for (from += has_quotes; *from != '\0' && (quoted || *from != ','); from++) {
        if (quoted && from[0] == '"' && from[1] != '"') {
            quoted = false;
            continue;
        }
        from += quoted && *from == '"';
        name[size++] = *from;
        if (quoted || *from != ' ')
            kept = size;
    }
    name[kept] = '\0';
    return quoted ? nullptr : from;
}

name_list option_names(rf_task *task, const char *option)
{
    const char *const text = rf_option_text(task, option);
    name_list list = {};
    if (text == nullptr)
        return list;
    const size_t room = strlen(text) + 1;
    list.names = rf_alloc(task, room * sizeof *list.names);
    char *name = rf_alloc(task, room);
    const char *next = text;
    do {
        next = take_name(next, name);
        if (next == nullptr || *name == '\0')
            rf_fail_usage(task, "--%s '%s' has %s; list columns as a,b,\"c,d\"", option, text,
                          next == nullptr ? "an unclosed quote" : "an empty name");
        list.names[list.count++] = name;
        name += strlen(name) + 1;
    } while (*next++ == ',');
    return list;
}

const char *quote_names(rf_task *task, name_list list)
{
    const char *quoted = "";
    for (size_t i = 0; i < list.count; i++)
        quoted = comma_join(task, quoted, rf_quote(task, list.names[i]));
    return quoted;
}

const char *comma_join(rf_task *task, const char *first, const char *second)
{
    return rf_format(task, "%s%s%s", first, *first != '\0' && *second != '\0' ? ", " : "", second);
}

size_t schema_find(rf_schema schema, const char *name)
{
    size_t at = 0;
    while (at < schema.count && strcmp(schema.fields[at].name, name) != 0)
        at++;
    return at;
}

rf_schema schema_append(rf_task *task, rf_schema schema, rf_field field)
{
    rf_field *const fields = rf_alloc(task, (schema.count + 1) * sizeof *fields);
    for (size_t i = 0; i < schema.count; i++)
        fields[i] = schema.fields[i];
    fields[schema.count] = field;
    return (rf_schema){schema.count + 1, fields};
}

const char *unused_name(rf_task *task, rf_schema schema, const char *name)
{
    const char *candidate = name;
    for (size_t number = 1; schema_find(schema, candidate) < schema.count; number++)
        candidate = rf_format(task, "%s_%zu", name, number);
    return candidate;
}
