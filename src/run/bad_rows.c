#include "run/bad_rows.h"

#include "comm/comm.h"

enum { FOUND_FILE, FOUND_CHUNK, FOUND_LINE, FOUND_CAUSE };

rf_schema bad_rows_schema(void)
{
    static const rf_field fields[] = {
        {"file", RF_TEXT, 0}, {"line", RF_INT, 0}, {"cause", RF_TEXT, 0}};
    return (rf_schema){COUNT_OF(fields), fields};
}

/* Bad rows come in input order, as the spans do, so the two are walked together. */
typedef struct {
    const file_list *files;
    const span *next, *end;
    uint64_t lines;
} line_counter;

static uint64_t lines_before(line_counter *walk, rf_text path, uint64_t chunk_begin)
{
    for (; walk->next < walk->end; walk->next++) {
        const char *const name = walk->files->files[walk->next->file].path;
        if (strlen(name) != path.size || memcmp(name, path.data, path.size) != 0)
            continue;
        if (walk->next->first == 0)
            walk->lines = 0;
        if (walk->next->first >= chunk_begin)
            break;
        walk->lines += walk->next->lines;
    }
    return walk->lines;
}

void bad_rows_number(const rf_input *source, const ledger *all, rf_data *found, rf_data *numbered)
{
    buffer spans = {};
    if (found->total_rows > 0) {
        ledger_pack(all, &spans);
        comm_broadcast(&spans, 0);
    }
    buffer_reserve(&spans, 0);
    const span *const first = (const span *)spans.data;
    line_counter walk = {&source->files, first, first + spans.size / sizeof(span), 0};
    batch_builder rows;
    builder_init(&rows, numbered->schema);
    share_cursor cursor;
    share_open(&cursor, &found->rows, found->schema, nullptr);
    for (const rf_batch *batch = nullptr; (batch = share_next(&cursor)) != nullptr;) {
        for (size_t row = 0; row < batch->rows; row++) {
            const rf_text path = rf_texts(batch, FOUND_FILE)[row];
            const uint64_t before =
                lines_before(&walk, path, (uint64_t)rf_ints(batch, FOUND_CHUNK)[row]);
            const int64_t line = rf_ints(batch, FOUND_LINE)[row];
            builder_add_row(
                &rows,
                (const rf_value[]){rf_text_(path),
                                   rf_int_(rf_missing(line) ? line : (int64_t)before + line + 1),
                                   rf_text_(rf_texts(batch, FOUND_CAUSE)[row])});
        }
        share_add_builder(&numbered->rows, &rows);
    }
    share_close(&cursor);
    builder_free(&rows);
    buffer_free(&spans);
    data_count_rows(numbered);
}
