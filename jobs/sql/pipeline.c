#include "pipeline.h"

#include "evaluate.h"

typedef struct {
    const pipeline *line;
    size_t table;
} route;

/* Pairs of a frame's row and a row of the right side. */
typedef struct {
    uint32_t *left;
    uint32_t *right;
    size_t count;
} matches;

static void push(const route *to, size_t next_step, frame *rows);

static matches new_matches(context *sql)
{
    return (matches){SCRATCH(sql, uint32_t, FRAME_ROWS), SCRATCH(sql, uint32_t, FRAME_ROWS), 0};
}

static frame *bind_right(frame *rows, const step *join, const uint32_t *right)
{
    const expr_list columns = join->right->columns;
    for (size_t i = 0; i < columns.count; i++)
        bind_values(rows, columns.items[i], join->gathered->columns[i].values, right);
    return rows;
}

static frame *join_rows(const frame *rows, const step *join, matches pairs)
{
    return bind_right(pick_rows(rows, pairs.left, pairs.count), join, pairs.right);
}

/* With at most one match a row, the left side's columns stay as they are unless rows drop out. */
static frame *join_unique(frame *rows, const step *join, uint32_t *found)
{
    if (join->outer)
        return bind_right(rows, join, found);
    const size_t total = rows->rows;
    matches pairs = {SCRATCH(rows->sql, uint32_t, total), found, 0};
    for (size_t row = 0; row < total; row++) {
        const uint32_t match = found[row];
        pairs.left[pairs.count] = (uint32_t)row;
        pairs.right[pairs.count] = match;
        pairs.count += match != RF_NO_ROW;
    }
    return pairs.count == total ? bind_right(rows, join, found) : join_rows(rows, join, pairs);
}

/*
 * Of a left join: keeps the pairs that meet its condition. Each row's pairs end with one to
 * RF_NO_ROW, which is kept if no other was. `*matched` carries that from one call to the next.
 */
static void keep_outer_matches(const frame *rows, const step *join, matches *pairs, bool *matched)
{
    context *const sql = rows->sql;
    const evaluation_mark start = mark_evaluation(sql);
    const int64_t *truths = nullptr;
    if (join->condition != nullptr) {
        matches real = new_matches(sql);
        for (size_t i = 0; i < pairs->count; i++) {
            real.left[real.count] = pairs->left[i];
            real.right[real.count] = pairs->right[i];
            real.count += pairs->right[i] != RF_NO_ROW;
        }
        truths = evaluate(join_rows(rows, join, real), join->condition);
    }
    size_t kept = 0;
    for (size_t i = 0, tested = 0; i < pairs->count; i++) {
        const bool is_end = pairs->right[i] == RF_NO_ROW;
        const bool keep = is_end ? !*matched : truths == nullptr || truths[tested] == 1;
        tested += !is_end;
        *matched = !is_end && (*matched || keep);
        pairs->left[kept] = pairs->left[i];
        pairs->right[kept] = pairs->right[i];
        kept += keep;
    }
    pairs->count = kept;
    rewind_evaluation(sql, start);
}

/* Any number of matches, a frame of them at a time. `next` holds each row's next one. */
static void join_many(const route *to, size_t join_step, const frame *rows, uint32_t *next)
{
    const step *const join = &to->line->rows->steps.items[join_step];
    const uint32_t *const chain = rf_lookup_chain(join->lookup);
    matches pairs = new_matches(rows->sql);
    const evaluation_mark start = mark_evaluation(rows->sql);
    bool matched = false;
    for (uint32_t row = 0; row < rows->rows;) {
        for (pairs.count = 0; row < rows->rows && pairs.count < FRAME_ROWS;) {
            const uint32_t match = next[row];
            pairs.left[pairs.count] = row;
            pairs.right[pairs.count] = match;
            pairs.count += join->outer || match != RF_NO_ROW;
            if (match == RF_NO_ROW)
                row++;
            else
                next[row] = chain != nullptr ? chain[match] : RF_NO_ROW;
        }
        if (join->outer)
            keep_outer_matches(rows, join, &pairs, &matched);
        push(to, join_step + 1, join_rows(rows, join, pairs));
        rewind_evaluation(rows->sql, start);
    }
}

static void push(const route *to, size_t next_step, frame *rows)
{
    const flow *const path = to->line->rows;
    for (size_t i = next_step; i < path->steps.count && rows->rows > 0; i++) {
        const step *const taken = &path->steps.items[i];
        if (taken->right == nullptr) {
            rows = filter_rows(rows, taken->condition);
            continue;
        }
        const rf_batch keys = evaluate_batch(rows, taken->keys);
        uint32_t *const found = SCRATCH(rows->sql, uint32_t, rows->rows);
        rf_lookup_find(taken->lookup, &keys, found);
        if (rf_lookup_chain(taken->lookup) != nullptr || taken->condition != nullptr) {
            join_many(to, i, rows, found);
            return;
        }
        rows = join_unique(rows, taken, found);
    }
    if (rows->rows > 0) {
        const rf_batch out = evaluate_batch(rows, to->line->emitted);
        rf_emit_batch(rows->sql->task, to->table, &out);
    }
}

static void bind_position(const frame *rows, expr *position)
{
    rf_task *const task = rows->sql->task;
    const int64_t first = rf_file(task) != nullptr ? rf_position(task, rows->first_row)
                                                   : (int64_t)rf_offset(task, rows->first_row);
    int64_t *const positions = SCRATCH(rows->sql, int64_t, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        positions[row] = first + (int64_t)row;
    bind_values(rows, position, positions, nullptr);
}

static void bind_filename(const frame *rows, expr *filename)
{
    const char *const path = rf_file(rows->sql->task);
    const size_t size = strlen(path);
    const rf_text padded = {memcpy(scratch(rows->sql, size), path, size), size};
    rf_text *const names = SCRATCH(rows->sql, rf_text, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        names[row] = padded;
    bind_values(rows, filename, names, nullptr);
}

static void bind_inputs(const frame *rows, const pipeline *line, const rf_batch *in)
{
    for (size_t i = 0; i < line->inputs.count; i++)
        bind_column(rows, line->inputs.items[i].variable, in, line->inputs.items[i].column);
    if (line->position != nullptr)
        bind_position(rows, line->position);
    if (line->filename != nullptr)
        bind_filename(rows, line->filename);
}

void map_pipelines(rf_task *task, const rf_batch *in)
{
    const stage_pipelines *const stage = rf_context(task);
    const evaluation_mark start = mark_evaluation(stage->sql);
    for (size_t first = 0; first < in->rows; first += FRAME_ROWS)
        for (size_t i = 0; i < stage->pipelines.count; i++) {
            const size_t left = in->rows - first;
            frame *const rows =
                open_frame(stage->sql, first, left < FRAME_ROWS ? left : FRAME_ROWS);
            bind_inputs(rows, &stage->pipelines.items[i], in);
            push(&(route){&stage->pipelines.items[i], i}, 0, rows);
            rewind_evaluation(stage->sql, start);
        }
}
