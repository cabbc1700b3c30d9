/*
 * A rank cannot know where its lines go until the ranks before it have printed theirs. So for a
 * large table each prints into a nameless file beside the output, and then moves that into place.
 * Otherwise the lines go through rank 0, in turn.
 */
#include "output/export.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "output/cells.h"
#include "output/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BLOCK_SIZE (256 * KIB) /* stays in the processor's cache */
#define AHEAD_SIZE (8 * MIB)   /* printed by a rank while it waits for its turn */
#define MOVE_SIZE (16 * MIB)
enum { FEW_CELLS = 100000 };

typedef struct {
    const output_table *table;
    row_printer *printer;
    const rf_batch *batch;
    size_t row;
    bool ended;
    buffer lines;
} line_source;

/* For each column, whether it holds times, all of them midnights. */
static int64_t *find_dates(const output_table *table)
{
    const size_t count = table->schema.count;
    int64_t *const dates = xcalloc(count, sizeof *dates);
    bool *const wanted = xcalloc(count, sizeof *wanted);
    size_t undecided = 0;
    for (size_t i = 0; i < count; i++) {
        wanted[i] = table->schema.fields[i].type == RF_TIME;
        dates[i] = wanted[i];
        undecided += wanted[i];
    }
    if (undecided > 0)
        table->rewind(table->source, wanted);
    for (const rf_batch *batch; undecided > 0 && (batch = table->next(table->source)) != nullptr;)
        for (size_t i = 0; i < count; i++)
            if (dates[i] && !all_midnights(batch->columns[i].values, batch->rows)) {
                dates[i] = false;
                undecided--;
            }
    free(wanted);
    comm_reduce(dates, count, COMM_MIN);
    return dates;
}

static bool any_blank_row(const rf_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        size_t i = 0;
        while (i < batch->column_count &&
               rf_missing(((const rf_text *)batch->columns[i].values)[row]))
            i++;
        if (i == batch->column_count)
            return true;
    }
    return false;
}

/* Whether some row is nothing but missing text, which only a bare NA among quoted text
 * can spell. */
static bool must_quote_text(const output_table *table, export_format format)
{
    if (format != EXPORT_CSV && format != EXPORT_TSV)
        return false;
    for (size_t i = 0; i < table->schema.count; i++)
        if (table->schema.fields[i].type != RF_TEXT)
            return false;
    bool found = false;
    table->rewind(table->source, nullptr);
    for (const rf_batch *batch; !found && (batch = table->next(table->source)) != nullptr;)
        found = any_blank_row(batch);
    return comm_max(found) != 0;
}

/* Replaces `lines` with about `size` bytes of the next ones. False after the last. */
static bool next_lines(line_source *source, size_t size)
{
    source->lines.size = 0;
    while (source->lines.size < size && !source->ended && !failed()) {
        if (source->batch == nullptr || source->row == source->batch->rows) {
            source->batch = source->table->next(source->table->source);
            source->row = 0;
            source->ended = source->batch == nullptr;
        } else {
            printer_rows(source->printer, source->batch, &source->row, &source->lines, size);
        }
    }
    return source->lines.size > 0 && !failed();
}

/* With `lasting`, the descriptor is the output's own, which is to reach the disk. */
static void write_lines(line_source *source, int descriptor, const char *name, bool lasting)
{
    writeback written = {.descriptor = descriptor};
    while (next_lines(source, BLOCK_SIZE) &&
           write_fully(descriptor, source->lines.data, source->lines.size, name))
        if (lasting)
            start_writeback(&written, source->lines.size);
}

/* Rank 0 answers each block with one byte if it wants another, and with none if it has failed. */
static void send_lines(line_source *source)
{
    buffer answer = {};
    for (size_t size = AHEAD_SIZE;; size = BLOCK_SIZE) {
        const bool more = next_lines(source, size);
        comm_receive(&answer, 0);
        if (answer.size == 0)
            break;
        comm_send(source->lines.data, more ? source->lines.size : 0, 0);
        if (!more)
            break;
    }
    buffer_free(&answer);
}

static void receive_lines(const destination *to, buffer *lines, int32_t from)
{
    do {
        comm_send("+", !failed(), from);
        if (failed())
            return;
        comm_receive(lines, from);
        write_fully(to->descriptor, lines->data, lines->size, to->name);
    } while (lines->size > 0);
}

static void write_in_turn(const destination *to, line_source *source)
{
    if (comm_rank() > 0) {
        send_lines(source);
        return;
    }
    write_lines(source, to->descriptor, to->name, to->path != nullptr);
    for (int32_t rank = 1; rank < comm_size(); rank++)
        receive_lines(to, &source->lines, rank);
}

static int open_part(const destination *to)
{
    char *const path = xasprintf("%s%d", to->path, comm_rank());
    unlink(path);
    const int part = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (part < 0)
        fail_writing(to->name);
    unlink(path);
    free(path);
    return part;
}

/* From its end, cutting it short on the way, so that the disk never holds the lines twice. */
static bool move_part(const destination *to, int part, off_t size, off_t offset)
{
    writeback written = {.descriptor = to->descriptor};
    while (size > 0) {
        const off_t begin = (size - 1) / (off_t)MOVE_SIZE * (off_t)MOVE_SIZE;
        for (off_t from = begin, place = offset + begin; from < size;) {
            errno = EIO;
            if (copy_file_range(part, &from, to->descriptor, &place, (size_t)(size - from), 0) <=
                    0 &&
                errno != EINTR)
                return fail_writing(to->name);
        }
        if (ftruncate(part, begin) != 0)
            return fail_writing(to->name);
        start_writeback(&written, (size_t)(size - begin));
        size = begin;
    }
    return true;
}

static void write_at_once(const destination *to, line_source *source)
{
    const bool first = comm_rank() == 0;
    const int descriptor = first ? to->descriptor : open_part(to);
    write_lines(source, descriptor, to->name, first);
    const off_t size = failed() ? 0 : lseek(descriptor, 0, SEEK_CUR);
    const off_t offset = (off_t)comm_sum_before((uint64_t)size);
    if (comm_agree() && !first)
        move_part(to, descriptor, size, offset);
    if (!first && descriptor >= 0)
        close(descriptor);
}

void export_write(destination *to, const output_table *table, export_format format)
{
    int64_t *const dates = find_dates(table);
    const row_style style = {format, table->schema, dates, must_quote_text(table, format)};
    line_source source = {.table = table, .printer = printer_create(style)};
    if (!failed() && comm_rank() == 0) {
        printer_header(source.printer, &source.lines);
        write_fully(to->descriptor, source.lines.data, source.lines.size, to->name);
    }
    table->rewind(table->source, nullptr);
    const uint64_t other_cells = comm_sum(comm_rank() > 0 ? table->rows * table->schema.count : 0);
    if (other_cells > FEW_CELLS && destination_share(to))
        write_at_once(to, &source);
    else
        write_in_turn(to, &source);
    printer_destroy(source.printer);
    buffer_free(&source.lines);
    free(dates);
}
