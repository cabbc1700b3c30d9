#include "input/csv/records.h"

#include "base/error.h"
#include "base/parse.h"
#include "input/sink.h"

enum {
    OVERSHOOT = 192,       /* scanned past a chunk's end, for its last record */
    GUESS_SIZE = 4 * 1024, /* the least that a guess sees */
    LONGEST_STRETCH = 256 * 1024
};

static void stand_at(csv_records *records, uint64_t offset)
{
    records->offset = offset;
    records->index.records = 0;
    records->next = (csv_row){};
    records->broken = (record_extent){.state = RECORD_CUT};
}

/* The first line start in [begin, end), else `end`. Leaves the window at or before it. */
static bool find_line_start(window *view, uint64_t begin, uint64_t end, uint64_t *start)
{
    *start = end;
    for (uint64_t from = begin - 1; from + 1 < end;) {
        if (!window_seek(view, from, end))
            return false;
        const size_t searched = (size_t)MIN(view->size, end - 1 - from);
        const size_t found = find_line_end((rf_text){view->data, searched}, 0);
        if (found < searched) {
            if (found + 1 == view->size && !window_slide(view, 0))
                return false;
            *start = MIN(end, from + after_line_end((rf_text){view->data, view->size}, found));
            break;
        }
        if (searched == 0)
            break;
        from += searched;
    }
    return true;
}

static bool guess_first(csv_records *records, const chunk *part, uint64_t *first)
{
    window *const view = &records->view;
    if (!find_line_start(view, part->begin, part->end, first))
        return false;
    if (*first == part->end)
        return true;
    const size_t line = (size_t)(*first - view->offset);
    while (view->size - line < GUESS_SIZE && !view->at_end)
        if (!window_slide(view, 0))
            return false;
    const size_t seen = MIN(view->size, line + LONGEST_STRETCH);
    *first = view->offset + guess_record_start((rf_text){view->data, seen}, line, &records->dialect,
                                               view->at_end && seen == view->size);
    return true;
}

bool records_start(csv_records *records, const chunk *part, uint64_t *first)
{
    const csv_dialect *const dialect = &records->dialect;
    const bool plain = stream_is_plain(records->view.bytes);
    records->end = plain ? part->end : UINT64_MAX;
    records->leave_tail = plain && part->leave_tail;
    records->lines = 0;
    *first = part->begin;
    if (part->begin == 0) {
        /* While a growing file has no whole header, nothing of it is done with. */
        const bool waits =
            records->leave_tail && (dialect->header_is_cut || dialect->names.count == 0);
        records->end = waits ? 0 : records->end;
        records->lines = waits ? 0 : dialect->lines_above;
        stand_at(records, waits ? 0 : dialect->data_start);
        return true;
    }
    if (part->begin <= dialect->data_start)
        *first = dialect->data_start;
    else if (!part->exact && !guess_first(records, part, first))
        return false;
    stand_at(records, *first);
    return true;
}

void records_take(csv_records *records, uint32_t fields)
{
    csv_row *const next = &records->next;
    next->start =
        (uint32_t)after_line_end(records->index.text, records->index.ends[next->number++]);
    next->rank += fields;
}

static void leave_taken(csv_records *records)
{
    const csv_index *const index = &records->index;
    size_t taken = MIN(records->next.start, index->text.size);
    if (records_broken(records)) {
        taken = after_line_end(index->text, records->broken.size);
        records->lines += 1 + count_line_ends((rf_text){index->text.data, records->broken.size});
    } else if (index->records > 0 && index->quoted_line_ends > 0) {
        /* Counting what is left is quicker than counting what was taken. */
        const rf_text left = {index->text.data + taken,
                              index->scanned - MIN(taken, index->scanned)};
        const bool ends_unmarked = index->ends[index->records - 1] == index->text.size;
        records->lines += index->records + index->quoted_line_ends - count_line_ends(left) -
                          (ends_unmarked && records->next.number < index->records);
    } else {
        records->lines += records->next.number;
    }
    stand_at(records, records->offset + taken);
}

/* Scans the window's first `size` bytes. False if they hold no record, sound or broken. */
static bool scan_stretch(csv_records *records, size_t size)
{
    const window *const view = &records->view;
    csv_index *const index = &records->index;
    const bool last = view->at_end && size == view->size;
    const bool final = last && !records->leave_tail;
    size += size < view->size && view->data[size - 1] == '\r';
    while (!last && size > 0 && view->data[size - 1] == '\r')
        size--; /* its LF may follow */
    index->text = (rf_text){view->data, size};
    index->delimiter = records->dialect.delimiter;
    records->scanner->scan(index, final);
    if (index->records > 0)
        return true;
    if (index->broken || final)
        records->broken = measure_record(index->text, index->delimiter, final);
    return records_broken(records);
}

/* A quote that is still open at the limit was never going to close. */
static bool give_up_on_record(csv_records *records)
{
    const record_extent record =
        measure_record(records->index.text, records->index.delimiter, true);
    if (record.state != RECORD_UNCLOSED || record.size == records->index.text.size)
        return fail("a record is longer than the limit of %zu MiB", MAX_RECORD_SIZE / MIB);
    records->broken = record;
    return true;
}

bool records_advance(csv_records *records)
{
    window *const view = &records->view;
    leave_taken(records);
    if (records->offset >= records->end)
        return true;
    if (!window_seek(view, records->offset, records->end))
        return false;
    size_t wanted = (size_t)MIN(records->end - records->offset, LONGEST_STRETCH) + OVERSHOOT;
    while (view->size > 0 && !scan_stretch(records, MIN(wanted, view->size))) {
        if (wanted < view->size)
            wanted *= 2;
        else if (view->at_end)
            break;
        else if (view->size >= MAX_RECORD_SIZE)
            return give_up_on_record(records);
        else if (!window_slide(view, 0))
            return false;
    }
    return true;
}
