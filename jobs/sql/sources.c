#include "sources.h"

static source *open_source(context *sql, const char *path)
{
    for (source *known = sql->sources; known != nullptr; known = known->next)
        if (path == nullptr || known->path == nullptr ? path == known->path
                                                      : strcmp(path, known->path) == 0)
            return known;
    source *const opened = NEW(sql, source);
    opened->path = path;
    opened->input = rf_open(sql->task, &(rf_source){.path = path});
    opened->columns = rf_columns(sql->task, opened->input, "*");
    opened->next = sql->sources;
    return sql->sources = opened;
}

static bool is_array(const rf_field *field)
{
    return field->type == RF_VECTOR || field->type == RF_SPARSE;
}

static expr *column_variable(context *sql, leaf *files, const rf_field *field)
{
    static const type_kind KINDS[] = {
        [RF_INT] = TYPE_INT, [RF_REAL] = TYPE_REAL, [RF_TEXT] = TYPE_TEXT, [RF_TIME] = TYPE_TIME};
    if (is_array(field))
        rf_fail(sql->task, "the column %s holds arrays, which sql has no type for", field->name);
    expr *const variable = make_variable(sql, field->name, TYPE(KINDS[field->type]), files);
    variable->source = files->source;
    return variable;
}

leaf *open_files(context *sql, const char *path)
{
    leaf *const files = NEW(sql, leaf);
    files->kind = LEAF_FILES;
    files->source = open_source(sql, path);
    files->filename = make_variable(sql, "filename", TYPE(TYPE_TEXT), files);
    const rf_schema columns = files->source->columns;
    for (size_t i = 0; i < columns.count; i++)
        if (!is_array(&columns.fields[i]))
            APPEND(sql, files->columns, column_variable(sql, files, &columns.fields[i]));
    return files;
}

static expr *select_column(context *sql, leaf *files, const char *item)
{
    return column_variable(sql, files, rf_columns(sql->task, files->source->input, item).fields);
}

expr *find_late_column(context *sql, leaf *files, const char *name)
{
    expr *const variable = select_column(sql, files, rf_quote(sql->task, name));
    APPEND(sql, files->columns, variable);
    return variable;
}

const char *array_column(const leaf *files)
{
    const rf_schema columns = files->source->columns;
    for (size_t i = 0; i < columns.count; i++)
        if (is_array(&columns.fields[i]))
            return columns.fields[i].name;
    return nullptr;
}

expr *read_as(context *sql, expr *value, const char *type)
{
    if (type == nullptr || value->source == nullptr || value->type.kind != TYPE_TEXT)
        return value;
    expr **link = &value->twin;
    while (*link != nullptr && !same_name((*link)->read_as, type))
        link = &(*link)->twin;
    if (*link == nullptr) {
        *link = select_column(sql, value->leaf,
                              read_item(sql, &(expr){.name = value->name, .read_as = type}));
        (*link)->read_as = type;
    }
    return *link;
}

static void ignore_rows(rf_task *, const rf_batch *)
{
}

static void read_in_full(context *sql, const expr *variable)
{
    rf_data *nothing = nullptr;
    rf_run(sql->task,
           &(rf_stage){.name = "check types",
                       .input = variable->source->input,
                       .reads = read_item(sql, variable),
                       .map = ignore_rows,
                       .tables = RF_TABLES({.reduce = "count() as rows"})},
           &nothing);
}

void settle_types(context *sql, expr_list values, const char *wanted)
{
    expr_list variables = {};
    collect_variables(sql, values, &variables);
    for (size_t i = 0; i < variables.count; i++) {
        expr *const variable = variables.items[i];
        const char *const type = index_of(values, variable) != NOT_FOUND ? wanted : nullptr;
        if (variable->source != nullptr) {
            read_in_full(sql, read_as(sql, variable, type));
            continue;
        }
        /* A group's key, say, has the type of what it stands for. */
        const leaf *const owner = variable->leaf;
        const size_t index = index_of(owner->columns, variable);
        for (size_t input = 0; index != NOT_FOUND && input < owner->inputs.count; input++)
            settle_types(sql, EXPRS(owner->inputs.items[input]->outputs.items[index]), type);
        for (size_t a = 0; a < owner->aggregates.count; a++)
            if (owner->aggregates.items[a].result == variable)
                settle_types(sql, owner->aggregates.items[a].arguments, nullptr);
    }
}

const char *read_item(context *sql, const expr *variable)
{
    const char *const name = rf_quote(sql->task, variable->name);
    return variable->read_as != nullptr ? rf_format(sql->task, "%s %s", name, variable->read_as)
                                        : name;
}

const char *read_items(context *sql, expr_list variables)
{
    name_list items = {};
    for (size_t i = 0; i < variables.count; i++)
        APPEND(sql, items, read_item(sql, variables.items[i]));
    return join_names(sql, items, ", ");
}
