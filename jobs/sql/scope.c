#include "scope.h"

#include "sources.h"

[[noreturn]] static void fail_ambiguous(scope *names, place at, const char *name)
{
    fail_at(names->sql, at, "more than one table has a column %s; put the table's name before it",
            name);
}

scope_column *find_column(scope *names, size_t first, size_t end, const char *name, place at)
{
    scope_column *found = nullptr;
    for (size_t t = first; t < end; t++) {
        const scope_table *const table = &names->tables.items[t];
        for (size_t i = 0; i < table->columns.count; i++) {
            scope_column *const column = &table->columns.items[i];
            if (!same_name(column->name, name) || (column->merged && end - first > 1))
                continue;
            if (found != nullptr)
                fail_ambiguous(names, at, name);
            found = column;
        }
    }
    return found;
}

static size_t find_table(scope *names, const char *alias, place at)
{
    size_t found = NOT_FOUND;
    for (size_t t = 0; t < names->tables.count; t++) {
        if (!same_name(names->tables.items[t].alias, alias))
            continue;
        if (found != NOT_FOUND)
            fail_at(names->sql, at, "two tables are called %s; name them with AS", alias);
        found = t;
    }
    return found;
}

[[noreturn]] static void fail_no_table(scope *names, const char *alias, place at)
{
    name_list known = {};
    for (size_t t = 0; t < names->tables.count; t++)
        if (names->tables.items[t].alias != nullptr)
            APPEND(names->sql, known, names->tables.items[t].alias);
    fail_at(names->sql, at, "FROM has no table %s%s", alias, suggestion(names->sql, alias, known));
}

static expr *find_alias(const scope *names, const char *name)
{
    for (size_t i = names->aliases.count; i-- > 0;)
        if (same_name(names->aliases.items[i].name, name))
            return names->aliases.items[i].value;
    return nullptr;
}

static expr *find_filename(scope *names, size_t first, size_t end, place at)
{
    expr *found = nullptr;
    for (size_t t = first; t < end; t++) {
        if (names->tables.items[t].files == nullptr)
            continue;
        if (found != nullptr)
            fail_ambiguous(names, at, "filename");
        found = names->tables.items[t].files->filename;
    }
    return found;
}

/* A name that none of the tables showed. One table's files may yet hold it, further on. */
static expr *resolve_unseen(scope *names, size_t first, size_t end, const char *name, place at)
{
    context *const sql = names->sql;
    expr *found = same_name(name, "filename") ? find_filename(names, first, end, at) : nullptr;
    if (found != nullptr)
        return found;
    if (end - first == 1 && names->tables.items[first].files != nullptr) {
        scope_table *const table = &names->tables.items[first];
        found = find_late_column(sql, table->files, name);
        APPEND(sql, table->columns, (scope_column){.name = found->name, .value = found});
        return found;
    }
    name_list known = {};
    for (size_t t = first; t < end; t++)
        for (size_t i = 0; i < names->tables.items[t].columns.count; i++)
            APPEND(sql, known, names->tables.items[t].columns.items[i].name);
    for (size_t i = 0; i < names->aliases.count; i++)
        APPEND(sql, known, names->aliases.items[i].name);
    fail_at(sql, at, "there is no column %s%s", name, suggestion(sql, name, known));
}

/* Dots after any table's name are part of the column's, as in a nested JSON field. */
expr *resolve_column(scope *names, const node *reference)
{
    const name_list path = reference->path;
    const size_t table =
        path.count > 1 ? find_table(names, path.items[0], reference->at) : NOT_FOUND;
    const size_t qualifiers = table != NOT_FOUND;
    const size_t first = qualifiers ? table : 0;
    const size_t end = qualifiers ? table + 1 : names->tables.count;
    const char *const name =
        join_names(names->sql, (name_list){path.items + qualifiers, path.count - qualifiers}, ".");

    const scope_column *const column = find_column(names, first, end, name, reference->at);
    expr *const alias = path.count == 1 ? find_alias(names, name) : nullptr;
    if (alias != nullptr &&
        (column == nullptr ||
         (names->having != nullptr && index_of(*names->having, column->value) == NOT_FOUND)))
        return alias;
    if (column != nullptr)
        return column->value;
    if (path.count > 1 && end - first > 1)
        fail_no_table(names, path.items[0], reference->at);
    return resolve_unseen(names, first, end, name, reference->at);
}

static void expand_table(scope *names, const scope_table *table, const node *star, block *selected)
{
    if (table->files != nullptr) {
        table->files->every_column = true;
        if (array_column(table->files) != nullptr)
            fail_at(names->sql, star->at,
                    "the column %s holds arrays, which sql has no type for; list the other columns",
                    array_column(table->files));
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        const scope_column *const column = &table->columns.items[i];
        if (column->merged && star->path.count == 0)
            continue;
        APPEND(names->sql, selected->outputs, column->value);
        APPEND(names->sql, selected->names, column->name);
    }
}

void expand_star(scope *names, const node *star, block *selected)
{
    const size_t before = selected->outputs.count;
    if (star->path.count == 0) {
        for (size_t t = 0; t < names->tables.count; t++)
            expand_table(names, &names->tables.items[t], star, selected);
    } else {
        const char *const alias = join_names(names->sql, star->path, ".");
        const size_t table = find_table(names, alias, star->at);
        if (table == NOT_FOUND)
            fail_no_table(names, alias, star->at);
        expand_table(names, &names->tables.items[table], star, selected);
    }
    if (selected->outputs.count == before)
        fail_at(names->sql, star->at, "there are no columns for * to select");
}
