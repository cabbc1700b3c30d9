#include "run/progress.h"

#include "base/clock.h"
#include "comm/comm.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 20;
constexpr int LONGEST_STAGE_NAME = 20; /* a line fits 80 columns */
#define TERMINAL_DELAY 1.0
#define TERMINAL_INTERVAL 0.2
#define LOG_DELAY 10.0
#define LONGEST_LOG_INTERVAL 300.0

static struct {
    bool silent, on_terminal, bar_shown;
    double started, next_due;
    const char *stage;
    uint64_t total;
    bool in_bytes;
    double stage_started;
} shown = {.silent = true};

void progress_start(bool quiet)
{
    /* Under a launcher, standard error is a pipe wherever it leads; src/launch finds out where. */
    const char *const terminal = getenv("RANKFOLD_TERMINAL");
    shown.silent = quiet || comm_rank() != 0;
    shown.on_terminal = terminal != nullptr ? strcmp(terminal, "1") == 0 : isatty(STDERR_FILENO);
    shown.started = clock_seconds();
    shown.next_due = shown.started + (shown.on_terminal ? TERMINAL_DELAY : LOG_DELAY);
    shown.stage = "";
}

void progress_stage(const char *name, uint64_t total, bool in_bytes)
{
    shown.stage = name;
    shown.total = total;
    shown.in_bytes = in_bytes;
    shown.stage_started = clock_seconds();
}

static void put_amount(buffer *line, double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t power = 0;
    for (; amount >= 999.5 && power + 1 < COUNT_OF(prefixes); power++)
        amount /= 1000;
    buffer_printf(line, "%.*f %s%s", power > 0 && amount < 99.95, amount, prefixes[power], unit);
}

static void put_duration(buffer *line, double seconds, int decimals)
{
    const int64_t whole = llround(seconds);
    if (whole >= 3600)
        buffer_printf(line, "%" PRId64 " h %" PRId64 " min", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        buffer_printf(line, "%" PRId64 " min %" PRId64 " s", whole / 60, whole % 60);
    else
        buffer_printf(line, "%.*f s", decimals, seconds);
}

static void put_count(buffer *line, int64_t count, const char *noun)
{
    char digits[RF_PRINT_SIZE];
    const int size = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < size; i++)
        buffer_printf(line, "%s%c", i > 0 && (size - i) % 3 == 0 ? "," : "", digits[i]);
    buffer_printf(line, " %s%s", noun, count == 1 ? "" : "s");
}

static void start_line(buffer *line)
{
    buffer_put_visible(line, (rf_text){shown.stage, strnlen(shown.stage, LONGEST_STAGE_NAME)},
                       false);
}

static void show(buffer *line, double now)
{
    if (shown.on_terminal)
        fprintf(stderr, "\r%s\033[K", buffer_string(line));
    else
        fprintf(stderr, "%s\n", buffer_string(line));
    shown.bar_shown = shown.on_terminal;
    /* A log gets fewer lines the longer the run goes on. */
    shown.next_due = now + (shown.on_terminal ? TERMINAL_INTERVAL
                                              : fmin(fmax(LOG_DELAY, (now - shown.started) / 2),
                                                     LONGEST_LOG_INTERVAL));
    buffer_free(line);
}

void progress_update(uint64_t done)
{
    const double now = shown.silent ? 0 : clock_seconds();
    if (shown.silent || now < shown.next_due)
        return;
    const double fraction = shown.total > 0 ? fmin(1, (double)done / (double)shown.total) : 0;
    const double elapsed = now - shown.stage_started;
    buffer line = {};
    start_line(&line);
    if (shown.on_terminal) {
        buffer_printf(&line, " [");
        for (int i = 0; i < BAR_WIDTH; i++)
            buffer_printf(&line, "%c", i < fraction * BAR_WIDTH ? '#' : '.');
    }
    buffer_printf(&line, "%s %.0f%%", shown.on_terminal ? "]" : ":", floor(100 * fraction));
    if (fraction > 0 && elapsed > 0) {
        buffer_printf(&line, ", ");
        put_amount(&line, (double)done / elapsed, shown.in_bytes ? "B/s, " : "rows/s, ");
        put_duration(&line, elapsed / fraction - elapsed, 0);
        buffer_printf(&line, " left");
    }
    show(&line, now);
}

void progress_activity(const char *what)
{
    const double now = clock_seconds();
    if (shown.silent || (now < shown.next_due && !shown.bar_shown))
        return;
    buffer line = {};
    start_line(&line);
    buffer_printf(&line, "%s%s", line.size > 0 ? ": " : "", what);
    show(&line, now);
}

void progress_clear(void)
{
    if (shown.bar_shown)
        fputs("\r\033[K", stderr);
    shown.bar_shown = false;
}

static void print_line(buffer *text)
{
    buffer visible = {};
    buffer_put_visible(&visible, (rf_text){text->data, text->size}, true);
    progress_clear();
    fprintf(stderr, "%s\n", buffer_string(&visible));
    buffer_free(&visible);
    buffer_free(text);
}

void progress_note(const char *format, ...)
{
    if (comm_rank() != 0)
        return;
    buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    print_line(&text);
}

void progress_summary(const rf_task *task, double seconds)
{
    if (shown.silent)
        return;
    const counters *const totals = &task->driver.stage_totals;
    const char *const path = task->config->output.path;
    buffer line = {};
    buffer_printf(&line, "Read ");
    if (counters_get(totals, ROWS_READ) > 0) {
        put_count(&line, counters_get(totals, ROWS_READ), "row");
        buffer_printf(&line, ", ");
    }
    put_amount(&line, (double)counters_get(totals, BYTES_READ), "B, in ");
    put_duration(&line, seconds, 2);
    buffer_printf(&line, " on ");
    put_count(&line, comm_size(), "rank");
    if (counters_get(totals, BYTES_RESUMED) > 0) {
        buffer_printf(&line, "; ");
        put_amount(&line, (double)counters_get(totals, BYTES_RESUMED),
                   "B came from the checkpoint");
    }
    if (counters_get(totals, ROWS_SKIPPED) > 0) {
        buffer_printf(&line, "; skipped ");
        put_count(&line, counters_get(totals, ROWS_SKIPPED), "bad row");
        buffer_printf(&line, " (table bad_rows)");
    }
    if (path != nullptr && strcmp(path, "-") != 0)
        buffer_printf(&line, ". The result is in %s", path);
    print_line(&line);
}
