#include "input/stream.h"

#include "base/error.h"
#include "base/memory.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <strings.h>
#include <unistd.h>

enum { BLOCK_SIZE = 128 * 1024, GZIP_HEADER_ROOM = 8 * 1024, MAGIC_SIZE = 10 };

typedef enum { PLAIN, GZIP, ZSTD, BZIP2, XZ } compression;

static const char *const compression_names[] = {"plain", "gzip", "zstd", "bzip2", "xz"};

/* Bytes that one step has made and the next has yet to take. */
typedef struct {
    char *block;
    char *next;
    size_t left;
} backlog;

struct stream {
    int descriptor;
    uint64_t size;
    uint64_t disk_offset;

    compression compression;
    backlog packed;
    struct inflate_state *gzip;
    struct archive *archive;
    bool between_members;
    bool unpacked_all;

    char *encoding; /* nullptr for none */
    iconv_t converter;
    backlog encoded;
    backlog decoded;
    uint64_t encoded_total;
};

typedef bool source(stream *bytes, char *data, size_t size, size_t *got);

/* Tops a backlog up to a whole block, or with all that its source has left. */
static bool refill(stream *bytes, backlog *pending, source *read_from)
{
    if (pending->block == nullptr)
        pending->block = xmalloc(BLOCK_SIZE);
    if (pending->left > 0)
        memmove(pending->block, pending->next, pending->left);
    pending->next = pending->block;
    size_t got = 0;
    const bool ok =
        read_from(bytes, pending->block + pending->left, BLOCK_SIZE - pending->left, &got);
    pending->left += got;
    return ok;
}

static void consume(backlog *pending, size_t size)
{
    pending->next += size;
    pending->left -= size;
}

static bool read_disk(stream *bytes, char *data, size_t size, size_t *got)
{
    size = MIN(size, bytes->size - MIN(bytes->size, bytes->disk_offset));
    for (*got = 0; *got < size;) {
        const ssize_t count =
            pread(bytes->descriptor, data + *got, size - *got, (off_t)bytes->disk_offset);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return fail_errno("cannot read the file");
        if (count == 0)
            return fail("the file shrank during the run, from %" PRIu64
                        " bytes: run again once nothing is rewriting it",
                        bytes->size);
        *got += (size_t)count;
        bytes->disk_offset += (uint64_t)count;
    }
    return true;
}

static bool fail_damaged(const stream *bytes, const char *cause)
{
    return fail("the %s data is damaged or cut short (%s): copy or download the file again",
                compression_names[bytes->compression], cause != nullptr ? cause : "no cause given");
}

/* ---- gzip, which libarchive would not check against its CRC ---- */

/* Moves to the next member, past any zeros that pad the file out to a block. */
static bool start_member(stream *bytes)
{
    backlog *const packed = &bytes->packed;
    for (;; consume(packed, 1)) {
        /* ISA-L misparses a header that is split between two calls. */
        if (packed->left < GZIP_HEADER_ROOM && bytes->disk_offset < bytes->size &&
            !refill(bytes, packed, read_disk))
            return false;
        if (packed->left == 0 || *packed->next != 0)
            break;
    }
    bytes->unpacked_all = packed->left == 0;
    bytes->between_members = false;
    if (bytes->gzip == nullptr)
        bytes->gzip = xmalloc(sizeof *bytes->gzip);
    isal_inflate_init(bytes->gzip);
    bytes->gzip->crc_flag = ISAL_GZIP;
    return true;
}

static bool inflate_some(stream *bytes, char *data, size_t size, size_t *got)
{
    backlog *const packed = &bytes->packed;
    if (packed->left == 0 && !refill(bytes, packed, read_disk))
        return false;
    struct inflate_state *const state = bytes->gzip;
    state->next_in = (uint8_t *)packed->next;
    state->avail_in = (uint32_t)packed->left;
    state->next_out = (uint8_t *)data;
    state->avail_out = (uint32_t)MIN(size, GIB);
    const int status = isal_inflate(state);
    if (status < 0 || status == ISAL_NEED_DICT)
        return fail_damaged(bytes, status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum"
                                                                     : "invalid contents");
    const size_t made = MIN(size, GIB) - state->avail_out;
    const size_t taken = packed->left - state->avail_in;
    consume(packed, taken);
    *got += made;
    bytes->between_members = state->block_state == ISAL_BLOCK_FINISH;
    return made > 0 || taken > 0 || bytes->between_members || fail_damaged(bytes, "it ends early");
}

static bool read_gzip(stream *bytes, char *data, size_t size, size_t *got)
{
    bool ok = true;
    for (*got = 0; ok && *got < size && !bytes->unpacked_all;)
        ok = bytes->between_members ? start_member(bytes)
                                    : inflate_some(bytes, data + *got, size - *got, got);
    return ok;
}

/* ---- zstd, bzip2 and xz ---- */

static la_ssize_t feed_archive(struct archive *, void *context, const void **block)
{
    stream *const bytes = context;
    bytes->packed.left = 0;
    if (!refill(bytes, &bytes->packed, read_disk))
        return ARCHIVE_FATAL;
    *block = bytes->packed.block;
    return (la_ssize_t)bytes->packed.left;
}

/* libarchive takes a damaged header of a later member for the end of the data. */
static bool end_archive(stream *bytes)
{
    bytes->unpacked_all = true;
    return (uint64_t)archive_filter_bytes(bytes->archive, -1) == bytes->size ||
           fail_damaged(bytes, "other bytes follow it");
}

static bool start_archive(stream *bytes)
{
    struct archive *const archive = bytes->archive = archive_read_new();
    if (archive == nullptr)
        return fail("out of memory");
    /* Anything but ARCHIVE_OK means that libarchive would run an outside program. */
    const int support = bytes->compression == ZSTD    ? archive_read_support_filter_zstd(archive)
                        : bytes->compression == BZIP2 ? archive_read_support_filter_bzip2(archive)
                                                      : archive_read_support_filter_xz(archive);
    if (support != ARCHIVE_OK)
        return fail("this libarchive was built without %s: decompress the file first",
                    compression_names[bytes->compression]);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    if (archive_read_open(archive, bytes, nullptr, feed_archive, nullptr) != ARCHIVE_OK)
        return fail_damaged(bytes, archive_error_string(archive));
    if (archive_filter_count(archive) < 2)
        return fail_damaged(bytes, "invalid header");
    struct archive_entry *entry = nullptr;
    const int status = archive_read_next_header(archive, &entry);
    if (status == ARCHIVE_EOF)
        return end_archive(bytes);
    return status == ARCHIVE_OK || fail_damaged(bytes, archive_error_string(archive));
}

static bool read_archive(stream *bytes, char *data, size_t size, size_t *got)
{
    *got = 0;
    if (bytes->archive == nullptr && !start_archive(bytes))
        return false;
    while (*got < size && !bytes->unpacked_all) {
        const la_ssize_t count = archive_read_data(bytes->archive, data + *got, size - *got);
        if (count < 0)
            return fail_damaged(bytes, archive_error_string(bytes->archive));
        if (count == 0)
            return end_archive(bytes);
        *got += (size_t)count;
    }
    return true;
}

static bool read_unpacked(stream *bytes, char *data, size_t size, size_t *got)
{
    if (bytes->compression == PLAIN)
        return read_disk(bytes, data, size, got);
    if (bytes->compression == GZIP)
        return read_gzip(bytes, data, size, got);
    return read_archive(bytes, data, size, got);
}

/* ---- Other encodings ---- */

/* Converts a block. Makes nothing only at the end. */
static bool decode_block(stream *bytes, char *data, size_t size, size_t *got)
{
    backlog *const encoded = &bytes->encoded;
    if (!refill(bytes, encoded, read_unpacked))
        return false;
    const size_t before = encoded->left;
    size_t room = size;
    iconv(bytes->converter, before > 0 ? &encoded->next : nullptr, &encoded->left, &data, &room);
    bytes->encoded_total += before - encoded->left;
    *got = size - room;
    if (*got > 0 || before == 0)
        return true;
    if (encoded->left < before) /* only a byte order mark or a shift sequence */
        return decode_block(bytes, data, size, got);
    return fail("the text at byte %" PRIu64 " is not %s: check --encoding", bytes->encoded_total,
                bytes->encoding);
}

static bool read_decoded(stream *bytes, char *data, size_t size, size_t *got)
{
    backlog *const decoded = &bytes->decoded;
    for (*got = 0; *got < size;) {
        if (decoded->left == 0 && !refill(bytes, decoded, decode_block))
            return false;
        if (decoded->left == 0)
            break;
        const size_t count = MIN(size - *got, decoded->left);
        memcpy(data + *got, decoded->next, count);
        consume(decoded, count);
        *got += count;
    }
    return true;
}

static bool start_decoding(stream *bytes, const char *encoding)
{
    if (encoding == nullptr || strcasecmp(encoding, "utf-8") == 0 ||
        strcasecmp(encoding, "utf8") == 0)
        return true;
    bytes->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)bytes->converter == -1)
        return fail_usage("unknown --encoding '%s': `iconv -l` lists the names, such as latin1, "
                          "cp1252 and utf-16",
                          encoding);
    bytes->encoding = xstrdup(encoding);
    return true;
}

/* ---- The stream ---- */

static compression compression_of(const char magic[MAGIC_SIZE])
{
    const bool skippable_frame = (magic[0] & 0xf0) == 0x50 && !memcmp(magic + 1, "\x2a\x4d\x18", 3);
    if (memcmp(magic, "\x1f\x8b\x08", 3) == 0)
        return GZIP;
    if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 || skippable_frame)
        return ZSTD;
    if (memcmp(magic, "BZh", 3) == 0 &&
        (memcmp(magic + 4, "1AY&SY", 6) == 0 || memcmp(magic + 4, "\x17rE8P\x90", 6) == 0))
        return BZIP2;
    return memcmp(magic, "\3757zXZ", 6) == 0 ? XZ : PLAIN;
}

static void restart(stream *bytes, uint64_t offset)
{
    if (bytes->archive != nullptr)
        archive_read_free(bytes->archive);
    if (bytes->encoding != nullptr)
        iconv(bytes->converter, nullptr, nullptr, nullptr, nullptr);
    bytes->archive = nullptr;
    bytes->disk_offset = offset;
    bytes->packed.left = bytes->encoded.left = bytes->decoded.left = 0;
    bytes->encoded_total = 0;
    bytes->between_members = true;
    bytes->unpacked_all = false;
}

stream *stream_open(const input_file *file, const char *encoding)
{
    stream *const bytes = xcalloc(1, sizeof *bytes);
    bytes->size = file->size;
    bytes->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    char magic[MAGIC_SIZE] = {};
    size_t got = 0;
    if ((bytes->descriptor < 0 && !fail_errno("cannot open the file")) ||
        !read_disk(bytes, magic, sizeof magic, &got) || !start_decoding(bytes, encoding)) {
        stream_close(bytes);
        return nullptr;
    }
    bytes->compression = compression_of(magic);
    restart(bytes, 0);
    return bytes;
}

void stream_close(stream *bytes)
{
    if (bytes == nullptr)
        return;
    restart(bytes, 0);
    if (bytes->encoding != nullptr)
        iconv_close(bytes->converter);
    if (bytes->descriptor >= 0)
        close(bytes->descriptor);
    free(bytes->encoding);
    free(bytes->gzip);
    free(bytes->packed.block);
    free(bytes->encoded.block);
    free(bytes->decoded.block);
    free(bytes);
}

bool stream_is_plain(const stream *bytes)
{
    return bytes->compression == PLAIN && bytes->encoding == nullptr;
}

bool stream_seek(stream *bytes, uint64_t offset)
{
    if (offset != 0 && !stream_is_plain(bytes))
        return fail("a compressed or transcoded file can only be read from its start");
    restart(bytes, offset);
    return true;
}

bool stream_read(stream *bytes, char *data, size_t size, size_t *got)
{
    return bytes->encoding != nullptr ? read_decoded(bytes, data, size, got)
                                      : read_unpacked(bytes, data, size, got);
}

uint64_t stream_disk_offset(const stream *bytes)
{
    return bytes->disk_offset;
}
