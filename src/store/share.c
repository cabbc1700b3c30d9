#include "store/share.h"

static const rf_text no_key = {"", 0};

static void count_in(share *to, rf_text packed)
{
    const packed_header header = packed_size(packed);
    to->rows += header.rows;
    to->bytes += header.bytes;
}

void share_add(share *to, const rf_batch *batch)
{
    if (batch->rows > 0)
        count_in(to, packed_add(&to->batches, no_key, batch));
}

void share_add_packed(share *to, rf_text packed)
{
    run_put(&to->batches, (record){no_key, packed});
    count_in(to, packed);
}

void share_add_builder(share *to, batch_builder *builder)
{
    share_add(to, builder_batch(builder));
    builder_clear(builder);
}

void share_add_columns(share *to, share *from, rf_schema schema, const size_t *columns,
                       size_t count)
{
    run_cursor cursor = {.records = &from->batches};
    for (record item; run_next(&cursor, &item);)
        count_in(to, packed_add_columns(&to->batches, item.value, schema, columns, count));
    run_cursor_free(&cursor);
    run_seal(&to->batches);
}

void share_truncate(share *rows, rf_schema schema, uint64_t most)
{
    if (rows->rows <= most)
        return;
    share kept = {};
    share_cursor cursor;
    share_open(&cursor, rows, schema, nullptr);
    for (const rf_batch *batch = nullptr;
         kept.rows < most && (batch = share_next(&cursor)) != nullptr;)
        share_add(&kept, &(rf_batch){MIN(batch->rows, most - kept.rows), batch->column_count,
                                     batch->columns});
    share_close(&cursor);
    run_seal(&kept.batches);
    share_free(rows);
    *rows = kept;
}

void share_free(share *rows)
{
    run_free(&rows->batches);
    *rows = (share){};
}

void share_to_bytes(share *rows, buffer *bytes)
{
    run_seal(&rows->batches);
    run_cursor cursor = {.records = &rows->batches};
    for (record item; run_next(&cursor, &item);)
        buffer_put_sized(bytes, item.value.data, item.value.size);
    run_cursor_free(&cursor);
}

void share_add_bytes(share *to, rf_text bytes)
{
    for (unpacker from = {.next = bytes.data, .left = bytes.size}; from.left > 0;)
        share_add_packed(to, take_sized(&from));
    run_seal(&to->batches);
}

void share_bytes_to_builder(const buffer *bytes, rf_schema schema, batch_builder *into)
{
    batch_unpacker batches;
    unpacker_init(&batches, schema);
    for (unpacker from = unpack(bytes); from.left > 0;)
        builder_add_batch(into, packed_read(&batches, take_sized(&from), nullptr));
    unpacker_free(&batches);
}

void share_open(share_cursor *cursor, share *rows, rf_schema schema, const bool *wanted)
{
    run_seal(&rows->batches);
    *cursor = (share_cursor){.records = {.records = &rows->batches}, .wanted = wanted};
    unpacker_init(&cursor->batches, schema);
}

const rf_batch *share_next(share_cursor *cursor)
{
    record item;
    return run_next(&cursor->records, &item)
               ? packed_read(&cursor->batches, item.value, cursor->wanted)
               : nullptr;
}

void share_close(share_cursor *cursor)
{
    run_cursor_free(&cursor->records);
    unpacker_free(&cursor->batches);
}
