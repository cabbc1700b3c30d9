/* The stages as a graph, from the input files on the left to the output on the right, and a table.
 * The rounds of a loop are folded into one node. */
#include "cli/report/sections.h"

enum {
    MOST_NODES = 64, /* so that a set of them is a uint64_t; later stages share the last */
    FILES_NODE = 0,
    LEAST_ROUNDS = 3,           /* stages of one name, before they count as a loop */
    LEAST_NUMBERED_ROUNDS = 10, /* the same, where the names differ in a number */
    NODE_WIDTH = 196,
    STORE_WIDTH = 128, /* of the input's and the output's nodes */
    NODE_HEIGHT = 66,
    LAYER_PITCH = NODE_WIDTH + 36,
    TRACK_PITCH = NODE_HEIGHT + 18,
    LABEL_COLUMNS = 20
};

typedef struct {
    const char *name;
    const char *reduce;
    uint64_t sources;
    size_t rounds;
    double first_stage, last_stage;
    double rows_in, rows_out, bytes_in, seconds;
    size_t layer;
    size_t reach; /* the last layer that its edges pass through */
    size_t track;
} node;

typedef struct {
    node nodes[MOST_NODES];
    size_t count; /* the last is the output, once the graph is laid out */
    size_t tracks;
} graph;

static uint64_t bit(size_t index)
{
    return UINT64_C(1) << index;
}

static bool same_but_for_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* The nodes of the earlier stages that a `reads` names. */
static uint64_t parse_sources(const sheet *stages, const size_t *node_of, size_t row,
                              const char *reads)
{
    uint64_t sources = strstr(reads, "files") != nullptr ? bit(FILES_NODE) : 0;
    while (*(reads += strcspn(reads, "0123456789")) != '\0') {
        char *end = nullptr;
        const double number = (double)strtoull(reads, &end, 10);
        reads = end;
        size_t earlier = row;
        while (earlier > 0 && sheet_number(stages, "stage", earlier - 1) != number)
            earlier--;
        if (earlier > 0)
            sources |= bit(node_of[earlier - 1]);
    }
    return sources;
}

static bool is_in_loop(const char *const *names, size_t count, size_t row)
{
    size_t same = 0;
    size_t alike = 0;
    for (size_t i = 0; i < count; i++) {
        same += strcmp(names[i], names[row]) == 0;
        alike += same_but_for_digits(names[i], names[row]);
        if (same == LEAST_ROUNDS || alike == LEAST_NUMBERED_ROUNDS)
            return true;
    }
    return false;
}

static size_t find_node(graph *all, const char *name, uint64_t sources, bool in_loop)
{
    /* A round reads what the first one read, or what the loop itself made. */
    for (size_t i = 1; i < all->count && in_loop && sources != bit(FILES_NODE); i++)
        if (same_but_for_digits(all->nodes[i].name, name) &&
            (sources & (bit(i) - 1) & ~all->nodes[i].sources) == 0)
            return i;
    if (all->count == MOST_NODES - 1) {
        all->nodes[all->count - 1].name = "later stages";
        return all->count - 1;
    }
    all->nodes[all->count].name = name;
    return all->count++;
}

static void fold_stages(graph *all, saved_run *run)
{
    const sheet *const stages = &run->stages;
    const size_t count = stages->held.rows;
    size_t *const node_of = arena_alloc(&run->pool, count * sizeof *node_of);
    const char **const names = arena_alloc(&run->pool, count * sizeof *names);
    for (size_t row = 0; row < count; row++)
        names[row] = sheet_text(stages, "name", row, &run->pool);

    all->count = 1;
    for (size_t row = 0; row < count; row++) {
        const uint64_t sources =
            parse_sources(stages, node_of, row, sheet_text(stages, "reads", row, &run->pool));
        node_of[row] = find_node(all, names[row], sources, is_in_loop(names, count, row));
        node *const to = &all->nodes[node_of[row]];
        to->sources |= sources & (bit(node_of[row]) - 1);
        to->reduce = sheet_text(stages, "reduce", row, &run->pool);
        to->last_stage = sheet_number(stages, "stage", row);
        if (to->rounds++ == 0)
            to->first_stage = to->last_stage;
        to->rows_in += sheet_number(stages, "rows_in", row);
        to->rows_out += sheet_number(stages, "rows_out", row);
        to->bytes_in += sheet_number(stages, "bytes_in", row);
        to->seconds += sheet_number(stages, "seconds", row);
    }
}

/* What no stage reads leads to the output. */
static void add_output_node(graph *all)
{
    uint64_t unread = bit(all->count) - 1 - bit(FILES_NODE);
    for (size_t i = 0; i < all->count; i++)
        unread &= ~all->nodes[i].sources;
    all->nodes[all->count++].sources = unread;
}

/* A node keeps its track as far as its edges go, so that none passes behind another node. */
static void lay_out(graph *all)
{
    for (node *to = all->nodes + 1; to < all->nodes + all->count; to++) {
        to->layer = 1;
        for (size_t from = 0; from < all->count; from++)
            if (to->sources & bit(from))
                to->layer = MAX(to->layer, all->nodes[from].layer + 1);
        to->reach = to->layer;
        for (size_t from = 0; from < all->count; from++)
            if (to->sources & bit(from))
                all->nodes[from].reach = MAX(all->nodes[from].reach, to->layer - 1);
    }
    uint64_t taken[MOST_NODES] = {}; /* for each track, its layers */
    for (node *next = all->nodes; next < all->nodes + all->count; next++) {
        const uint64_t layers = (bit(next->reach) << 1) - bit(next->layer);
        while (taken[next->track] & layers)
            next->track++;
        taken[next->track] |= layers;
        all->tracks = MAX(all->tracks, next->track + 1);
    }
}

static size_t left_of(size_t layer)
{
    return layer > 0 ? layer * LAYER_PITCH - (NODE_WIDTH - STORE_WIDTH) : 0;
}

static void put_edge(buffer *page, const node *from, const node *to, bool dashed)
{
    const size_t end = left_of(to->layer);
    const size_t bend = end - (LAYER_PITCH - NODE_WIDTH);
    const size_t middle = (bend + end) / 2 - 3;
    const size_t y = from->track * TRACK_PITCH + NODE_HEIGHT / 2;
    const size_t to_y = to->track * TRACK_PITCH + NODE_HEIGHT / 2;
    buffer_printf(
        page,
        "<path class=\"edge%s\" d=\"M%zu %zuH%zuC%zu %zu %zu %zu %zu %zuh6m-5-4 5 4-5 4\"/>\n",
        dashed ? " dashed" : "", left_of(from->layer), y, bend, middle, y, middle, to_y, end - 7,
        to_y);
}

/* A name with no room for it loses the folders of any path first. */
static void put_label(buffer *page, const char *name)
{
    const char *const slash = strrchr(name, '/');
    const char *word = slash;
    while (word != nullptr && word > name && word[-1] != ' ')
        word--;
    char *const label = slash != nullptr && slash[1] != '\0' && strlen(name) > LABEL_COLUMNS
                            ? xasprintf("%.*s%s", (int)(word - name), name, slash + 1)
                            : xstrdup(name);
    const rf_value value = rf_string_(label);
    html_value(page, &value, false, LABEL_COLUMNS);
    free(label);
}

/* `details` are two lines, with nothing to escape. */
static void put_node(buffer *page, const node *at, bool store, const char *const details[2])
{
    buffer_printf(page, "<g transform=\"translate(%zu %zu)\"><title>", left_of(at->layer),
                  at->track * TRACK_PITCH);
    html_text(page, at->name);
    buffer_printf(page,
                  "</title><rect class=\"%s\" width=\"%d\" height=\"%d\" rx=\"7\"/>"
                  "<text class=\"name\" x=\"12\" y=\"21\">",
                  store ? "store" : "stage", store ? STORE_WIDTH : NODE_WIDTH, NODE_HEIGHT);
    put_label(page, at->name);
    buffer_printf(page,
                  "</text><text x=\"12\" y=\"39\">%s</text><text x=\"12\" y=\"55\">%s</text></g>\n",
                  details[0], details[1]);
}

static const char *counted(arena *pool, double count, const char *noun)
{
    return arena_printf(pool, "%s %s%s", spell_count(count).text, noun, count == 1 ? "" : "s");
}

static void put_stage_node(buffer *page, const node *stage, arena *pool)
{
    const char *const how = strcmp(stage->reduce, "tree") == 0      ? " · tree"
                            : strcmp(stage->reduce, "shuffle") == 0 ? " · shuffle"
                                                                    : "";
    const char *const details[] = {
        arena_printf(pool, "%s%s", spell_seconds(stage->seconds).text, how),
        stage->rounds > 1 ? counted(pool, (double)stage->rounds, "round")
                          : arena_printf(pool, "%s out", counted(pool, stage->rows_out, "row"))};
    put_node(page, stage, false, details);
}

static void put_graph(buffer *page, graph *all, saved_run *run)
{
    node *const end = &all->nodes[all->count - 1];
    buffer_printf(page,
                  "<div class=\"wide\"><svg width=\"%zu\" height=\"%zu\" role=\"img\" "
                  "aria-label=\"Stage graph\"><g transform=\"translate(1 1)\">\n",
                  left_of(end->layer) + STORE_WIDTH + 2,
                  (all->tracks - 1) * TRACK_PITCH + NODE_HEIGHT + 2);
    for (const node *to = all->nodes; to <= end; to++)
        for (size_t from = 0; from < all->count; from++)
            if (to->sources & bit(from))
                put_edge(page, &all->nodes[from], to, to == end && &all->nodes[from] != end - 1);

    double rows = 0;
    for (size_t i = 0; i < run->result_count; i++)
        rows += (double)run->results[i].total_rows;
    all->nodes[FILES_NODE].name = "input";
    end->name = "output";
    put_node(page, &all->nodes[FILES_NODE], true,
             (const char *[]){counted(&run->pool, (double)run->inputs.total_rows, "file"),
                              spell_bytes(sheet_sum(&run->inputs, "bytes")).text});
    put_node(page, end, true,
             (const char *[]){counted(&run->pool, (double)run->result_count, "table"),
                              counted(&run->pool, rows, "row")});
    for (const node *stage = all->nodes + 1; stage < end; stage++)
        put_stage_node(page, stage, &run->pool);
    buffer_printf(page, "</g></svg></div>\n");
    if (__builtin_popcountll(end->sources) > 1)
        buffer_printf(page, "<p class=\"note\">Dashed: handed to the job itself, as a lookup table "
                            "or a further result.</p>\n");
}

static void put_stage_row(buffer *page, const node *stage, double run_seconds)
{
    buffer_printf(page, "<tr><td>%.0f", stage->first_stage);
    if (stage->rounds > 1)
        buffer_printf(page, "–%.0f", stage->last_stage);
    html_text_cell(page, stage->name);
    html_text_cell(page, stage->reduce);
    html_number_cell(page, spell_count((double)stage->rounds).text);
    html_number_cell(page, spell_bytes(stage->bytes_in).text);
    html_number_cell(page, spell_count(stage->rows_in).text);
    html_number_cell(page, spell_count(stage->rows_out).text);
    html_bar_cell(page, spell_seconds(stage->seconds).text, share_of(stage->seconds, run_seconds));
}

void put_stages(buffer *page, saved_run *run)
{
    if (run->stages.held.rows == 0)
        return;
    graph all = {};
    fold_stages(&all, run);
    add_output_node(&all);
    lay_out(&all);

    buffer_printf(page, "<section><h2>Stages</h2>\n");
    put_graph(page, &all, run);
    html_table_begin(page, "Stage|Name|Reduce|>Rounds|>Bytes in|>Rows in|>Rows out|>Time");
    for (size_t i = 1; i + 1 < all.count; i++)
        put_stage_row(page, &all.nodes[i], run->seconds);
    html_table_end(page);
    buffer_printf(page, "</section>\n");
}
