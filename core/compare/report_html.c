/* One page that needs no other file, and has no script. */
#include <stdlib.h>

#include "core/compare/report.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --bad: #d1342f; --good: #2a8a4a; --rule: #8884; }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 1340px; margin: 2em auto; "
    "padding: 0 1em; overflow-wrap: anywhere; }\n"
    "h1 { font-size: 1.5em; } h2 { font-size: 1.1em; margin: 0; }\n"
    ".bad { color: var(--bad); } .good { color: var(--good); } .paths, figcaption { opacity: .7; "
    "}\n"
    "section { border: 1px solid var(--rule); border-left: 4px solid var(--bad); "
    "border-radius: 4px; padding: 1em; margin: 1em 0; }\n"
    "section p { margin: .2em 0; } ul { margin: .6em 0; padding-left: 1.2em; }\n"
    ".panels { display: grid; grid-template-columns: repeat(3, minmax(0, 420px)); gap: .8em; }\n"
    "figure { margin: 0; } img { width: 100%; max-height: 520px; object-fit: contain; "
    "object-position: top left; image-rendering: pixelated; display: block; }\n"
    ".key i { display: inline-block; width: 1.6em; height: .8em; margin: 0 .3em 0 1em; }\n"
    "table { border-collapse: collapse; } td { border-top: 1px solid var(--rule); "
    "padding: .25em 2em .25em 0; }\n"
    "</style>\n";

static const char key[] =
    "<p class=\"key\">In a difference:"
    "<i style=\"background: linear-gradient(90deg, red, yellow)\"></i>bad, up to the largest error"
    "<i style=\"background: #f0f\"></i>NaN or Inf mismatch"
    "<i style=\"background: #282882\"></i>within tolerance"
    "<i style=\"background: #282828\"></i>equal</p>\n";

static void add_element(struct gi_text *html, const char *before, const char *content,
                        const char *after)
{
    gi_text_printf(html, "%s", before);
    gi_text_add_markup(html, content);
    gi_text_printf(html, "%s", after);
}

static void add_base64(struct gi_text *html, struct gi_text data)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < data.length; at += 3) {
        size_t count = GI_MIN(data.length - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(uint8_t)data.chars[at + i] << (16 - 8 * i);
        char group[] = "====";
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        gi_text_add(html, group, 4);
    }
}

static void add_panels(struct gi_text *html, const struct gi_comparison *comparison)
{
    static const char *const captions[GI_PANELS] = { "Reference", "Result", "Difference" };
    gi_text_printf(html, "<div class=\"panels\">\n");
    for (int panel = 0; panel < GI_PANELS; panel++) {
        gi_text_printf(html, "<figure><figcaption>%s", captions[panel]);
        if (comparison->page_count > 1)
            gi_text_printf(html, ", page %d", comparison->pictured_page);
        gi_text_printf(html, "</figcaption><img alt=\"%s\" src=\"data:image/png;base64,",
                       captions[panel]);
        add_base64(html, comparison->panels[panel]);
        gi_text_printf(html, "\"></figure>\n");
    }
    gi_text_printf(html, "</div>\n");
}

static void add_failure(struct gi_text *html, const struct gi_comparison *comparison)
{
    add_element(html, "<section>\n<h2>", comparison->name, "</h2>\n");
    if (comparison->group)
        add_element(html, "<p class=\"paths\">Pipeline: ", comparison->group, "</p>\n");
    if (comparison->result && comparison->reference) {
        add_element(html, "<p class=\"paths\">", comparison->result, " against ");
        add_element(html, "", comparison->reference, "</p>\n");
    }
    struct gi_messages lines = gi_comparison_lines(comparison);
    for (size_t i = 0; i < lines.count; i++)
        add_element(html, i ? "<li>" : "<ul>\n<li class=\"bad\">", lines.lines[i], "\n");
    gi_messages_free(&lines);
    if (comparison->warning)
        add_element(html, "<li>", comparison->warning, "\n");
    gi_text_printf(html, "</ul>\n");
    if (comparison->panels->chars)
        add_panels(html, comparison);
    gi_text_printf(html, "</section>\n");
}

static void add_pass(struct gi_text *html, const struct gi_comparison *comparison)
{
    struct gi_messages lines = gi_comparison_lines(comparison);
    add_element(html, "<tr><td>", comparison->name, "<td>");
    add_element(html, "", lines.lines[0], "<td>");
    add_element(html, "", comparison->warning ? comparison->warning : "", "\n");
    gi_messages_free(&lines);
}

struct gi_text gi_report_html(const struct gi_comparisons *list, const char *command)
{
    struct gi_score score = gi_comparisons_score(list);
    bool passed = score.passed == list->count;
    char *summary = gi_comparisons_summary(list);
    struct gi_text html = { 0 };
    gi_text_printf(&html, "%s<title>%s: %s</title>\n<h1>%s: <span class=\"%s\">%s</span></h1>\n%s",
                   head, command, summary, command, passed ? "good" : "bad", summary,
                   score.failed ? key : "");
    free(summary);
    for (size_t i = 0; i < list->count; i++)
        if (!gi_comparison_passed(&list->all[i]))
            add_failure(&html, &list->all[i]);
    if (score.passed > 0) {
        gi_text_printf(&html, "<h2 class=\"good\">Passed</h2>\n<table>\n");
        for (size_t i = 0; i < list->count; i++)
            if (gi_comparison_passed(&list->all[i]))
                add_pass(&html, &list->all[i]);
        gi_text_printf(&html, "</table>\n");
    }
    gi_text_printf(&html, "</html>\n");
    return html;
}
