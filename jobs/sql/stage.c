/* Running the plan: each group of tables as one of the framework's stages. */
#include "pipeline.h"
#include "sources.h"

/* A table's emitted columns, while it is being declared. */
typedef struct {
    context *sql;
    expr_list values;
    LIST(rf_field) fields;
    name_list names;
} declaration;

static const char *add_field(declaration *out, expr *value, const char *name)
{
    context *const sql = out->sql;
    name = claim_name(sql, &out->names, name);
    APPEND(sql, out->values, value);
    APPEND(sql, out->fields, (rf_field){.name = name, .type = storage_of(value->type)});
    return rf_quote(sql->task, name);
}

/* The name of a field for `value`, from index `first` on. It is added if there is none. */
static const char *field_for(declaration *out, size_t first, expr *value)
{
    for (size_t i = first; i < out->values.count; i++)
        if (out->values.items[i] == value)
            return rf_quote(out->sql->task, out->fields.items[i].name);
    return add_field(out, value, describe(out->sql, value));
}

static const char *declare_fields(const declaration *out, size_t first, size_t end)
{
    return first == end
               ? nullptr
               : rf_declare(out->sql->task, (rf_schema){end - first, out->fields.items + first});
}

static const char *declare_aggregates(declaration *out, const table *target)
{
    context *const sql = out->sql;
    name_list items = {};
    for (size_t i = 0; i < target->aggregates.count; i++) {
        const aggregate *const wanted = &target->aggregates.items[i];
        name_list arguments = {};
        for (size_t a = 0; a < wanted->arguments.count; a++)
            APPEND(sql, arguments,
                   field_for(out, target->values.count, wanted->arguments.items[a]));
        if (wanted->fraction != nullptr)
            APPEND(sql, arguments, describe(sql, wanted->fraction));
        APPEND(sql, items,
               rf_format(sql->task, "%s(%s) as %s", wanted->function,
                         join_names(sql, arguments, ", "),
                         rf_quote(sql->task, claim_name(sql, &out->names, wanted->result->name))));
    }
    return items.count > 0 ? join_names(sql, items, ", ") : nullptr;
}

static bool arrives_in_order(const flow *rows)
{
    bool keys_unique = true;
    for (size_t i = 0; i < rows->steps.count; i++)
        if (rows->steps.items[i].right != nullptr)
            keys_unique &= rf_lookup_chain(rows->steps.items[i].lookup) == nullptr;
    return rows->arrives == ORDER_KEPT ||
           (rows->arrives == ORDER_KEPT_IF_KEYS_UNIQUE && keys_unique);
}

static const char *declare_order(declaration *out, const table *target)
{
    context *const sql = out->sql;
    name_list items = {};
    expr_list sorted = {};
    for (size_t i = 0; i < target->order.count; i++) {
        const sort_key key = target->order.items[i];
        if (key.value->kind != EXPR_CONSTANT && add_once(sql, &sorted, key.value) == items.count)
            APPEND(sql, items,
                   rf_format(sql->task, "%s%s%s", field_for(out, 0, key.value),
                             key.descending ? " desc" : "", key.nulls_first ? " nulls first" : ""));
    }
    for (size_t i = 0; i < target->rows.order.count; i++)
        APPEND(sql, items, field_for(out, 0, target->rows.order.items[i]));
    return items.count > 0 ? join_names(sql, items, ", ") : nullptr;
}

static rf_table declare_table(context *sql, const table *target, expr_list *emitted)
{
    declaration out = {.sql = sql};
    for (size_t i = 0; i < target->values.count; i++)
        add_field(&out, target->values.items[i], target->columns.items[i]->name);
    const size_t keys = target->kind == TABLE_GROUPS ? target->values.count : 0;
    rf_table declared = {.name = rf_format(sql->task, "t%zu", target->number),
                         .limit = target->limit};
    declared.reduce = declare_aggregates(&out, target);
    declared.order = declare_order(&out, target);
    declared.key = declare_fields(&out, 0, keys);
    declared.values = declare_fields(&out, keys, out.fields.count);
    *emitted = out.values;
    return declared;
}

/* The columns that a stage reads. Variables of different tables can share one. */
typedef struct {
    name_list items;
    size_t from_star; /* how many come first, from "*" */
} reading;

static size_t column_for(context *sql, reading *reads, expr *variable)
{
    for (size_t i = 0; i < reads->from_star && variable->read_as == nullptr; i++)
        if (strcmp(variable->source->columns.fields[i].name, variable->name) == 0)
            return i;
    const char *const item = read_item(sql, variable);
    for (size_t i = 0; i < reads->items.count; i++)
        if (strcmp(reads->items.items[i], item) == 0)
            return reads->from_star + i;
    APPEND(sql, reads->items, item);
    return reads->from_star + reads->items.count - 1;
}

/* Reading "*" makes the framework watch for columns that only later rows have. */
static bool reads_every_column(context *sql, const table *target)
{
    const leaf *const files = target->rows.files;
    const expr_list used = variables_from(sql, target, 0);
    bool every = files != nullptr && files->every_column;
    for (size_t i = 0; every && i < files->columns.count; i++)
        every = index_of(used, files->columns.items[i]) != NOT_FOUND;
    return every;
}

static void connect_inputs(context *sql, pipeline *line, const table *target, reading *reads)
{
    const flow *const rows = &target->rows;
    const expr_list used = variables_from(sql, target, 0);
    for (size_t i = 0; i < used.count; i++) {
        expr *const variable = used.items[i];
        size_t column = NOT_FOUND;
        if (variable == rows->position)
            line->position = variable;
        else if (rows->files == nullptr)
            column = index_of(rows->data->columns, variable);
        else if (variable == rows->files->filename)
            line->filename = variable;
        else if (variable->leaf == rows->files)
            column = column_for(sql, reads, variable);
        const table *const right = rows->shuffled.right;
        if (right != nullptr && index_of(right->columns, variable) != NOT_FOUND)
            column = rf_data_schema(rows->data->data).count + index_of(right->columns, variable);
        if (column != NOT_FOUND)
            APPEND(sql, line->inputs, (input_column){variable, column});
    }
}

static void broadcast_sides(rf_task *task, flow *rows)
{
    for (size_t i = 0; i < rows->steps.count; i++) {
        step *const join = &rows->steps.items[i];
        if (join->right == nullptr)
            continue;
        join->gathered = rf_gather(task, join->right->data);
        join->lookup = rf_lookup_create(task, join->gathered, join->keys.count);
    }
    if (arrives_in_order(rows))
        rows->order = (expr_list){};
}

/* Each table has one reader. */
static void release_inputs(rf_task *task, const flow *rows)
{
    if (rows->data != nullptr)
        rf_release(task, rows->data->data);
    if (rows->shuffled.right != nullptr)
        rf_release(task, rows->shuffled.right->data);
    for (size_t i = 0; i < rows->steps.count; i++) {
        const step *const join = &rows->steps.items[i];
        if (join->right == nullptr)
            continue;
        rf_lookup_release(task, join->lookup);
        rf_release(task, join->right->data);
    }
}

static void set_source(context *sql, rf_stage *stage, const flow *rows, const reading *reads)
{
    if (rows->files != nullptr) {
        const source *const files = rows->files->source;
        stage->name =
            rf_format(sql->task, "read %s", files->path != nullptr ? files->path : "input");
        stage->input = files->input;
        stage->reads = rf_format(sql->task, "%s%s%s", reads->from_star > 0 ? "*" : "",
                                 reads->from_star > 0 && reads->items.count > 0 ? ", " : "",
                                 join_names(sql, reads->items, ", "));
        return;
    }
    stage->name = rf_format(sql->task, "read #%zu", rows->data->number);
    stage->data = rows->data->data;
    const step *const shuffled = &rows->shuffled;
    if (shuffled->right != nullptr) {
        rf_join *const join = NEW(sql, rf_join);
        *join = (rf_join){shuffled->right->data, shuffled->keys.count, shuffled->outer};
        stage->name =
            rf_format(sql->task, "join #%zu and #%zu", rows->data->number, shuffled->right->number);
        stage->join = join;
    }
}

static void run_pass(context *sql, table_list targets)
{
    reading reads = {};
    for (size_t i = 0; i < targets.count; i++)
        if (reads_every_column(sql, targets.items[i]))
            reads.from_star = targets.items[i]->rows.files->source->columns.count;

    stage_pipelines *const work = NEW(sql, stage_pipelines);
    work->sql = sql;
    rf_table *const tables = NEW_ARRAY(sql, rf_table, targets.count);
    for (size_t i = 0; i < targets.count; i++) {
        table *const target = targets.items[i];
        pipeline line = {.rows = &target->rows};
        broadcast_sides(sql->task, &target->rows);
        tables[i] = declare_table(sql, target, &line.emitted);
        connect_inputs(sql, &line, target, &reads);
        APPEND(sql, work->pipelines, line);
    }

    rf_stage stage = {.map = map_pipelines, .context = work, .tables = tables};
    set_source(sql, &stage, &targets.items[0]->rows, &reads);
    rf_data **const results = NEW_ARRAY(sql, rf_data *, targets.count);
    rf_run(sql->task, &stage, results);
    for (size_t i = 0; i < targets.count; i++) {
        targets.items[i]->data = results[i];
        release_inputs(sql->task, &targets.items[i]->rows);
    }
}

/* Some of a table's columns, without those that only served to sort it. */
static rf_data *select_columns(context *sql, const table *from, expr_list wanted, name_list names)
{
    size_t *const columns = NEW_ARRAY(sql, size_t, wanted.count);
    const rf_schema held = rf_data_schema(from->data);
    bool as_held = wanted.count == held.count;
    for (size_t i = 0; i < wanted.count; i++) {
        columns[i] = index_of(from->columns, wanted.items[i]);
        as_held = as_held && columns[i] == i && strcmp(names.items[i], held.fields[i].name) == 0;
    }
    if (as_held)
        return from->data;
    return rf_select(sql->task, from->data, columns, names.items, wanted.count);
}

static rf_data *concatenate(context *sql, const table *target)
{
    rf_data *whole = nullptr;
    for (size_t i = 0; i < target->parts.count; i++) {
        const table *const part = target->parts.items[i];
        name_list names = {};
        for (size_t c = 0; c < part->columns.count; c++)
            claim_name(sql, &names, part->columns.items[c]->name);
        rf_data *const rows = select_columns(sql, part, part->columns, names);
        whole = whole == nullptr ? rows : rf_concat(sql->task, whole, rows);
    }
    return whole;
}

static rf_data *one_row(rf_task *task)
{
    const int64_t zero = 0;
    const rf_column column = {.type = RF_INT, .values = &zero};
    return rf_keep(task, "zero int", &(rf_batch){1, 1, &column});
}

static void run_stage(plan *all, table_list stage, void *)
{
    table *const first = stage.items[0];
    if (first->kind == TABLE_ONE_ROW)
        first->data = one_row(all->sql->task);
    else if (first->kind == TABLE_CONCATENATION)
        first->data = concatenate(all->sql, first);
    else
        run_pass(all->sql, stage);
}

void run_plan(plan *all)
{
    schedule(all, run_stage, nullptr);
    for (size_t i = 0; i < all->tables.count; i++) {
        const table *const result = all->tables.items[i];
        if (result->name != nullptr)
            rf_publish(all->sql->task, result->name,
                       select_columns(all->sql, result, result->shown, result->names));
    }
}
