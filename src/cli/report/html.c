#include "cli/report/html.h"

#include "base/memory.h"
#include "output/cells.h"

#include <stdio.h>

static const char *const STYLE[] = {
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2028;--soft:#5b6573;"
    "--line:#dde1e7;--accent:#2569c3;--tint:#e9f1fc;--plan:#8a6d4b;--map:#2f78d4;--wait:#c9ced6;"
    "--sort:#19a07d;--exchange:#ea7f24;--finish:#8a5cd0;--save:#d8bb25;--write:#d4486f}",
    "@media(prefers-color-scheme:dark){:root{--page:#111418;--card:#1a1e25;--ink:#e4e8ee;"
    "--soft:#9aa4b2;--line:#303743;--accent:#6aa8f7;--tint:#1b2a40;--plan:#b0906a;--map:#4b91ea;"
    "--wait:#464e5b;--sort:#2dbb95;--exchange:#f0943f;--finish:#a67ee6;--save:#dfc84b;"
    "--write:#e8698c}}",
    "*{box-sizing:border-box}",
    "body{margin:0 auto;padding:28px 20px 48px;max-width:1120px;background:var(--page);"
    "color:var(--ink);font:15px/1.5 system-ui,sans-serif}",
    "h1{margin:0;font-size:26px;overflow-wrap:anywhere}h2{margin:0 0 12px;font-size:17px}",
    "small,.note{color:var(--soft);font-size:13px;font-weight:400}.note{margin:8px 0}",
    "h1 small{font-size:15px}code{white-space:nowrap;font-size:.9em}",
    "pre{margin:10px 0 0;padding:10px 14px;max-height:12em;overflow:auto;white-space:pre-wrap;"
    "overflow-wrap:anywhere;font:13px/1.5 ui-monospace,monospace}",
    "pre,section,.tiles div{background:var(--card);border:1px solid var(--line);border-radius:8px}",
    "section{margin-top:16px;padding:16px 18px}",
    ".verdict{margin:16px 0;padding:12px 16px;border-radius:8px;background:var(--tint);"
    "font-size:16px;overflow-wrap:anywhere}",
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:10px}",
    ".tiles div{padding:10px 14px}.tiles b{display:block;font-size:21px;white-space:nowrap}",
    ".scroll{overflow:auto;max-height:440px}.wide{overflow-x:auto;margin-bottom:12px}",
    "table{width:100%;border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}",
    "th,td{padding:4px 10px;text-align:left;white-space:pre}td{border-top:1px solid var(--line)}",
    "th{position:sticky;top:0;background:var(--card);color:var(--soft);font-weight:600}",
    ".number{text-align:right}",
    ".bar{display:inline-block;width:110px;height:8px;margin-left:10px;border-radius:2px;"
    "background:var(--line);overflow:hidden}.bar i{display:block;height:8px;background:var(--map)}",
    ".legend{display:flex;flex-wrap:wrap;gap:4px 20px;margin-top:10px;font-size:13px}",
    ".legend i{display:inline-block;width:11px;height:11px;margin-right:6px;border-radius:2px}",
    ".plot{padding:0 24px 0 88px}svg{display:block;overflow:visible}",
    "svg text{fill:var(--soft);font-size:12px}svg .name{fill:var(--ink);font-size:13px;"
    "font-weight:600}",
    ".grid{stroke:var(--line)}.edge{fill:none;stroke:var(--soft);stroke-width:1.3}",
    ".dashed{stroke-dasharray:4 "
    "3}.stage{fill:var(--tint);stroke:var(--accent)}.store{fill:var(--page);stroke:var(--soft)}",
    ".curve{fill:none;stroke:var(--accent);stroke-width:2;vector-effect:non-scaling-stroke}",
    "details table{width:auto}details td,details th{padding:4px "
    "14px}details{margin-top:10px}summary{cursor:pointer;font-weight:600}"};

void html_begin(buffer *page, const char *title)
{
    buffer_printf(page, PAGE_START
                  "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>");
    html_text(page, title);
    buffer_printf(page, " · rankfold</title>\n<style>\n");
    for (size_t i = 0; i < COUNT_OF(STYLE); i++)
        buffer_printf(page, "%s\n", STYLE[i]);
    buffer_printf(page, "</style></head><body>\n");
}

void html_end(buffer *page)
{
    buffer_printf(page, "</body></html>\n");
}

static void put_escaped(buffer *page, buffer *visible)
{
    for (size_t i = 0; i < visible->size; i++)
        if (strchr("&<>\"'", visible->data[i]) != NULL)
            buffer_printf(page, "&#%d;", visible->data[i]);
        else
            buffer_put(page, visible->data + i, 1);
    buffer_free(visible);
}

void html_text(buffer *page, const char *text)
{
    buffer visible = {0};
    buffer_put_visible(&visible, (rf_text){text, strlen(text)}, true);
    put_escaped(page, &visible);
}

void html_value(buffer *page, const rf_value *value, bool date, size_t limit)
{
    buffer visible = {0};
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
    buffer digits = {0};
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
