/* The objective of a model, by iteration. */
#include "cli/report/sections.h"

constexpr int HEIGHT = 220;
constexpr int UNITS = 1000;
constexpr int MOST_POINTS = 1000;

typedef struct {
    double low;
    double high;
} range;

static range range_of(const sheet *history, const char *column)
{
    range seen = {INFINITY, -INFINITY};
    for (size_t row = 0; row < history->held.rows; row++) {
        seen.low = fmin(seen.low, sheet_number(history, column, row));
        seen.high = fmax(seen.high, sheet_number(history, column, row));
    }
    const double margin = seen.high > seen.low ? 0 : fmax(fabs(seen.low) / 10, 1e-9);
    return (range){seen.low - margin, seen.high + margin};
}

static double place(range axis, double value)
{
    return share_of(value - axis.low, axis.high - axis.low);
}

/* Widens `y` to whole steps. */
static void put_axes(buffer *page, range x, range *y)
{
    const double y_step = axis_step(y->high - y->low, 5);
    *y = (range){floor(y->low / y_step) * y_step, ceil(y->high / y_step) * y_step};
    for (int tick = 0; tick < 10 && y->low + (tick - 0.5) * y_step < y->high; tick++) {
        const double value = (round(y->low / y_step) + tick) * y_step;
        const double at = HEIGHT * (1 - place(*y, value));
        buffer_printf(page,
                      "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
                      "<text x=\"-10\" y=\"%.1f\" text-anchor=\"end\">%.10g</text>\n",
                      at, at, at + 4, value);
    }
    const double x_step = fmax(axis_step(x.high - x.low, 8), 1);
    const double first = ceil(x.low / x_step) * x_step;
    for (int tick = 0; tick < 10 && first + tick * x_step <= x.high; tick++)
        buffer_printf(page, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                      100 * place(x, first + tick * x_step), HEIGHT + 18,
                      spell_count(first + tick * x_step).text);
}

static void put_curve(buffer *page, const sheet *history, const char *across, const char *up)
{
    const size_t rows = history->held.rows;
    const range x = range_of(history, across);
    range y = range_of(history, up);
    put_axes(page, x, &y);
    buffer_printf(page,
                  "<svg height=\"%d\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">"
                  "<polyline class=\"curve\" points=\"",
                  HEIGHT, UNITS, UNITS);
    const size_t points = MIN(rows, MOST_POINTS);
    for (size_t point = 0; point < points; point++) {
        const size_t row = point * (rows - 1) / MAX(points - 1, 1);
        buffer_printf(page, "%.1f,%.1f ", UNITS * place(x, sheet_number(history, across, row)),
                      UNITS * (1 - place(y, sheet_number(history, up, row))));
    }
    buffer_printf(
        page,
        "\"/></svg><circle style=\"fill:var(--accent)\" r=\"3.5\" cx=\"%.2f%%\" cy=\"%.1f\"/>",
        100 * place(x, sheet_number(history, across, rows - 1)),
        HEIGHT * (1 - place(y, sheet_number(history, up, rows - 1))));
}

void put_loss_curve(buffer *page, const sheet *history)
{
    const rf_field *const fields = history->schema.fields;
    if (history->held.rows == 0 || history->schema.count < 2 || fields[0].type != RF_INT ||
        fields[1].type != RF_REAL)
        return;
    buffer_printf(page, "<section><h2>Loss <small>");
    html_text(page, fields[1].name);
    buffer_printf(page, " by ");
    html_text(page, fields[0].name);
    buffer_printf(page,
                  ", ending at %.10g</small></h2><div class=\"plot\"><svg width=\"100%%\" "
                  "height=\"%d\" role=\"img\" aria-label=\"Loss curve\">\n",
                  sheet_number(history, fields[1].name, history->held.rows - 1), HEIGHT + 22);
    put_curve(page, history, fields[0].name, fields[1].name);
    buffer_printf(page, "</svg></div></section>\n");
}
