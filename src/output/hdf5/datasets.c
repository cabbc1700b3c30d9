#include "output/hdf5/datasets.h"

#include "base/bridge/utf8.h"
#include "base/error.h"
#include "output/cells.h"

#include <errno.h>

enum { DEFLATE_LEVEL = 2 };

static hid_t text_type(size_t size)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_cset(type, H5T_CSET_UTF8);
    if (size != H5T_VARIABLE)
        H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

/* The same in memory as in the file. */
static hid_t stored_type(const column_layout *column)
{
    if (column->stored == STORED_REALS)
        return H5Tcopy(H5T_IEEE_F64LE);
    if (column->stored == STORED_FIXED_TEXT || column->stored == STORED_VARIABLE_TEXT)
        return text_type(column->stored == STORED_FIXED_TEXT ? column->size : H5T_VARIABLE);
    const hid_t type = H5Tcopy(column->stored == STORED_SIGNED ? H5T_STD_I64LE : H5T_STD_U64LE);
    H5Tset_size(type, column->size);
    return type;
}

static int dimensions(const column_layout *column)
{
    return column->field->type == RF_VECTOR ? 2 : 1;
}

static hid_t rows_space(const column_layout *column, uint64_t rows)
{
    return H5Screate_simple(dimensions(column), (const hsize_t[]){rows, column->field->width},
                            nullptr);
}

static void set_attribute(hid_t object, const char *name, hid_t type, const void *value)
{
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, value);
    H5Aclose(attribute);
    H5Sclose(scalar);
}

void set_int_attribute(hid_t object, const char *name, int64_t value)
{
    set_attribute(object, name, H5T_STD_I64LE, &value);
}

void set_text_attribute(hid_t object, const char *name, const char *text)
{
    buffer valid = {};
    if (!utf8_is_valid(text, strlen(text))) {
        put_percent_escaped(&valid, (rf_text){text, strlen(text)}, "");
        text = buffer_string(&valid);
    }
    const hid_t type = text_type(H5T_VARIABLE);
    set_attribute(object, name, type, &text);
    H5Tclose(type);
    buffer_free(&valid);
}

static hid_t utf8_links(void)
{
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(links, H5T_CSET_UTF8);
    return links;
}

hid_t create_group(hid_t file, const char *path)
{
    const hid_t links = utf8_links();
    const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(creation, false);
    const hid_t group = H5Gcreate2(file, path, links, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Pclose(links);
    return group;
}

static hid_t dataset_creation(const table_layout *layout, const column_layout *column)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (column->stored == STORED_VARIABLE_TEXT)
        return creation;
    if (layout->compressed) {
        const hsize_t shape[] = {layout->passes[column->pass].slab_rows, column->field->width};
        H5Pset_chunk(creation, dimensions(column), shape);
        if (shuffled_size(column) > 0)
            H5Pset_shuffle(creation);
        H5Pset_deflate(creation, DEFLATE_LEVEL);
    } else {
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    return creation;
}

static void describe_column(hid_t dataset, hid_t type, const column_layout *column)
{
    if (column->field->type == RF_TIME)
        set_text_attribute(dataset, "units", "microseconds since 1970-01-01");
    if (column->has_missing && column->field->type == RF_TEXT)
        set_text_attribute(dataset, "_FillValue", column->fill_text.data);
    else if (column->has_missing)
        set_attribute(dataset, "_FillValue", type, &column->fill);
    if (column->renamed)
        set_text_attribute(dataset, "rankfold_name", column->field->name);
    if (column->field->type == RF_SPARSE)
        set_int_attribute(dataset, "rankfold_sparse", 1);
    if (column->escaped)
        set_text_attribute(dataset, "rankfold_escapes", "percent");
}

static void create_column(hid_t group, const table_layout *layout, const column_layout *column)
{
    if (H5Lexists(group, column->name, H5P_DEFAULT) > 0)
        fail("table '%s' has two columns named '%s'; rename one", layout->table->name,
             column->field->name);
    const hid_t type = stored_type(column);
    const hid_t space = rows_space(column, layout->rows);
    const hid_t links = utf8_links();
    const hid_t creation = dataset_creation(layout, column);
    const hid_t dataset =
        H5Dcreate2(group, column->name, type, space, links, creation, H5P_DEFAULT);
    describe_column(dataset, type, column);
    H5Dclose(dataset);
    H5Pclose(creation);
    H5Pclose(links);
    H5Sclose(space);
    H5Tclose(type);
}

void create_table(hid_t file, const table_layout *layout)
{
    const hid_t group = create_group(file, layout->path);
    for (size_t i = 0; i < layout->table->schema.count && !failed(); i++)
        create_column(group, layout, &layout->columns[i]);
    H5Gclose(group);
}

hid_t *open_datasets(hid_t file, const slab_source *slabs)
{
    hid_t *const datasets = xcalloc(slabs->count, sizeof *datasets);
    const hid_t group = H5Gopen2(file, slabs->layout->path, H5P_DEFAULT);
    for (size_t i = 0; i < slabs->count; i++)
        datasets[i] = H5Dopen2(group, slabs->layout->columns[slabs->columns[i]].name, H5P_DEFAULT);
    H5Gclose(group);
    return datasets;
}

void close_datasets(hid_t *datasets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        H5Dclose(datasets[i]);
    free(datasets);
}

static const char **point_to_cells(const buffer *cells, size_t rows)
{
    const char **const strings = xcalloc(rows, sizeof *strings);
    const char *next = cells->data;
    for (size_t row = 0; row < rows; row++, next += strlen(next) + 1)
        strings[row] = next;
    return strings;
}

static void write_cells(hid_t dataset, const column_layout *column, slab_extent extent,
                        const void *cells, hid_t transfer)
{
    const hid_t type = stored_type(column);
    const hid_t in_memory = rows_space(column, MAX(extent.rows, 1));
    const hid_t in_file = H5Dget_space(dataset);
    if (extent.rows > 0) {
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, (const hsize_t[]){extent.first_row, 0},
                            nullptr, (const hsize_t[]){extent.rows, column->field->width}, nullptr);
    } else {
        H5Sselect_none(in_memory);
        H5Sselect_none(in_file);
    }
    H5Dwrite(dataset, type, in_memory, in_file, transfer, extent.rows > 0 ? cells : "");
    H5Sclose(in_file);
    H5Sclose(in_memory);
    H5Tclose(type);
}

void write_slab(const hid_t *datasets, const slab_source *slabs, hid_t transfer)
{
    const slab_extent extent = slabs->extent;
    for (size_t i = 0; i < slabs->count; i++) {
        const column_layout *const column = &slabs->layout->columns[slabs->columns[i]];
        const buffer *const cells = &slabs->cells[i];
        errno = 0;
        if (extent.deflated) {
            H5Dwrite_chunk(datasets[i], transfer, 0, (const hsize_t[]){extent.first_row, 0},
                           cells->size, cells->data);
        } else if (slabs->pass->variable) {
            const char **const strings = point_to_cells(cells, extent.rows);
            write_cells(datasets[i], column, extent, strings, transfer);
            free(strings);
        } else {
            write_cells(datasets[i], column, extent, cells->data, transfer);
        }
    }
}
