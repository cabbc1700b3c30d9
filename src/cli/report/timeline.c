/*
 * Each rank's time by phase. A lane is cut into slots, each drawn as the phase that fills most of
 * it, so that the page's size depends on neither the stage count nor the rank count.
 */
#include "cli/report/sections.h"

constexpr int SLOTS = 500;
constexpr int MOST_LANES = 128;
constexpr int PLOT_HEIGHT = 512;
constexpr int TALLEST_LANE = 30;
constexpr int LABEL_HEIGHT = 16;

typedef double slot[PHASE_COUNT]; /* how much of it each phase takes */

typedef struct {
    size_t count;
    size_t ranks_each;
    size_t height; /* in pixels */
    slot *slots;
} lane_set;

static void add_span(slot *lane, run_phase phase, double from, double to)
{
    for (size_t i = (size_t)from; i < SLOTS && (double)i < to; i++)
        lane[i][phase] += fmin(to, (double)i + 1) - fmax(from, (double)i);
}

static lane_set fill_lanes(const saved_run *run)
{
    const size_t ranks = MAX(run->ranks.held.rows, 1);
    lane_set set = {.ranks_each = (ranks + MOST_LANES - 1) / MOST_LANES};
    set.count = (ranks + set.ranks_each - 1) / set.ranks_each;
    set.height = MIN(PLOT_HEIGHT / set.count, TALLEST_LANE);
    set.slots = xcalloc(set.count * SLOTS, sizeof(slot));
    for (size_t row = 0; row < run->phases.held.rows; row++) {
        const double rank = sheet_number(&run->phases, "rank", row);
        const double start = sheet_number(&run->phases, "start", row) - run->began;
        const double end = start + sheet_number(&run->phases, "seconds", row);
        const run_phase phase = phase_of_row(run, row);
        if (rank >= 0 && rank < (double)ranks && phase < PHASE_COUNT)
            add_span(set.slots + (size_t)rank / set.ranks_each * SLOTS, phase,
                     SLOTS * share_of(start, run->seconds), SLOTS * share_of(end, run->seconds));
    }
    return set;
}

/*
 * What a slot's other phases took is carried on to the next slot that has them. Phases too brief to
 * fill any slot, as in a fast loop, then still get their share of the lane.
 */
static run_phase choose_phase(const slot taken, slot owed)
{
    run_phase chosen = PHASE_COUNT;
    double total = 0;
    for (run_phase phase = 0; phase < PHASE_COUNT; phase++) {
        owed[phase] += taken[phase];
        total += taken[phase];
        if (taken[phase] > 0 && (chosen == PHASE_COUNT || owed[phase] > owed[chosen]))
            chosen = phase;
    }
    if (chosen < PHASE_COUNT)
        owed[chosen] -= total;
    return chosen;
}

static void put_lane(buffer *page, const lane_set *set, size_t lane)
{
    run_phase phases[SLOTS];
    slot owed = {};
    for (size_t i = 0; i < SLOTS; i++)
        phases[i] = choose_phase(set->slots[lane * SLOTS + i], owed);

    const size_t gap = set->height > 12 ? 4 : 1;
    for (run_phase phase = 0; phase < PHASE_COUNT; phase++) {
        buffer path = {};
        for (size_t i = 0, end = 0; i < SLOTS; i = end) {
            while (end < SLOTS && phases[end] == phases[i])
                end++;
            if (phases[i] == phase)
                buffer_printf(&path, "M%zu %zuH%zuv%zuH%zuz", i, lane * set->height, end,
                              set->height - gap, i);
        }
        if (path.size > 0)
            buffer_printf(page,
                          "<path style=\"fill:var(--%s)\" d=\"%s\"><title>rank %zu%s: %s</title>"
                          "</path>\n",
                          PHASE_NAMES[phase], buffer_string(&path), lane * set->ranks_each,
                          set->ranks_each > 1 ? " and on" : "", PHASE_NAMES[phase]);
        buffer_free(&path);
    }
}

static void put_axes(buffer *page, const saved_run *run, const lane_set *set)
{
    size_t every = 1;
    while (every * set->height < LABEL_HEIGHT * (every > 1 ? 2 : 1))
        every *= 2;
    for (size_t lane = 0; lane < set->count; lane += every)
        buffer_printf(page, "<text x=\"-10\" y=\"%zu\" text-anchor=\"end\">rank %zu</text>\n",
                      lane * set->height + set->height / 2 + 3, lane * set->ranks_each);

    const size_t bottom = set->count * set->height;
    const double unit = run->seconds > 36000 ? 3600 : run->seconds > 600 ? 60 : 1;
    const double step = unit * axis_step(run->seconds / unit, 7);
    for (int tick = 0; tick < 10 && tick * step <= run->seconds; tick++) {
        const double x = 100 * share_of(tick * step, run->seconds);
        buffer_printf(page,
                      "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%zu\"/>"
                      "<text x=\"%.2f%%\" y=\"%zu\" text-anchor=\"middle\">%s</text>\n",
                      x, x, bottom + 4, x, bottom + 18,
                      tick > 0 ? spell_seconds(tick * step).text : "0");
    }
}

static void put_legend(buffer *page, const saved_run *run)
{
    buffer_printf(page, "<div class=\"legend\">");
    for (run_phase phase = 0; phase < PHASE_COUNT; phase++)
        if (run->phase_seconds[phase] > 0)
            buffer_printf(page,
                          "<span><i style=\"background:var(--%s)\"></i>%s <small>%.1f%%</small>"
                          "</span>",
                          PHASE_NAMES[phase], PHASE_NAMES[phase],
                          100 * share_of(run->phase_seconds[phase], run->busy_seconds));
    buffer_printf(page, "</div>\n");
}

void put_timeline(buffer *page, const saved_run *run)
{
    if (!(run->seconds > 0))
        return;
    const lane_set set = fill_lanes(run);
    const size_t height = set.count * set.height;
    buffer_printf(
        page,
        "<section><h2>Timeline</h2><div class=\"plot\"><svg width=\"100%%\" height=\"%zu\" "
        "role=\"img\" aria-label=\"Time by phase on each rank\">\n",
        height + 22);
    put_axes(page, run, &set);
    buffer_printf(page,
                  "<svg height=\"%zu\" viewBox=\"0 0 %d %zu\" preserveAspectRatio=\"none\" "
                  "shape-rendering=\"crispEdges\">\n",
                  height, SLOTS, height);
    for (size_t lane = 0; lane < set.count; lane++)
        put_lane(page, &set, lane);
    buffer_printf(page, "</svg></svg></div>\n");
    put_legend(page, run);
    if (set.ranks_each > 1)
        buffer_printf(page, "<p class=\"note\">A lane stands for %zu ranks.</p>", set.ranks_each);
    buffer_printf(page, "</section>\n");
    free(set.slots);
}
