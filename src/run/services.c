/* What rankfold.h offers any callback, beyond emitting. */
#include "base/bridge/utf8.h"
#include "base/declaration.h"
#include "base/digest.h"
#include "base/names.h"
#include "base/parse.h"
#include "base/print.h"
#include "base/words.h"
#include "comm/board.h"
#include "reduce/lookup.h"
#include "run/mapper.h"

/* An rf_position is a file's number over a place in it. */
enum { PLACE_BITS = 43, FILE_BITS = 63 - PLACE_BITS };

static const void *values_of(const rf_batch *batch, size_t column, rf_type type, rf_type or_type,
                             const char *function)
{
    if (column >= batch->column_count)
        rf_fail(task_current(), "%s asked for column %zu, but the batch has %zu, counted from 0",
                function, column, batch->column_count);
    const rf_type actual = batch->columns[column].type;
    if (actual != type && actual != or_type)
        rf_fail(task_current(), "%s asked for column %zu, which is %s; declare it as %s", function,
                column, type_name(actual), type_name(type));
    return batch->columns[column].values;
}

const int64_t *rf_ints(const rf_batch *batch, size_t column)
{
    return values_of(batch, column, RF_INT, RF_TIME, "rf_ints");
}

const double *rf_reals(const rf_batch *batch, size_t column)
{
    return values_of(batch, column, RF_REAL, RF_VECTOR, "rf_reals");
}

const rf_text *rf_texts(const rf_batch *batch, size_t column)
{
    return values_of(batch, column, RF_TEXT, RF_TEXT, "rf_texts");
}

const rf_sparse *rf_sparses(const rf_batch *batch, size_t column)
{
    return values_of(batch, column, RF_SPARSE, RF_SPARSE, "rf_sparses");
}

const char *rf_option_text(rf_task *task, const char *name)
{
    const rf_option *const options = task->job->options;
    for (size_t i = 0; options != nullptr && options[i].name != nullptr; i++)
        if (strcmp(options[i].name, name) == 0)
            return task->config->job_options[i];
    rf_fail(task, "the job asks for the option '%s', which is not in its .options", name);
}

static rf_value number_option(rf_task *task, const char *name, rf_type type)
{
    const char *const text = rf_option_text(task, name);
    rf_value value = missing_value(type);
    if (text != nullptr && !rf_parse(rf_string_(text).text, type, &value))
        rf_fail_usage(task, "--%s is '%s', which is not %s", name, text,
                      type == RF_INT ? "a whole number" : "a number");
    return value;
}

int64_t rf_option_int(rf_task *task, const char *name)
{
    return number_option(task, name, RF_INT).integer;
}

double rf_option_real(rf_task *task, const char *name)
{
    return number_option(task, name, RF_REAL).real;
}

bool rf_option_flag(rf_task *task, const char *name)
{
    return rf_option_text(task, name) != nullptr;
}

void *rf_context(rf_task *task)
{
    return task->stage_context != nullptr ? task->stage_context : task->context;
}

void rf_count(rf_task *task, const char *name, int64_t amount)
{
    counters_add(task->counting, name, amount);
}

void rf_fail(rf_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(STATUS_FAILED, format, arguments);
    va_end(arguments);
    task_escape(task);
}

void rf_fail_usage(rf_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(STATUS_USAGE, format, arguments);
    va_end(arguments);
    task_escape(task);
}

static mapper *mapping_row(rf_task *task, size_t row, const char *function)
{
    if (task->callback != IN_MAP || row >= task->mapping->batch->rows)
        rf_fail(task, "%s is for a row of the batch that map was given", function);
    return task->mapping;
}

void rf_fail_row(rf_task *task, size_t row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(STATUS_FAILED, format, arguments);
    va_end(arguments);
    mapper *const work = mapping_row(task, row, "rf_fail_row");
    if (work->rows != nullptr)
        work->failed_line = reader_row_line(work->rows, work->rows_passed + row);
    task_escape(task);
}

const char *rf_file(rf_task *task)
{
    return task->mapping != nullptr ? task->mapping->file : nullptr;
}

uint64_t rf_offset(rf_task *task, size_t row)
{
    const mapper *const work = mapping_row(task, row, "rf_offset");
    return work->rows != nullptr ? reader_row_offset(work->rows, work->rows_passed + row)
                                 : work->first_row + row;
}

int64_t rf_position(rf_task *task, size_t row)
{
    mapper *const work = mapping_row(task, row, "rf_position");
    const uint64_t file = work->out->next.file;
    const uint64_t place = rf_offset(task, 0) + row; /* no row is shorter than a byte */
    if (work->rows != nullptr && (file >> FILE_BITS != 0 || place >> PLACE_BITS != 0))
        rf_fail(task, "rows can be numbered in at most 1,048,576 files of at most 8 TiB each");
    work->saved.uses_positions = true;
    return (int64_t)(file << PLACE_BITS | place);
}

void rf_provisional(rf_task *task)
{
    mapper *const work = task->mapping;
    if (work != nullptr && work->out == &work->provisional)
        return;
    if (work == nullptr || mapper_has_emitted(work))
        rf_fail(task, "rf_provisional is for a map task that has not emitted yet");
    work->provisional.next = work->lasting.next;
    work->out = &work->provisional;
}

bool rf_stopping(rf_task *task)
{
    return task->mapping != nullptr && mapper_poll() != NO_STOP;
}

void rf_abandon(rf_task *task)
{
    if (!rf_stopping(task))
        rf_fail(task, "rf_abandon is for a map task, once rf_stopping is true");
    mapper_drop_task(task->mapping);
    task_escape(task);
}

void *rf_alloc(rf_task *task, size_t size)
{
    return arena_zeroed(&task->pool, size);
}

char *rf_format(rf_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = arena_vprintf(&task->pool, format, arguments);
    va_end(arguments);
    return text;
}

int rf_scratch(rf_task *task)
{
    const int file = scratch_new_file();
    if (file < 0)
        task_escape(task);
    return file;
}

const rf_batch *rf_next_words(rf_task *task, rf_text *rest, bool letters_only)
{
    if (task->words == nullptr)
        task->words = words_create();
    return words_next(task->words, rest, letters_only);
}

bool rf_parse(rf_text text, rf_type type, rf_value *value)
{
    *value = (rf_value){.type = type, .text = text};
    switch (type) {
    case RF_INT:
        return parse_int(text, &value->integer);
    case RF_REAL:
        return parse_real(text, &value->real);
    case RF_TIME:
        return parse_iso_time(text, &value->integer);
    default:
        return type == RF_TEXT && utf8_is_valid(text.data, text.size);
    }
}

size_t rf_print(rf_value value, char text[RF_PRINT_SIZE])
{
    if (value.type == RF_REAL)
        return print_real(value.real, text);
    return value.type == RF_TIME ? print_time(value.integer, text) : print_int(value.integer, text);
}

void rf_note(rf_task *task, bool is_failure, const char *format, ...)
{
    task_require_driver(task, "rf_note");
    buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    buffer_put_u64(&task->driver.notes, is_failure);
    buffer_put_string(&task->driver.notes, buffer_string(&text));
    buffer_free(&text);
}

uint64_t rf_memory(rf_task *task)
{
    /* Capped, so that a checkpoint outlives a change of the rank count and with it of
     * the budget. */
    const uint64_t memory = MIN(task->least_memory, GIB);
    digest_number(&task->driver.seen, memory);
    return memory;
}

void rf_require_memory(rf_task *task, uint64_t bytes, const char *what)
{
    if (bytes > task->least_memory)
        rf_fail(task,
                "%s needs --memory %zuM on each rank, which has %zuM; give it more, or start fewer "
                "ranks",
                what, (size_t)(bytes / MIB + 1), (size_t)(task->least_memory / MIB));
}

const char *rf_quote(rf_task *task, const char *name)
{
    return quote_name(&task->pool, name);
}

const char *rf_declare(rf_task *task, rf_schema schema)
{
    return declare_columns(&task->pool, schema);
}

const char *rf_nearest(const char *name, const char *const *names, size_t count)
{
    return nearest_name(name, names, count);
}

rf_lookup *rf_lookup_create(rf_task *task, const rf_batch *rows, size_t key_count)
{
    if (rows->rows >= RF_NO_ROW / 4 || key_count > rows->column_count)
        rf_fail(task, "a lookup takes under 2^30 rows, which start with its key columns");
    return *ARRAY_PUSH(task->lookups, task->lookup_count) = lookup_create(rows, key_count);
}

void rf_lookup_release(rf_task *task, rf_lookup *lookup)
{
    for (size_t i = task->lookup_count; i-- > 0;) {
        if (task->lookups[i] == lookup) {
            lookup_destroy(lookup);
            task->lookups[i] = task->lookups[--task->lookup_count];
            return;
        }
    }
}

void rf_lookup_find(rf_lookup *lookup, const rf_batch *keys, uint32_t *rows)
{
    if (!lookup_find(lookup, keys, rows))
        task_escape(task_current());
}
