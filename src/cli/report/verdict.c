/* A plain sentence on what limited the run, and one on what would help. */
#include "cli/report/sections.h"

#define BRIEF_SECONDS 0.2

static double percent_of(const saved_run *run, double seconds)
{
    return 100 * share_of(seconds, run->busy_seconds);
}

static void explain_waiting(buffer *page, saved_run *run, double percent)
{
    buffer_printf(page,
                  "<b>Uneven work limited this run:</b> the ranks spent %.0f%% of their time "
                  "waiting for one another.",
                  percent);
    const size_t slowest = sheet_greatest_row(&run->chunks, "seconds");
    const double seconds = sheet_number(&run->chunks, "seconds", slowest);
    const double mean_wait = run->phase_seconds[PHASE_WAIT] / (double)MAX(run->ranks.held.rows, 1);
    if (seconds < mean_wait / 2) {
        buffer_printf(page, " No one chunk explains it; fewer ranks may do as well.");
        return;
    }
    buffer_printf(page, " One chunk of ");
    html_text(page, sheet_text(&run->chunks, "file", slowest, &run->pool));
    buffer_printf(page,
                  " took %s; try a smaller <code>--chunk-size</code> or, since a compressed file "
                  "is one chunk, "
                  "more files.",
                  spell_seconds(seconds).text);
}

static void explain_combining(buffer *page, const saved_run *run, double percent)
{
    const double *const seconds = run->phase_seconds;
    const double spilled = sheet_sum(&run->ranks, "bytes_spilled");
    if (spilled > 0)
        buffer_printf(page,
                      "<b>Memory limited this run:</b> %s was spilled to disk, and sorting and "
                      "combining took %.0f%% of the ranks' time. A larger <code>--memory</code> or "
                      "more hosts "
                      "would help.",
                      spell_bytes(spilled).text, percent);
    else if (seconds[PHASE_EXCHANGE] > seconds[PHASE_SORT] + seconds[PHASE_FINISH])
        buffer_printf(page,
                      "<b>Communication limited this run:</b> exchanging %s took %.0f%% of the "
                      "ranks' time. Fewer keys, or fewer ranks, would send less.",
                      spell_bytes(sheet_sum(&run->ranks, "bytes_sent")).text,
                      percent_of(run, seconds[PHASE_EXCHANGE]));
    else
        buffer_printf(page,
                      "<b>Sorting and combining limited this run:</b> they took %.0f%% of the "
                      "ranks' time. More ranks would share that work.",
                      percent);
}

static void explain_mapping(buffer *page, const saved_run *run, double percent)
{
    buffer_printf(page,
                  "<b>Reading and mapping limited this run:</b> they took %.0f%% of the ranks' "
                  "time. More ranks would share that work.",
                  percent);
    const double spilled = sheet_sum(&run->ranks, "bytes_spilled");
    if (spilled > 0)
        buffer_printf(page, " A larger <code>--memory</code> would also save spilling %s.",
                      spell_bytes(spilled).text);
}

void put_verdict(buffer *page, saved_run *run)
{
    /* Sorting, exchanging and finishing are all the cost of having many keys. */
    double seconds[PHASE_COUNT];
    memcpy(seconds, run->phase_seconds, sizeof seconds);
    seconds[PHASE_SORT] += seconds[PHASE_EXCHANGE] + seconds[PHASE_FINISH];
    run_phase longest = 0;
    for (run_phase phase = 1; phase < PHASE_COUNT; phase++)
        if (seconds[phase] > seconds[longest])
            longest = phase;
    const double percent = percent_of(run, seconds[longest]);

    buffer_printf(page, "<p class=\"verdict\">");
    if (run->seconds < BRIEF_SECONDS)
        buffer_printf(page, "<b>Nothing limited this run:</b> its work was over in %s.",
                      spell_seconds(run->seconds).text);
    else if (longest == PHASE_MAP)
        explain_mapping(page, run, percent);
    else if (longest == PHASE_WAIT)
        explain_waiting(page, run, percent);
    else if (longest == PHASE_PLAN)
        buffer_printf(page,
                      "<b>Planning limited this run:</b> listing and sampling the input, and the "
                      "job's own steps between stages, took %.0f%% of the ranks' time.",
                      percent);
    else if (longest == PHASE_SAVE)
        buffer_printf(page,
                      "<b>Checkpoints limited this run:</b> saving took %.0f%% of the ranks' time. "
                      "Try a longer <code>--checkpoint-every</code>.",
                      percent);
    else if (longest == PHASE_WRITE)
        buffer_printf(page,
                      "<b>Writing the result limited this run:</b> it took %.0f%% of the ranks' "
                      "time. On a slow disk, <code>--narrow</code> and <code>--compress</code> "
                      "leave less to write.",
                      percent);
    else
        explain_combining(page, run, percent);
    buffer_printf(page, "</p>\n");
}
