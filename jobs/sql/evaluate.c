#include "evaluate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_SIZE = 256 << 10, ALIGNMENT = 16, MESSAGE_SIZE = 512 };

typedef struct scratch_block {
    struct scratch_block *next;
    size_t size;
    char *bytes;
} scratch_block;

typedef struct binding {
    expr *owner;
    const frame *frame;
    const void *values;
    const uint32_t *indexes;
    struct binding *hidden;  /* the owner's binding in a wider frame */
    struct binding *earlier; /* of any expression */
} binding;

struct evaluator {
    evaluation_mark now;
    jmp_buf *on_failure;
};

static scratch_block *new_block(context *sql, size_t size, scratch_block *next)
{
    scratch_block *const block = NEW(sql, scratch_block);
    *block = (scratch_block){next, size, rf_alloc(sql->task, size + RF_PADDING)};
    return block;
}

evaluation_mark mark_evaluation(context *sql)
{
    if (sql->evaluator == nullptr) {
        sql->evaluator = NEW(sql, struct evaluator);
        sql->evaluator->now.block = new_block(sql, BLOCK_SIZE, nullptr);
    }
    return sql->evaluator->now;
}

void rewind_evaluation(context *sql, evaluation_mark mark)
{
    for (const binding *last = sql->evaluator->now.bindings; last != mark.bindings;
         last = last->earlier)
        last->owner->bound = last->hidden;
    sql->evaluator->now = mark;
}

void *scratch(context *sql, size_t size)
{
    evaluation_mark *const now = &sql->evaluator->now;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    while (size > now->block->size - now->used) {
        if (now->block->next == nullptr)
            now->block->next =
                new_block(sql, size > BLOCK_SIZE / 2 ? 2 * size : BLOCK_SIZE, nullptr);
        now->block = now->block->next;
        now->used = 0;
    }
    now->used += size;
    return now->block->bytes + now->used - size;
}

frame *open_frame(context *sql, size_t first_row, size_t rows)
{
    frame *const made = SCRATCH(sql, frame, 1);
    *made = (frame){.sql = sql, .rows = rows, .first_row = first_row};
    return made;
}

frame *pick_rows(const frame *parent, const uint32_t *picks, size_t count)
{
    frame *const made = open_frame(parent->sql, 0, count);
    made->parent = parent;
    made->picks = picks;
    return made;
}

frame *filter_rows(frame *rows, expr *condition)
{
    const int64_t *const truths = evaluate(rows, condition);
    const size_t total = rows->rows;
    uint32_t *const picks = SCRATCH(rows->sql, uint32_t, total);
    size_t count = 0;
    for (size_t row = 0; row < total; row++) {
        picks[count] = (uint32_t)row;
        count += (size_t)(truths[row] & 1); /* a missing truth is even */
    }
    return count == total ? rows : pick_rows(rows, picks, count);
}

void bind_values(const frame *rows, expr *variable, const void *values, const uint32_t *indexes)
{
    binding **const last = &rows->sql->evaluator->now.bindings;
    binding *const made = SCRATCH(rows->sql, binding, 1);
    *made = (binding){variable, rows, values, indexes, variable->bound, *last};
    variable->bound = *last = made;
}

void bind_column(const frame *rows, expr *variable, const rf_batch *batch, size_t column)
{
    const rf_type storage = storage_of(variable->type);
    const size_t first = rows->first_row;
    const void *const values = storage == RF_TEXT ? (const void *)(rf_texts(batch, column) + first)
                               : storage == RF_REAL
                                   ? (const void *)(rf_reals(batch, column) + first)
                                   : (const void *)(rf_ints(batch, column) + first);
    bind_values(rows, variable, values, nullptr);
}

static const uint32_t *compose(const frame *rows, const uint32_t *outer, const uint32_t *inner)
{
    const size_t count = rows->rows;
    uint32_t *const composed = SCRATCH(rows->sql, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        composed[row] = outer[inner[row]];
    return composed;
}

/* A frame's rows among those of an ancestor. */
static const uint32_t *trace(frame *rows, const frame *ancestor)
{
    if (rows->traced_to != ancestor) {
        rows->traced_to = ancestor;
        rows->traced = rows->picks;
        for (const frame *wider = rows->parent; wider != ancestor; wider = wider->parent)
            rows->traced = compose(rows, wider->picks, rows->traced);
    }
    return rows->traced;
}

static void gather(frame *rows, const binding *from, void *out)
{
    const uint32_t *indexes = from->indexes;
    if (from->frame != rows) {
        const uint32_t *const traced = trace(rows, from->frame);
        indexes = indexes == nullptr ? traced : compose(rows, indexes, traced);
    }
    const void *const values = from->values;
    const size_t count = rows->rows;
#define GATHER(Type)                                                                               \
    for (size_t row = 0; row < count; row++)                                                       \
    ((Type *)out)[row] =                                                                           \
        indexes[row] == RF_NO_ROW ? MISSING(Type) : ((const Type *)values)[indexes[row]]
    BY_STORAGE(from->owner, GATHER);
}

static void fill(const expr *constant, size_t count, void *out)
{
#define FILL(Type)                                                                                 \
    Type value;                                                                                    \
    memcpy(&value, &constant->constant.text, sizeof value);                                        \
    for (size_t row = 0; row < count; row++)                                                       \
    ((Type *)out)[row] = value
    BY_STORAGE(constant, FILL);
}

static size_t value_size(const expr *value)
{
    return value->type.kind == TYPE_TEXT ? sizeof(rf_text) : sizeof(int64_t);
}

const void *evaluate(frame *rows, expr *value)
{
    const binding *const known = value->bound;
    if (known != nullptr && known->indexes == nullptr &&
        (known->frame == rows ||
         (value->kind == EXPR_CONSTANT && known->frame->rows >= rows->rows)))
        return known->values;

    void *const out = scratch(rows->sql, rows->rows * value_size(value));
    if (value->kind == EXPR_CONSTANT) {
        fill(value, rows->rows, out);
    } else if (known != nullptr) {
        gather(rows, known, out);
    } else {
        call c = {.frame = rows, .expr = value, .rows = rows->rows, .out = out};
        for (size_t i = 0; !value->lazy && i < value->arguments.count; i++)
            c.in[i] = evaluate(rows, value->arguments.items[i]);
        value->run(&c);
    }
    bind_values(rows, value, out, nullptr);
    return out;
}

const void *evaluate_picked(frame *rows, expr *value, const uint32_t *picks, size_t count)
{
    if (count == rows->rows)
        return evaluate(rows, value);
    binding *const before = mark_evaluation(rows->sql).bindings;
    const void *const values = evaluate(pick_rows(rows, picks, count), value);
    evaluation_mark keeping_values = mark_evaluation(rows->sql);
    keeping_values.bindings = before;
    rewind_evaluation(rows->sql, keeping_values);
    return values;
}

rf_batch evaluate_batch(frame *rows, expr_list values)
{
    rf_column *const columns = SCRATCH(rows->sql, rf_column, values.count);
    for (size_t i = 0; i < values.count; i++)
        columns[i] = (rf_column){.type = storage_of(values.items[i]->type),
                                 .values = evaluate(rows, values.items[i]),
                                 .padded = true};
    return (rf_batch){rows->rows, values.count, columns};
}

bool try_evaluation(context *sql, void (*work)(context *sql, void *state), void *state)
{
    const evaluation_mark start = mark_evaluation(sql);
    jmp_buf on_failure;
    volatile bool finished = false;
    struct evaluator *const evaluating = sql->evaluator;
    evaluating->on_failure = &on_failure;
    if (setjmp(on_failure) == 0) {
        work(sql, state);
        finished = true;
    }
    evaluating->on_failure = nullptr;
    rewind_evaluation(sql, start);
    return finished;
}

typedef struct {
    expr *value;
    rf_value *result;
} folding;

static void fold(context *sql, void *state)
{
    const folding *const job = state;
    *job->result = (rf_value){.type = storage_of(job->value->type)};
    memcpy(&job->result->text, evaluate(open_frame(sql, 0, 1), job->value), value_size(job->value));
}

bool try_constant(context *sql, expr *value, rf_value *result)
{
    return try_evaluation(sql, fold, &(folding){value, result});
}

void fail_call(const call *c, size_t row, const char *format, ...)
{
    context *const sql = c->frame->sql;
    if (sql->evaluator->on_failure != nullptr)
        longjmp(*sql->evaluator->on_failure, 1);

    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const frame *rows = c->frame;
    for (; rows->parent != nullptr; rows = rows->parent)
        row = rows->picks[row];
    if (rf_file(sql->task) == nullptr)
        fail_at(sql, c->expr->at, "%s", message);
    rf_fail_row(sql->task, rows->first_row + row, "%s: %s", describe(sql, c->expr), message);
}
