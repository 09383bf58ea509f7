#include "core/compare/report.h"

static void add_details(struct gi_text *xml, const struct gi_comparison *comparison)
{
    const char *element = comparison->finding == GI_FOUND_ERROR ? "error" : "failure";
    struct gi_messages lines = gi_comparison_lines(comparison);
    gi_text_printf(xml, "      <%s type=\"%s\" message=\"", element,
                   gi_finding_names[comparison->finding]);
    gi_text_add_markup(xml, lines.lines[0]);
    gi_text_printf(xml, "\">");
    for (size_t i = 0; i < lines.count; i++) {
        gi_text_add_markup(xml, lines.lines[i]);
        gi_text_printf(xml, "\n");
    }
    gi_text_printf(xml, "</%s>\n", element);
    gi_messages_free(&lines);
}

static void add_case(struct gi_text *xml, const struct gi_comparison *comparison,
                     const char *command)
{
    gi_text_printf(xml, "    <testcase classname=\"");
    gi_text_add_markup(xml, comparison->group ? comparison->group : command);
    gi_text_printf(xml, "\" name=\"");
    gi_text_add_markup(xml, comparison->name);
    gi_text_printf(xml, "\">\n");
    if (!gi_comparison_passed(comparison))
        add_details(xml, comparison);
    if (comparison->warning) {
        gi_text_printf(xml, "      <system-err>");
        gi_text_add_markup(xml, comparison->warning);
        gi_text_printf(xml, "</system-err>\n");
    }
    gi_text_printf(xml, "    </testcase>\n");
}

struct gi_text gi_report_junit(const struct gi_comparisons *list, const char *command)
{
    struct gi_score score = gi_comparisons_score(list);
    struct gi_text xml = { 0 };
    gi_text_printf(&xml,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                   "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
                   command, list->count, score.failed, score.errors);
    for (size_t i = 0; i < list->count; i++)
        add_case(&xml, &list->all[i], command);
    gi_text_printf(&xml, "  </testsuite>\n</testsuites>\n");
    return xml;
}
