#include "input/plan.h"

#include "base/error.h"
#include "base/names.h"

#include <xxhash.h>

enum { NAMES_LISTED = 12 };

/* ---- Columns ---- */

static int compare_spellings(const void *left, const void *right, void *context)
{
    const finding_set *const known = context;
    const size_t a = *(const size_t *)left;
    const size_t b = *(const size_t *)right;
    const int order = compare_places(&known->items[a], &known->items[b]);
    return order != 0 ? order : strcmp(known->names.names[a].data, known->names.names[b].data);
}

static void forget_columns(input *source)
{
    free(source->columns);
    free(source->column_of);
    free(source->column_of_folded);
    name_index_free(&source->folded_names);
    source->column_count = 0;
}

void plan_free(input *source)
{
    forget_columns(source);
    findings_free(&source->known);
}

void plan_update(input *source)
{
    const finding_set *const known = &source->known;
    const size_t count = known->names.count;
    forget_columns(source);
    source->columns = xcalloc(count, sizeof *source->columns);
    source->column_of = xcalloc(count, sizeof(size_t));
    source->column_of_folded = xcalloc(count, sizeof(size_t));

    size_t *const order = xcalloc(count, sizeof *order);
    size_t *const folded = xcalloc(count, sizeof *folded);
    bool *const has_twins = xcalloc(count, sizeof *has_twins);
    buffer scratch = {};
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        folded[i] = name_add(&source->folded_names, name_fold(known->names.names[i], &scratch));
        has_twins[folded[i]] |= known->items[i].place.twin;
        source->column_of_folded[i] = NO_NAME;
    }
    qsort_r(order, count, sizeof *order, compare_spellings, &source->known);

    for (size_t i = 0; i < count; i++) {
        const size_t spelling = order[i];
        const bool twin = has_twins[folded[spelling]];
        size_t *const first = &source->column_of_folded[folded[spelling]];
        size_t column = *first;
        if (column == NO_NAME || twin) {
            column = source->column_count++;
            source->columns[column] =
                (plan_column){.name = known->names.names[spelling].data, .twin = twin};
            *first = MIN(*first, column);
        }
        source->column_of[spelling] = column;
        evidence_merge(&source->columns[column].shown, known->items[spelling].shown);
        if (!twin)
            evidence_merge(&source->columns[column].shown, known->items[spelling].shared);
    }
    buffer_free(&scratch);
    free(has_twins);
    free(folded);
    free(order);
}

const plan_column *plan_find(const input *source, rf_text name)
{
    const size_t spelling = name_find(&source->known.names, name);
    if (spelling != NO_NAME)
        return &source->columns[source->column_of[spelling]];
    buffer scratch = {};
    const size_t folded = name_find(&source->folded_names, name_fold(name, &scratch));
    buffer_free(&scratch);
    return folded == NO_NAME ? nullptr : &source->columns[source->column_of_folded[folded]];
}

/* ---- Selections ---- */

bool fail_unknown_column(const input *source, const char *name)
{
    const char **const names = xcalloc(source->column_count, sizeof *names);
    buffer list = {};
    for (size_t i = 0; i < source->column_count; i++) {
        names[i] = source->columns[i].name;
        if (i <= NAMES_LISTED)
            buffer_printf(&list, "%s%.60s", i > 0 ? ", " : "", i < NAMES_LISTED ? names[i] : "...");
    }
    const char *const nearest = nearest_name(name, names, source->column_count);
    const bool numbered =
        name[0] == 'c' && name[1] != '\0' && name[1 + strspn(name + 1, "0123456789")] == '\0';
    if (numbered && !source->options->no_header)
        fail("the input has no column '%s'; it has %s. If it has no header line, pass --no-header",
             name, buffer_string(&list));
    else if (nearest != nullptr)
        fail("the input has no column '%s'; did you mean '%s'?", name, nearest);
    else
        fail("the input has no column '%s'; it has %s", name, buffer_string(&list));
    buffer_free(&list);
    free(names);
    return false;
}

/* --type replaces what would be inferred. What a job declares stands, since its code relies
 * on it. */
static void apply_override(const input *source, const plan_column *column, column_request *request)
{
    const rf_type declared = request->type;
    for (size_t i = 0; declared == 0 && i < source->options->type_count; i++) {
        const type_override *const override = &source->options->types[i];
        if (plan_find(source, text_of(override->column)) == column &&
            (!request->number || override->type == RF_INT || override->type == RF_REAL))
            request->type = override->type;
    }
}

static void select_column(selection *columns, const input *source, const plan_column *column,
                          column_request request)
{
    selected_column *const chosen = ARRAY_PUSH(columns->columns, columns->count);
    apply_override(source, column, &request);
    chosen->column = *column;
    chosen->column.name = request.name = arena_printf(&columns->names, "%s", column->name);
    chosen->request = request;
    chosen->how = reading_for(column->shown, &request, source->options);
}

static bool select_request(selection *columns, const input *source, column_request request)
{
    if (request.name == nullptr) {
        columns->everything = true;
        for (size_t i = 0; i < source->column_count; i++)
            select_column(columns, source, &source->columns[i], request);
        return true;
    }
    const plan_column *const column = plan_find(source, text_of(request.name));
    if (column == nullptr && source->column_count > 0)
        return fail_unknown_column(source, request.name);
    select_column(columns, source, column ? column : &(plan_column){.name = request.name}, request);
    return true;
}

static bool select_rows(selection *columns, const input *source, const column_request *requests,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!select_request(columns, source, requests[i]))
            return false;
    return true;
}

static void select_record(selection *columns, const input *source)
{
    static const char *const names[] = {[RF_RECORD_LINES] = "line",
                                        [RF_RECORD_LINE_BLOCK] = "block",
                                        [RF_RECORD_WORD_BLOCK] = "block",
                                        [RF_RECORD_BYTES] = "bytes",
                                        [RF_RECORD_FILE] = "path"};
    const rf_record record = source->record;
    const size_t count = record.kind == RF_RECORD_LINES ? record.size : 1;
    for (size_t i = 0; i < count; i++) {
        const char *const name =
            count > 1 ? arena_printf(&columns->names, "line%zu", i + 1) : names[record.kind];
        select_column(columns, source, &(plan_column){.name = name},
                      (column_request){.type = RF_TEXT});
    }
}

selection *input_select(input *source, const column_request *requests, size_t count)
{
    selection *const columns = xcalloc(1, sizeof *columns);
    if (source->record.kind != RF_RECORD_ROW) {
        select_record(columns, source);
    } else if (!select_rows(columns, source, requests, count)) {
        selection_destroy(columns);
        return nullptr;
    }
    columns->fields = xcalloc(columns->count, sizeof *columns->fields);
    for (size_t i = 0; i < columns->count; i++) {
        const selected_column *const chosen = &columns->columns[i];
        columns->fields[i] = (rf_field){chosen->column.name, chosen->how.type, chosen->how.width};
    }
    return columns;
}

void selection_destroy(selection *columns)
{
    if (columns == nullptr)
        return;
    free(columns->columns);
    free(columns->fields);
    arena_free(&columns->names);
    free(columns);
}

rf_schema selection_schema(const selection *columns)
{
    return (rf_schema){columns->count, columns->fields};
}

uint64_t selection_fingerprint(const selection *columns)
{
    uint64_t hash = columns->count;
    for (size_t i = 0; i < columns->count; i++) {
        const selected_column *const chosen = &columns->columns[i];
        const uint32_t traits[] = {chosen->how.type, chosen->how.width,
                                   (uint8_t)chosen->how.decimal, chosen->how.day_first,
                                   chosen->column.twin};
        hash = XXH3_64bits_withSeed(chosen->column.name, strlen(chosen->column.name), hash);
        hash = XXH3_64bits_withSeed(traits, sizeof traits, hash);
    }
    return hash;
}
