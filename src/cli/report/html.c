#include "cli/report/html.h"

#include "base/memory.h"
#include "output/cells.h"

#include <stdio.h>

static const char STYLE[] = {
#embed "style.css" suffix(, 0)
};

void html_begin(buffer *page, const char *title)
{
    buffer_printf(page, PAGE_START
                  "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>");
    html_text(page, title);
    buffer_printf(page, " · rankfold</title>\n<style>\n%s</style></head><body>\n", STYLE);
}

void html_end(buffer *page)
{
    buffer_printf(page, "</body></html>\n");
}

static void put_escaped(buffer *page, buffer *visible)
{
    for (size_t i = 0; i < visible->size; i++)
        if (strchr("&<>\"'", visible->data[i]) != nullptr)
            buffer_printf(page, "&#%d;", visible->data[i]);
        else
            buffer_put(page, visible->data + i, 1);
    buffer_free(visible);
}

void html_text(buffer *page, const char *text)
{
    buffer visible = {};
    buffer_put_visible(&visible, (rf_text){text, strlen(text)}, true);
    put_escaped(page, &visible);
}

void html_value(buffer *page, const rf_value *value, bool date, size_t limit)
{
    buffer visible = {};
    put_display(&visible, value, date, limit);
    put_escaped(page, &visible);
}

void html_table_begin(buffer *page, const char *headings)
{
    buffer_printf(page, "<div class=\"scroll\"><table><tr>");
    while (*headings != '\0') {
        const bool number = *headings == '>';
        const size_t size = strcspn(headings += number, "|");
        buffer_printf(page, "<th%s>%.*s", number ? " class=\"number\"" : "", (int)size, headings);
        headings += size + (headings[size] == '|');
    }
}

void html_table_end(buffer *page)
{
    buffer_printf(page, "</table></div>\n");
}

void html_text_cell(buffer *page, const char *text)
{
    buffer_printf(page, "<td>");
    html_text(page, text);
}

void html_number_cell(buffer *page, const char *number)
{
    buffer_printf(page, "<td class=\"number\">%s", number);
}

void html_bar_cell(buffer *page, const char *number, double share)
{
    html_number_cell(page, number);
    buffer_printf(page, "<span class=\"bar\"><i style=\"width:%.1f%%\"></i></span>", 100 * share);
}

static spelling spell(const char *format, ...) RF_PRINTF(1);

static spelling spell(const char *format, ...)
{
    spelling spelled;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelled.text, sizeof spelled.text, format, arguments);
    va_end(arguments);
    return spelled;
}

spelling spell_count(double count)
{
    buffer digits = {};
    put_count(&digits, (uint64_t)fmin(fabs(count), 9e18));
    const spelling spelled = spell("%s%s", count < 0 ? "-" : "", buffer_string(&digits));
    buffer_free(&digits);
    return spelled;
}

spelling spell_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return spell("%.*f %s", unit > 0 && bytes < 100, bytes, units[unit]);
}

spelling spell_seconds(double seconds)
{
    if (seconds < 0.9995)
        return spell("%.*f ms", seconds > 0 && seconds < 0.01, seconds * 1000);
    if (seconds < 120)
        return spell("%.3g s", seconds);
    return seconds < 7200 ? spell("%.3g min", seconds / 60) : spell("%.3g h", seconds / 3600);
}

double axis_step(double range, int count)
{
    const double least = range / count;
    const double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

double share_of(double part, double whole)
{
    return whole > 0 ? fmin(fmax(part / whole, 0), 1) : 0;
}
