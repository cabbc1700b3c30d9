/*
 * Any bytes as a script. It is parsed, bound to a made-up table, folded and explained, or else
 * refused with a message. Stand-ins take the place of the framework, and no stage is run.
 */
// All of the job but sql.c, stage.c and pipeline.c:
// fuzz-sources: jobs/sql/[a-o]*.c jobs/sql/parse*.c jobs/sql/plan*.c jobs/sql/sc*.c
// fuzz-sources: jobs/sql/sources.c jobs/sql/texts.c
#include "../../jobs/sql/plan.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/parse.h"
#include "base/print.h"

#include <setjmp.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static jmp_buf refusal;

/* Each on its own, so that the sanitizer sees its bounds. */
static void **allocations;
static size_t allocation_count;

static const rf_field FIELDS[] = {
    {"k", RF_INT, 0}, {"x", RF_REAL, 0}, {"s", RF_TEXT, 0}, {"t", RF_TIME, 0}};

#pragma GCC diagnostic ignored "-Wunused-parameter"

void *rf_alloc(rf_task *task, size_t size)
{
    void *const memory = xcalloc(1, size);
    return *ARRAY_PUSH(allocations, allocation_count) = memory;
}

static char *format_list(const char *format, va_list arguments)
{
    char *text = nullptr;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return *ARRAY_PUSH(allocations, allocation_count) = text;
}

char *rf_format(rf_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void rf_fail(rf_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_list(format, arguments);
    va_end(arguments);
    longjmp(refusal, 1);
}

bool rf_parse(rf_text text, rf_type type, rf_value *value)
{
    value->type = type;
    if (type == RF_REAL)
        return parse_real(text, &value->real);
    return (type == RF_INT ? parse_int : parse_iso_time)(text, &value->integer);
}

size_t rf_print(rf_value value, char text[RF_PRINT_SIZE])
{
    if (value.type == RF_REAL)
        return print_real(value.real, text);
    return (value.type == RF_INT ? print_int : print_time)(value.integer, text);
}

/* Any column but "*" exists, as an integer. */
rf_schema rf_columns(rf_task *task, rf_input *input, const char *reads)
{
    return (rf_schema){strcmp(reads, "*") == 0 ? COUNT_OF(FIELDS) : 1, FIELDS};
}

const rf_batch *rf_sample(rf_task *task, rf_input *input, const char *reads, uint64_t *rows)
{
    static const rf_batch NO_ROWS = {};
    *rows = 1000;
    return &NO_ROWS;
}

void rf_lookup_find(rf_lookup *lookup, const rf_batch *keys, uint32_t *rows)
{
    memset(rows, 0xFF, keys->rows * sizeof *rows);
}

/* clang-format off */
const char *rf_nearest(const char *name, const char *const *names, size_t count) { return nearest_name(name, names, count); }
const char *rf_quote(rf_task *task, const char *name) { return name; }
rf_input *rf_open(rf_task *task, const rf_source *source) { return nullptr; }
rf_lookup *rf_lookup_create(rf_task *task, const rf_batch *rows, size_t key_count) { return nullptr; }
rf_data *rf_keep(rf_task *task, const char *columns, const rf_batch *rows) { return nullptr; }
void rf_run(rf_task *task, const rf_stage *stage, rf_data **results) {}
void rf_publish(rf_task *task, const char *name, rf_data *data) {}
uint64_t rf_memory(rf_task *task) { return MIB; }
uint64_t rf_data_rows(rf_task *task, const rf_data *data) { abort(); }
uint64_t rf_data_bytes(rf_task *task, const rf_data *data) { abort(); }
const int64_t *rf_ints(const rf_batch *batch, size_t column) { abort(); }
const double *rf_reals(const rf_batch *batch, size_t column) { abort(); }
const rf_text *rf_texts(const rf_batch *batch, size_t column) { abort(); }
const char *rf_file(rf_task *task) { abort(); }
void rf_fail_row(rf_task *task, size_t row, const char *format, ...) { abort(); }
/* clang-format on */

static void explain(context *sql)
{
    const script parsed = parse_script(sql);
    block *const *const blocks = bind_script(sql, &parsed);
    plan all = {.sql = sql, .broadcast_rows = 500};
    for (size_t i = 0; i < parsed.statements.count; i++)
        plan_statement(&all, parsed.statements.items[i].name, blocks[i]);
    explain_plan(&all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    context *const sql = rf_alloc(nullptr, sizeof *sql);
    sql->script = memcpy(rf_alloc(nullptr, size + 1), data, size);
    sql->origin = "query";
    if (setjmp(refusal) == 0)
        explain(sql);
    for (size_t i = 0; i < allocation_count; i++)
        free(allocations[i]);
    free(allocations);
    allocations = nullptr;
    allocation_count = 0;
    return 0;
}
