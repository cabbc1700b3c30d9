#include "run/checkpoint/file.h"

#include "base/digest.h"
#include "base/error.h"
#include "store/run_stream.h"

#include <inttypes.h>
#include <unistd.h>

/* Raise it, and migrate in checked_file_read, when anything that is saved changes its layout. */
#define FORMAT_VERSION ((uint64_t)2)
#define MAGIC "rankfold"
#define PIECE_SIZE (256 * KIB)

/* A file is sections, each of pieces that end with an empty one. A checksum covers all
 * before it. */
typedef struct {
    uint64_t size;
    uint64_t checksum;
} piece_header;

typedef struct {
    int file;
    uint64_t checksum;
    buffer piece;
} piece_stream;

static bool write_all(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t wrote = write(file, (const char *)data + done, size - done);
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

static bool write_piece(piece_stream *out, const void *data, size_t size)
{
    digest_bytes(&out->checksum, data, size);
    const piece_header header = {size, out->checksum};
    return write_all(out->file, &header, sizeof header) && write_all(out->file, data, size);
}

static bool write_section(piece_stream *out, const char *data, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE_SIZE)
        if (!write_piece(out, data + at, MIN(PIECE_SIZE, size - at)))
            return false;
    return write_piece(out, nullptr, 0);
}

static bool write_runs(piece_stream *out, run_list list)
{
    run_packer packer = {.runs = list.runs, .count = list.count};
    char *const piece = buffer_resize(&out->piece, PIECE_SIZE);
    for (size_t size = 1; size > 0;) {
        size = run_pack(&packer, piece, PIECE_SIZE);
        if (!write_piece(out, piece, size))
            return false;
    }
    return true;
}

bool checked_file_write(int file, const buffer *head, const run_list *lists, size_t count)
{
    piece_stream out = {.file = file};
    buffer label = {};
    buffer_put(&label, MAGIC, strlen(MAGIC));
    buffer_put_u64(&label, FORMAT_VERSION);
    bool written =
        write_section(&out, label.data, label.size) && write_section(&out, head->data, head->size);
    for (size_t i = 0; i < count && written; i++)
        written = write_runs(&out, lists[i]);
    buffer_free(&label);
    buffer_free(&out.piece);
    return written;
}

static saved_status read_all(int file, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(file, (char *)data + done, size - done);
        if (got == 0)
            return SAVED_DAMAGED;
        if (got < 0) {
            fail_errno("cannot read it");
            return SAVED_FAILED;
        }
        done += (size_t)got;
    }
    return SAVED_READ;
}

static saved_status read_piece(piece_stream *in)
{
    piece_header header = {};
    saved_status status = read_all(in->file, &header, sizeof header);
    if (status != SAVED_READ || header.size > PIECE_SIZE)
        return MAX(status, SAVED_DAMAGED);
    status = read_all(in->file, buffer_resize(&in->piece, header.size), header.size);
    if (status != SAVED_READ)
        return status;
    digest_bytes(&in->checksum, in->piece.data, in->piece.size);
    return in->checksum == header.checksum ? SAVED_READ : SAVED_DAMAGED;
}

/* Into `bytes` if given, else into `runs`. */
static saved_status read_section(piece_stream *in, buffer *bytes, run_set *runs)
{
    run_unpacker stream = {.into = runs};
    saved_status status = SAVED_READ;
    while ((status = read_piece(in)) == SAVED_READ && in->piece.size > 0) {
        if (bytes != nullptr)
            buffer_put(bytes, in->piece.data, in->piece.size);
        else
            run_unpack(&stream, in->piece.data, in->piece.size);
    }
    run_unpacker_free(&stream);
    return status;
}

static saved_status read_label(piece_stream *in)
{
    buffer label = {};
    saved_status status = read_section(in, &label, nullptr);
    unpacker from = unpack(&label);
    take_u64(&from);
    const uint64_t version = take_u64(&from);
    if (status == SAVED_READ && version != FORMAT_VERSION) {
        fail("this is checkpoint format %" PRIu64 ", not %" PRIu64
             ": use the rankfold that saved it, or remove the checkpoint to start over",
             version, FORMAT_VERSION);
        status = SAVED_FAILED;
    }
    buffer_free(&label);
    return status;
}

saved_status checked_file_read(int file, buffer *head, run_set *sets, size_t count)
{
    piece_stream in = {.file = file};
    saved_status status = read_label(&in);
    head->size = 0;
    if (status == SAVED_READ)
        status = read_section(&in, head, nullptr);
    for (size_t i = 0; i < count && status == SAVED_READ; i++)
        status = read_section(&in, nullptr, &sets[i]);
    buffer_free(&in.piece);
    return status;
}
