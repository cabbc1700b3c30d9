/* EXPLAIN: the plan as a table, a row for each step, with the rows expected to leave it. */
#include "plan.h"
#include "sources.h"

typedef struct {
    plan *all;
    int64_t stage;
    LIST(int64_t) stages;
    LIST(rf_text) steps;
    LIST(int64_t) rows;
} explanation;

#define FORMAT(out, ...) rf_format((out)->all->sql->task, __VA_ARGS__)

static void add_line(explanation *out, double rows, const char *text)
{
    context *const sql = out->all->sql;
    APPEND(sql, out->stages, out->stage);
    APPEND(sql, out->steps, (rf_text){text, strlen(text)});
    APPEND(sql, out->rows, (int64_t)fmin(round(rows), 0x1p62));
}

static const char *describe_join(explanation *out, const step *join)
{
    context *const sql = out->all->sql;
    const char *const kind = join->outer ? "left join" : "join";
    const bool has_keys = join->keys.items[0]->kind != EXPR_CONSTANT;
    return FORMAT(out, "%s%s #%zu%s%s%s%s", has_keys ? "" : "cross ", kind, join->right->number,
                  has_keys ? " on " : "", has_keys ? describe_all(sql, join->keys, ", ") : "",
                  join->condition ? " where " : "",
                  join->condition ? describe(sql, join->condition) : "");
}

static const char *describe_source(explanation *out, table_list stage)
{
    context *const sql = out->all->sql;
    const flow *const first = &stage.items[0]->rows;
    if (first->shuffled.right != nullptr)
        return FORMAT(out, "shuffle #%zu, %s", first->data->number,
                      describe_join(out, &first->shuffled));
    if (first->files == nullptr)
        return FORMAT(out, "read #%zu", first->data->number);
    name_list columns = {};
    for (size_t t = 0; t < stage.count; t++) {
        const expr_list used = variables_from(sql, stage.items[t], 0);
        for (size_t i = 0; i < used.count; i++)
            if (used.items[i]->source != nullptr &&
                used.items[i]->leaf == stage.items[t]->rows.files &&
                !has_name(columns, used.items[i]->name))
                APPEND(sql, columns, used.items[i]->name);
    }
    const char *const path = first->files->source->path;
    return FORMAT(out, "read %s (%s)", path != nullptr ? path : "input",
                  join_names(sql, columns, ", "));
}

static const char *describe_groups(explanation *out, const table *target)
{
    context *const sql = out->all->sql;
    const size_t keys = target->values.count;
    const expr_list results = {target->columns.items + keys, target->aggregates.count};
    return FORMAT(out, "%s%s%s", results.count > 0 ? describe_all(sql, results, ", ") : "groups",
                  keys > 0 ? " by " : "", describe_all(sql, target->values, ", "));
}

static const char *describe_rows(explanation *out, const table *target)
{
    context *const sql = out->all->sql;
    name_list order = {};
    for (size_t i = 0; i < target->order.count; i++)
        APPEND(sql, order,
               FORMAT(out, "%s%s", describe(sql, target->order.items[i].value),
                      target->order.items[i].descending ? " desc" : ""));
    if (target->rows.order.count > 0 && target->rows.arrives == ORDER_LOST)
        APPEND(sql, order, "position");
    return FORMAT(out, "%s%s%s%s", describe_all(sql, target->values, ", "),
                  order.count > 0 ? " sorted by " : "", join_names(sql, order, ", "),
                  target->limit > 0 ? FORMAT(out, " limit %llu", (unsigned long long)target->limit)
                                    : "");
}

static const char *describe_table(explanation *out, const table *target)
{
    if (target->kind == TABLE_GROUPS)
        return describe_groups(out, target);
    if (target->kind == TABLE_ROWS)
        return describe_rows(out, target);
    name_list parts = {};
    for (size_t i = 0; i < target->parts.count; i++)
        APPEND(out->all->sql, parts, FORMAT(out, "#%zu", target->parts.items[i]->number));
    return parts.count > 0 ? join_names(out->all->sql, parts, " then ") : "one row";
}

static void explain_steps(explanation *out, const flow *rows)
{
    double count = source_rows(out->all, rows);
    for (size_t i = 0; i < rows->steps.count; i++) {
        const step *const taken = &rows->steps.items[i];
        count *= step_growth(out->all, taken);
        add_line(out, count,
                 taken->right != nullptr
                     ? FORMAT(out, "broadcast %s", describe_join(out, taken))
                     : FORMAT(out, "filter %s", describe(out->all->sql, taken->condition)));
    }
}

static void explain_stage(plan *all, table_list stage, void *state)
{
    explanation *const out = state;
    const flow *const first = &stage.items[0]->rows;
    const bool is_pass = first->files != nullptr || first->data != nullptr;
    out->stage += is_pass;
    if (is_pass)
        add_line(out, source_rows(all, first), describe_source(out, stage));
    for (size_t i = 0; i < stage.count; i++) {
        table *const target = stage.items[i];
        if (is_pass)
            explain_steps(out, &target->rows);
        add_line(out, table_rows(all, target),
                 FORMAT(out, "%s = %s",
                        target->name ? target->name : FORMAT(out, "#%zu", target->number),
                        describe_table(out, target)));
    }
}

void explain_plan(plan *all)
{
    explanation out = {.all = all};
    schedule(all, explain_stage, &out);
    const rf_column columns[] = {{.type = RF_INT, .values = out.stages.items},
                                 {.type = RF_INT, .values = out.rows.items},
                                 {.type = RF_TEXT, .values = out.steps.items}};
    const rf_batch lines = {out.steps.count, COUNT_OF(columns), columns};
    rf_task *const task = all->sql->task;
    rf_publish(task, "result", rf_keep(task, "stage int, rows int, step text", &lines));
}
