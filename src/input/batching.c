/* A sink's columns, bad rows and batches. */
#include "input/batching.h"

#include "base/columns.h"
#include "base/error.h"

/* A batch of many or wide columns has fewer rows. */
enum { BATCH_BYTES = 2 << 20 };

/* ---- Columns ---- */

/* The key of a slot: a letter that tells whether case counts, and then the name. */
static rf_text slot_key(sink *to, rf_text name, bool exact)
{
    if (exact) {
        to->scratch.size = 0;
        buffer_put(&to->scratch, name.data, name.size);
    } else {
        name_fold(name, &to->scratch);
    }
    buffer_put(&to->scratch, exact ? "=" : "~", 1);
    return (rf_text){to->scratch.data, to->scratch.size};
}

static size_t add_slot(sink *to, const plan_column *column)
{
    const size_t slot = name_add(&to->slot_keys, slot_key(to, text_of(column->name), column->twin));
    if (slot == to->slot_count)
        *ARRAY_PUSH(to->slots, to->slot_count) =
            (sink_slot){.name = column->name, .shown = column->shown, .twin = column->twin};
    return slot;
}

static bool is_searched(sink *to, rf_text name)
{
    if (to->columns->searched == nullptr)
        return false;
    buffer other = {};
    const rf_text a = name_fold(name, &to->scratch);
    const rf_text b = name_fold(text_of(to->columns->searched), &other);
    const bool same = a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
    buffer_free(&other);
    return same;
}

static size_t find_slot(sink *to, rf_text name)
{
    const size_t exact = name_find(&to->slot_keys, slot_key(to, name, true));
    return exact != NO_NAME ? exact : name_find(&to->slot_keys, slot_key(to, name, false));
}

size_t sink_column(sink *to, rf_text name, column_place place)
{
    name.size = name.size > 0 ? strnlen(name.data, name.size) : 0; /* names end as C strings */
    size_t spelling = name_find(&to->spellings.names, name);
    size_t slot = spelling != NO_NAME ? to->slot_of[spelling] : find_slot(to, name);
    if (slot == NO_SLOT && (to->spellings.names.count > MAX_COLUMNS ||
                            !(to->columns->everything || is_searched(to, name))))
        return NO_SLOT;

    size_t count = to->spellings.names.count;
    const uint64_t file = place.offset == NO_PLACE ? NO_PLACE : to->file;
    spelling = findings_add(&to->spellings, name, &(finding){.file = file, .place = place});
    if (slot == NO_SLOT) {
        slot = add_slot(
            to, &(plan_column){.name = to->spellings.names.names[spelling].data, .twin = true});
        to->misfit = true;
    }
    if (spelling == count)
        *ARRAY_PUSH(to->slot_of, count) = slot;
    if (place.twin && !to->slots[slot].twin) {
        to->misfit = true; /* what was selected as one column is two */
        return NO_SLOT;
    }
    return slot;
}

bool sink_too_wide(const sink *to)
{
    return to->spellings.names.count > MAX_COLUMNS &&
           !fail("the input has more columns than the limit of %d", MAX_COLUMNS);
}

bool sink_wants_all(const sink *to)
{
    return to->columns->everything || to->columns->searched != nullptr;
}

bool sink_searches(const sink *to)
{
    return to->columns->searched != nullptr;
}

size_t sink_slot_count(const sink *to)
{
    return to->slot_count;
}

const char *sink_slot_name(const sink *to, size_t slot)
{
    return to->slots[slot].name;
}

rf_type sink_slot_type(const sink *to, size_t slot)
{
    const sink_output *const output = to->slots[slot].outputs;
    return output != nullptr && output->next == nullptr ? output->chosen->how.type : 0;
}

void sink_note(sink *to, sink_slot *slot, evidence news)
{
    if (!evidence_merge(&slot->shown, news))
        return;
    for (const sink_output *output = slot->outputs; output != nullptr; output = output->next) {
        const reading now = reading_for(slot->shown, &output->chosen->request, to->options);
        to->misfit |= !readings_agree(&now, &output->chosen->how);
    }
}

void sink_findings(const sink *to, buffer *findings)
{
    finding_set found = {};
    for (size_t i = 0; i < to->spellings.names.count; i++)
        findings_add(&found, to->spellings.names.names[i], &to->spellings.items[i]);
    /* Evidence goes under the slot's own spelling, at no place. */
    for (size_t i = 0; i < to->spellings.names.count; i++) {
        const sink_slot *const slot = &to->slots[to->slot_of[i]];
        finding news = {.file = NO_PLACE, .place.offset = NO_PLACE};
        *(slot->twin ? &news.shown : &news.shared) = slot->shown;
        findings_add(&found, text_of(slot->name), &news);
    }
    findings_pack(&found, findings);
    findings_free(&found);
}

/* ---- Batches ---- */

static size_t output_value_size(const sink_output *output)
{
    return value_size(output->chosen->how.type, output->chosen->how.width);
}

sink *sink_create(const selection *columns, const read_options *options)
{
    sink *const to = xcalloc(1, sizeof *to);
    to->columns = columns;
    to->options = options;
    to->level = cpu_chosen();
    to->skips_bad_rows = columns->tolerant || options->skip_bad_rows;
    to->outputs = xcalloc(columns->count, sizeof *to->outputs);
    to->batch_columns = xcalloc(columns->count, sizeof *to->batch_columns);
    size_t row_size = 1;
    for (size_t i = 0; i < columns->count; i++) {
        const size_t slot = add_slot(to, &columns->columns[i].column);
        to->outputs[i] =
            (sink_output){.chosen = &columns->columns[i], .next = to->slots[slot].outputs};
        to->slots[slot].outputs = &to->outputs[i];
        row_size += output_value_size(&to->outputs[i]);
    }
    to->capacity = MAX(1, MIN(BATCH_ROWS, BATCH_BYTES / row_size));
    for (size_t i = 0; i < columns->count; i++)
        to->outputs[i].values = xmalloc(to->capacity * output_value_size(&to->outputs[i]) +
                                        PLAIN_LANES * sizeof(double));
    return to;
}

void sink_destroy(sink *to)
{
    for (size_t i = 0; i < to->columns->count; i++)
        free(to->outputs[i].values);
    free(to->outputs);
    free(to->batch_columns);
    free(to->slots);
    free(to->slot_of);
    name_index_free(&to->slot_keys);
    findings_free(&to->spellings);
    buffer_free(&to->scratch);
    arena_free(&to->contents);
    free(to);
}

size_t sink_capacity(const sink *to)
{
    return to->capacity;
}

arena *sink_arena(sink *to)
{
    return &to->contents;
}

bool sink_bad_row(sink *to, size_t row, const char *cause, ...)
{
    if (to->causes[row] == nullptr) {
        va_list arguments;
        va_start(arguments, cause);
        to->causes[row] = arena_vprintf(&to->contents, cause, arguments);
        va_end(arguments);
        to->bad_count++;
    }
    return to->skips_bad_rows;
}

void sink_begin(sink *to)
{
    for (size_t row = 0; to->bad_count > 0; row++) {
        to->bad_count -= to->causes[row] != nullptr;
        to->causes[row] = nullptr;
    }
    for (size_t i = 0; i < to->columns->count; i++) {
        to->outputs[i].filled = 0;
        to->outputs[i].borrowed = nullptr;
    }
    arena_reset(&to->contents);
}

void sink_fill_to(sink_output *output, size_t row)
{
    const reading *const how = &output->chosen->how;
    const rf_value missing = missing_value(how->type == RF_VECTOR ? RF_REAL : how->type);
    const size_t size = value_size(missing.type, 0);
    const size_t per_row = how->type == RF_VECTOR ? how->width : 1;
    for (size_t i = output->filled * per_row; i < row * per_row; i++)
        memcpy((char *)output->values + i * size, &missing.sparse, size);
    output->filled = MAX(output->filled, row);
}

static void keep_rows(sink_output *output, const uint16_t *kept, size_t count)
{
    const size_t size = output_value_size(output);
    const char *const from = output->borrowed ? output->borrowed : output->values;
    for (size_t row = 0; row < count; row++)
        memmove((char *)output->values + row * size, from + kept[row] * size, size);
    output->borrowed = nullptr;
}

rf_batch sink_finish(sink *to, size_t rows, uint16_t *kept)
{
    size_t count = to->bad_count > 0 ? 0 : rows;
    for (size_t row = 0; to->bad_count > 0 && row < rows; row++)
        if (to->causes[row] == nullptr)
            kept[count++] = (uint16_t)row;
    for (size_t i = 0; i < to->columns->count; i++) {
        sink_output *const output = &to->outputs[i];
        if (output->borrowed != nullptr && output->filled < rows) {
            memcpy(output->values, output->borrowed, output->filled * output_value_size(output));
            output->borrowed = nullptr;
        }
        if (output->filled < rows)
            sink_fill_to(output, rows);
        if (to->bad_count > 0)
            keep_rows(output, kept, count);
        to->batch_columns[i] =
            (rf_column){output->chosen->how.type, output->chosen->how.width,
                        output->borrowed ? output->borrowed : output->values, true};
    }
    return (rf_batch){count, to->columns->count, to->batch_columns};
}
