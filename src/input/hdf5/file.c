#include "input/hdf5/file.h"

#include "base/error.h"
#include "output/hdf5/file.h"

#include <inttypes.h>

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause)
{
    if (depth == 0)
        *(char **)cause = xstrdup(error->desc);
    return 0;
}

bool hdf5_fail(const char *action, const char *name)
{
    char *cause = nullptr;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    fail("cannot %s %s: %s", action, name, cause != nullptr ? cause : "the file is damaged");
    free(cause);
    return false;
}

bool hdf5_open(hdf5_file *file, const char *path)
{
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* it fails on some NFS and Lustre mounts */
    H5Pset_sieve_buf_size(access, 0);         /* which would cost a copy, and 64 KiB a column */
    const hid_t id = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (id < 0)
        hdf5_fail("open it", "as HDF5");
    H5Pclose(access);
    *file = (hdf5_file){.id = MAX(id, 0)};
    int64_t version = 0;
    file->ours = id > 0 && hdf5_number_attribute(id, "rankfold_format", H5T_NATIVE_INT64, &version);
    if (version <= HDF5_FORMAT_VERSION)
        return id > 0;
    hdf5_close(file);
    return fail("it was written by a newer rankfold, in format %" PRId64
                ", and this one reads up to format %d: upgrade rankfold",
                version, HDF5_FORMAT_VERSION);
}

void hdf5_close(hdf5_file *file)
{
    if (file->id > 0)
        H5Fclose(file->id);
    file->id = 0;
}

/* Negative unless it exists and has one element. */
static hid_t open_single_attribute(hid_t object, const char *name)
{
    if (H5Aexists(object, name) <= 0)
        return H5I_INVALID_HID;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool single = H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    if (!single)
        H5Aclose(attribute);
    return single ? attribute : H5I_INVALID_HID;
}

bool hdf5_number_attribute(hid_t object, const char *name, hid_t type, void *value)
{
    const hid_t attribute = open_single_attribute(object, name);
    if (attribute < 0)
        return false;
    const bool ok = H5Aread(attribute, type, value) >= 0;
    H5Aclose(attribute);
    return ok;
}

static const char *read_text(hid_t attribute, hid_t type, arena *pool)
{
    if (H5Tis_variable_str(type) <= 0) {
        char *const text = arena_zeroed(pool, H5Tget_size(type) + 1);
        return H5Aread(attribute, type, text) >= 0 ? text : nullptr;
    }
    char *stored = nullptr;
    if (H5Aread(attribute, type, &stored) < 0)
        return nullptr;
    const char *const text = arena_printf(pool, "%s", stored != nullptr ? stored : "");
    H5free_memory(stored);
    return text;
}

const char *hdf5_text_attribute(hid_t object, const char *name, arena *pool)
{
    const hid_t attribute = open_single_attribute(object, name);
    if (attribute < 0)
        return nullptr;
    const hid_t type = H5Aget_type(attribute);
    const char *const text =
        H5Tget_class(type) == H5T_STRING ? read_text(attribute, type, pool) : nullptr;
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}
