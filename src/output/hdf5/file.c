/*
 * Rank 0 makes the datasets. All ranks then fill those of fixed width, through MPI-IO. Rank 0
 * writes the rest from slabs that the others send it: variable-length text, which parallel HDF5
 * cannot write; chunks that each rank has deflated; and tables too small to repay opening MPI-IO.
 */
#include "output/hdf5/file.h"

#include "base/error.h"
#include "base/version.h"
#include "comm/comm.h"
#include "output/hdf5/datasets.h"
#include "output/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORTH_MPI_IO (4 * MIB) /* held by the ranks other than 0 */
#define CONVERSION_SIZE (256 * KIB)
#define DISK_PAGE (4 * KIB)
#define LARGE_DATASET (64 * DISK_PAGE) /* aligning smaller ones would waste much of the file */
#define METADATA_CACHE_SIZE (256 * KIB)
enum { LONGEST_MPI_PATH = 200 }; /* Open MPI 4 names its lock files in 256 bytes */

typedef struct {
    destination *to;
    table_layout *layouts;
    size_t count;
    bool together;
    hid_t file;     /* on rank 0, or on all while they write together */
    hid_t transfer; /* collective while they do */
    writeback written;
    arena pool;
} writer;

/*
 * HDF5 crashes if it shuts down after a file that it could not close, as on a full disk. It would
 * shut down at exit, and in MPI_Finalize if it had started after MPI_Init.
 */
__attribute__((constructor)) static void keep_hdf5_running(void)
{
    H5dont_atexit();
    H5open();
}

static herr_t fail_innermost(unsigned, const H5E_error2_t *error, void *name)
{
    fail("cannot write %s: %s", (const char *)name, error->desc);
    return 0;
}

/* In place of HDF5's printing of its error stack. */
static herr_t record_failure(hid_t stack, void *name)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)
        fail_writing(name);
    return H5Ewalk2(stack, H5E_WALK_UPWARD, fail_innermost, name);
}

/* Whatever is `least_aligned` bytes or more starts a page, so that no two writes share one. */
static hid_t file_access(hsize_t least_aligned)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110);
    H5Pset_file_locking(access, false, true); /* it fails on some mounts, and we hold a lock */
    H5Pset_alignment(access, least_aligned, DISK_PAGE);
    H5Pset_cache(access, 0, 0, 0, 0); /* of chunks, which would be 1 MiB a column */

    /* A dataset's header takes many times more memory than this cache counts it as. */
    H5AC_cache_config_t metadata = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &metadata);
    metadata.set_initial_size = true;
    metadata.initial_size = metadata.min_size = metadata.max_size = METADATA_CACHE_SIZE;
    H5Pset_mdc_config(access, &metadata);
    return access;
}

static void create_file(writer *out)
{
    const hid_t access = file_access(LARGE_DATASET);
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_obj_track_times(creation, false);
    out->file = H5Fcreate(out->to->path, H5F_ACC_TRUNC, creation, access);
    H5Pclose(creation);
    H5Pclose(access);
    set_int_attribute(out->file, "rankfold_format", HDF5_FORMAT_VERSION);
    for (size_t i = 0; i < out->count && !failed(); i++)
        create_table(out->file, &out->layouts[i]);
}

static void open_file(writer *out, hsize_t least_aligned)
{
    const hid_t access = file_access(least_aligned);
    if (out->together) {
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
        H5Pset_all_coll_metadata_ops(access, true);
    }
    out->file = H5Fopen(out->to->path, H5F_ACC_RDWR, access);
    H5Pclose(access);
}

static void close_file(writer *out)
{
    if (out->file != H5I_INVALID_HID)
        H5Fclose(out->file);
    out->file = H5I_INVALID_HID;
}

static void write_held_slab(writer *out, const hid_t *datasets, const slab_source *slabs)
{
    write_slab(datasets, slabs, out->transfer);
    /* The first slab gives the datasets their place, and the text follows them. HDF5 reads the
     * references there before it writes them, so their pages must stay in the cache. */
    hsize_t file_size = 0;
    if (slabs->pass->variable && slabs->extent.first_row == 0 &&
        H5Fget_filesize(out->file, &file_size) >= 0)
        out->written.start = (off_t)file_size;
    for (size_t i = 0; i < slabs->count; i++)
        start_writeback(&out->written, slabs->cells[i].size);
}

static void send_slab(const slab_source *slabs)
{
    const uint64_t extent[] = {slabs->extent.first_row, slabs->extent.rows, slabs->extent.deflated};
    comm_send(extent, sizeof extent, 0);
    for (size_t i = 0; i < slabs->count && slabs->extent.rows > 0; i++)
        comm_send(slabs->cells[i].data, slabs->cells[i].size, 0);
}

static void receive_slab(slab_source *slabs, int32_t from)
{
    comm_receive(&slabs->spare, from);
    unpacker extent = unpack(&slabs->spare);
    slabs->extent.first_row = take_u64(&extent);
    slabs->extent.rows = take_u64(&extent);
    slabs->extent.deflated = take_u64(&extent) != 0;
    for (size_t i = 0; i < slabs->count && slabs->extent.rows > 0; i++)
        comm_receive(&slabs->cells[i], from);
}

/* Rank 0's own slab, and then one from each other rank. */
static void write_slabs_in_turn(writer *out, const hid_t *datasets, slab_source *slabs)
{
    for (int32_t rank = 0; rank < (slabs->layout->spread ? comm_size() : 1); rank++) {
        if (rank > 0)
            receive_slab(slabs, rank);
        if (slabs->extent.rows > 0 && !failed())
            write_held_slab(out, datasets, slabs);
    }
}

/* Makes this rank's next slab. False once no rank has one, or any has failed. */
static bool next_round(slab_source *slabs)
{
    slabs_next(slabs);
    int64_t any[] = {slabs->extent.rows > 0, failed()};
    if (slabs->layout->spread)
        comm_reduce(any, COUNT_OF(any), COMM_MAX);
    return any[0] && !any[1];
}

static void write_pass(writer *out, const table_layout *layout, size_t pass)
{
    slab_source slabs;
    slabs_begin(&slabs, layout, pass);
    const bool writes = out->together || comm_rank() == 0;
    hid_t *const datasets = writes ? open_datasets(out->file, &slabs) : nullptr;
    while (next_round(&slabs)) {
        if (out->together)
            write_held_slab(out, datasets, &slabs);
        else if (writes)
            write_slabs_in_turn(out, datasets, &slabs);
        else
            send_slab(&slabs);
    }
    close_datasets(datasets, writes ? slabs.count : 0);
    slabs_end(&slabs);
}

static void write_passes(writer *out, bool variable)
{
    for (const table_layout *layout = out->layouts; layout < out->layouts + out->count; layout++)
        for (size_t pass = 0; pass < layout->pass_count; pass++)
            if (layout->passes[pass].variable == variable && comm_agree())
                write_pass(out, layout, pass);
}

static bool worth_writing_together(const writer *out)
{
    uint64_t bytes = 0;
    for (const table_layout *layout = out->layouts; layout < out->layouts + out->count; layout++)
        for (size_t pass = 0; pass < layout->pass_count; pass++)
            if (comm_rank() > 0 && !layout->passes[pass].variable)
                bytes += layout->table->rows * layout->passes[pass].row_size;
    return comm_sum(bytes) >= WORTH_MPI_IO && strlen(out->to->path) <= LONGEST_MPI_PATH;
}

/* Claims the datasets' blocks, so that a full disk shows here and not inside MPI-IO. */
static void reserve_space(const destination *to)
{
    struct stat status;
    if (fstat(to->descriptor, &status) != 0 ||
        (fallocate(to->descriptor, 0, 0, status.st_size) != 0 && errno != EOPNOTSUPP))
        fail_writing(to->name);
}

static void write_together(writer *out)
{
    close_file(out);
    if (comm_rank() == 0 && !failed())
        reserve_space(out->to);
    if (!comm_agree())
        return;
    out->together = true;
    out->written.descriptor = out->to->descriptor; /* the other ranks have only now opened it */
    open_file(out, LARGE_DATASET);
    out->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(out->transfer, H5FD_MPIO_COLLECTIVE);
    /* A rank's slab is one long run of bytes already: shipping it to an aggregator
     * gains nothing. */
    H5Pset_dxpl_mpio_collective_opt(out->transfer, H5FD_MPIO_INDIVIDUAL_IO);
    write_passes(out, false);
    H5Pclose(out->transfer);
    out->transfer = H5P_DEFAULT;
    close_file(out);
    out->together = false;
}

static void write_variable_text(writer *out)
{
    /* Opened anew, to align the heaps that hold the text: each is a page or more. */
    close_file(out);
    if (comm_agree() && comm_rank() == 0)
        open_file(out, DISK_PAGE);
    /* Otherwise each write would allocate these, and clear one. */
    char *const scratch = xmalloc(2 * CONVERSION_SIZE);
    out->transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(out->transfer, CONVERSION_SIZE, scratch, scratch + CONVERSION_SIZE);
    write_passes(out, true);
    H5Pclose(out->transfer);
    out->transfer = H5P_DEFAULT;
    free(scratch);
}

static void write_record(writer *out, const run_record *record)
{
    const hid_t group = create_group(out->file, "/run");
    set_text_attribute(group, "command", record->command != nullptr ? record->command : "");
    set_text_attribute(group, "job", record->job != nullptr ? record->job : "");
    set_text_attribute(group, "version", RANKFOLD_VERSION);
    set_int_attribute(group, "ranks", comm_size());
    H5Gclose(group);
    for (size_t i = 0; i < record->table_count && !failed(); i++) {
        const table_layout layout =
            layout_table(&record->tables[i], "/run", false, &(output_options){}, &out->pool);
        create_table(out->file, &layout);
        for (size_t pass = 0; pass < layout.pass_count && !failed(); pass++)
            write_pass(out, &layout, pass);
    }
}

static void lay_out(writer *out, const output_table *tables, const output_options *options)
{
    out->layouts = arena_alloc(&out->pool, out->count * sizeof(table_layout));
    for (size_t i = 0; i < out->count; i++) {
        if (strcmp(tables[i].name, "run") == 0)
            fail("a table cannot be named 'run': the file keeps the record of the run there");
        out->layouts[i] = layout_table(&tables[i], "", true, options, &out->pool);
    }
}

static void tell_of_escapes(const writer *out)
{
    for (const table_layout *layout = out->layouts; layout < out->layouts + out->count; layout++)
        for (size_t i = 0; i < layout->table->schema.count; i++)
            if (layout->columns[i].escaped)
                tell_user("column '%s' of table '%s' holds NUL or bytes that are not UTF-8; %s has "
                          "them as %%XX escapes",
                          layout->columns[i].field->name, layout->table->name, out->to->name);
}

static void write_tables(writer *out, bool compress)
{
    if (comm_agree() && comm_rank() == 0)
        create_file(out);
    if (!compress && worth_writing_together(out) && destination_share(out->to))
        write_together(out);
    else
        write_passes(out, false);
    write_variable_text(out);
}

void hdf5_write(destination *to, const hdf5_contents *contents, const output_options *options)
{
    writer out = {.to = to,
                  .count = contents->count,
                  .file = H5I_INVALID_HID,
                  .transfer = H5P_DEFAULT,
                  .written.descriptor = to->descriptor};
    H5E_auto2_t usual_handler = nullptr;
    void *usual_context = nullptr;
    H5Eget_auto2(H5E_DEFAULT, &usual_handler, &usual_context);
    H5Eset_auto2(H5E_DEFAULT, record_failure, (void *)to->name);

    lay_out(&out, contents->tables, options);
    write_tables(&out, options->compress);
    /* So that the wait for the disk is in the record. */
    if (to->shared && !failed() && fdatasync(to->descriptor) != 0)
        fail_writing(to->name);
    const run_record *const record =
        comm_agree() ? contents->describe_run(contents->context) : nullptr;
    if (comm_rank() == 0 && record != nullptr)
        write_record(&out, record);
    close_file(&out);
    if (comm_rank() == 0 && !failed())
        tell_of_escapes(&out);

    H5Eset_auto2(H5E_DEFAULT, usual_handler, usual_context);
    arena_free(&out.pool);
}
