#include "base/buffer.h"
#include "base/error.h"
#include "input/hdf5/file.h"

#include <inttypes.h>

enum { MOST_TABLES_SHOWN = 20 };

typedef enum { ABSENT, GROUP, PLAIN, COMPOUND, NO_ROWS } object_kind;

typedef struct {
    const char *path;
    object_kind kind;
    uint64_t rows;
} object;

typedef struct {
    const hdf5_file *file;
    arena *pool;
    const char *path;
    object *members;
    size_t count;
} group_listing;

/* ---- Objects ---- */

/* netCDF stores a dimension that has no values as a dataset of junk. */
static bool is_bare_dimension(hid_t dataset, arena *pool)
{
    const char *const name = hdf5_text_attribute(dataset, "NAME", pool);
    return name != nullptr && strstr(name, "netCDF dimension but not a netCDF variable") != nullptr;
}

static void inspect_dataset(hid_t dataset, object *found, arena *pool)
{
    hsize_t shape[H5S_MAX_RANK] = {};
    const hid_t space = H5Dget_space(dataset);
    const hid_t type = H5Dget_type(dataset);
    if (H5Sget_simple_extent_dims(space, shape, nullptr) > 0 && !is_bare_dimension(dataset, pool))
        found->kind = H5Tget_class(type) == H5T_COMPOUND ? COMPOUND : PLAIN;
    found->rows = shape[0];
    H5Tclose(type);
    H5Sclose(space);
}

static object inspect(const hdf5_file *file, const char *path, arena *pool)
{
    const hid_t id = H5Oopen(file->id, path, H5P_DEFAULT);
    if (id < 0)
        return (object){path, ABSENT, 0};
    object found = {path, H5Iget_type(id) == H5I_GROUP ? GROUP : NO_ROWS, 0};
    if (H5Iget_type(id) == H5I_DATASET)
        inspect_dataset(id, &found, pool);
    H5Oclose(id);
    return found;
}

static const char *join_path(arena *pool, const char *group, const char *name)
{
    return arena_printf(pool, "%s/%s", strcmp(group, "/") == 0 ? "" : group, name);
}

static herr_t add_member(hid_t, const char *name, const H5L_info_t *link, void *context)
{
    group_listing *const listing = context;
    const char *const path = join_path(listing->pool, listing->path, name);
    const object member = inspect(listing->file, path, listing->pool);
    if (member.kind == ABSENT && link->type == H5L_TYPE_HARD) {
        hdf5_fail("open", path);
        return -1;
    }
    if (member.kind == PLAIN || member.kind == COMPOUND)
        *ARRAY_PUSH(listing->members, listing->count) = member;
    return 0;
}

/* Lists a group's datasets, in the order of their creation if the group keeps that. */
static bool list_group(group_listing *listing)
{
    const hid_t group = H5Gopen2(listing->file->id, listing->path, H5P_DEFAULT);
    const hid_t creation = H5Gget_create_plist(group);
    unsigned order = 0;
    H5Pget_link_creation_order(creation, &order);
    H5Pclose(creation);
    const H5_index_t index = order & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
    const bool ok = H5Literate(group, index, H5_ITER_INC, nullptr, add_member, listing) >= 0 ||
                    hdf5_fail("list", listing->path);
    H5Gclose(group);
    return ok;
}

/* Whether a group has plain datasets, all of one length. */
static bool is_table(const group_listing *listing, uint64_t *rows)
{
    bool any = false;
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->members[i].kind != PLAIN)
            continue;
        if (any && listing->members[i].rows != *rows)
            return false;
        *rows = listing->members[i].rows;
        any = true;
    }
    return any;
}

/* ---- All the tables ---- */

typedef struct {
    const hdf5_file *file;
    arena *pool;
    const char *path;
    hdf5_table_list *list;
} table_search;

static void add_table(hdf5_table_list *list, const char *path, uint64_t rows)
{
    *ARRAY_PUSH(list->tables, list->count) = (hdf5_table){xstrdup(path), rows};
}

static bool add_tables_of(const table_search *search, const char *group)
{
    group_listing listing = {.file = search->file, .pool = search->pool, .path = group};
    const bool ok = list_group(&listing);
    uint64_t rows = 0;
    const bool whole = is_table(&listing, &rows);
    if (whole)
        add_table(search->list, group, rows);
    for (size_t i = 0; i < listing.count; i++)
        if (!whole || listing.members[i].kind == COMPOUND)
            add_table(search->list, listing.members[i].path, listing.members[i].rows);
    free(listing.members);
    return ok;
}

static herr_t visit_link(hid_t, const char *name, const H5L_info_t *link, void *context)
{
    const table_search *const search = context;
    const bool is_record = search->file->ours && strcmp(search->path, "/") == 0 &&
                           (strcmp(name, "run") == 0 || strncmp(name, "run/", 4) == 0);
    if (link->type != H5L_TYPE_HARD || is_record)
        return 0;
    const char *const path = join_path(search->pool, search->path, name);
    const bool is_group = inspect(search->file, path, search->pool).kind == GROUP;
    return !is_group || add_tables_of(search, path) ? 0 : -1;
}

static bool list_tables(const hdf5_file *file, const char *under, hdf5_table_list *list)
{
    arena pool = {};
    table_search search = {file, &pool, under, list};
    const bool ok = add_tables_of(&search, under) &&
                    (H5Lvisit_by_name(file->id, under, H5_INDEX_NAME, H5_ITER_INC, visit_link,
                                      &search, H5P_DEFAULT) >= 0 ||
                     hdf5_fail("list", under));
    arena_free(&pool);
    return ok;
}

void hdf5_tables_free(hdf5_table_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->tables[i].path);
    free(list->tables);
    *list = (hdf5_table_list){};
}

/* ---- Choosing one ---- */

static bool fail_listing(const char *problem, const hdf5_table_list *list)
{
    if (list->count == 0)
        return fail("%s: there is no dataset with rows", problem);
    buffer names = {};
    for (size_t i = 0; i < MIN(list->count, (size_t)MOST_TABLES_SHOWN); i++)
        buffer_printf(&names, "%s%s (%" PRIu64 " rows)", i > 0 ? ", " : "", list->tables[i].path,
                      list->tables[i].rows);
    if (list->count > MOST_TABLES_SHOWN)
        buffer_printf(&names, " and %zu more", list->count - MOST_TABLES_SHOWN);
    fail("%s: name one with --table, out of %s", problem, buffer_string(&names));
    buffer_free(&names);
    return false;
}

/* Leaves `table->path` nullptr if the object is not a table. */
static bool take_table(const hdf5_file *file, object found, table_contents *table, arena *pool)
{
    if (found.kind == PLAIN || found.kind == COMPOUND) {
        *table = (table_contents){.path = found.path, .rows = found.rows};
        *ARRAY_PUSH(table->datasets, table->count) = found.path;
    }
    if (found.kind != GROUP)
        return true;
    group_listing listing = {.file = file, .pool = pool, .path = found.path};
    const bool ok = list_group(&listing);
    if (ok && (is_table(&listing, &table->rows) ||
               (file->ours && listing.count == 0 && strcmp(found.path, "/result") == 0))) {
        table->path = found.path;
        for (size_t i = 0; i < listing.count; i++)
            if (listing.members[i].kind == PLAIN)
                *ARRAY_PUSH(table->datasets, table->count) = listing.members[i].path;
    }
    free(listing.members);
    return ok;
}

static const char *absolute_path(const char *path, arena *pool)
{
    path += strspn(path, "/");
    size_t size = strlen(path);
    while (size > 0 && path[size - 1] == '/')
        size--;
    return arena_printf(pool, "/%.*s", (int)size, path);
}

bool hdf5_find_table(const hdf5_file *file, const char *wanted, table_contents *table, arena *pool)
{
    *table = (table_contents){};
    const object named = inspect(file, absolute_path(wanted ? wanted : "result", pool), pool);
    const bool is_one_column = wanted == nullptr && named.kind == PLAIN; /* called "result" */
    if (!is_one_column && !take_table(file, named, table, pool))
        return false;
    if (table->path != nullptr)
        return true;

    const bool in_group = wanted != nullptr && named.kind == GROUP;
    hdf5_table_list list = {};
    bool ok = list_tables(file, in_group ? named.path : "/", &list);
    if (ok && wanted != nullptr && !in_group)
        ok = fail_listing(arena_printf(pool, "it has no table %s", named.path), &list);
    else if (ok && list.count != 1)
        ok = fail_listing(arena_printf(pool, "%s is not one table of equal-length datasets",
                                       in_group ? named.path : "the file"),
                          &list);
    else if (ok)
        ok = take_table(file, inspect(file, absolute_path(list.tables[0].path, pool), pool), table,
                        pool);
    hdf5_tables_free(&list);
    return ok;
}

bool hdf5_list_tables(const char *path, hdf5_table_list *list)
{
    hdf5_file file;
    const bool ok = hdf5_open(&file, path) && list_tables(&file, "/", list);
    hdf5_close(&file);
    return ok;
}

bool hdf5_choose_table(const char *path, const char *wanted, hdf5_table *table)
{
    hdf5_file file;
    arena pool = {};
    table_contents found = {};
    const bool ok = hdf5_open(&file, path) && hdf5_find_table(&file, wanted, &found, &pool);
    if (ok)
        *table = (hdf5_table){xstrdup(found.path), found.rows};
    free(found.datasets);
    arena_free(&pool);
    hdf5_close(&file);
    return ok;
}
