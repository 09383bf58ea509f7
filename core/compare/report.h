/* Reports of comparisons: plain text, JSON, JUnit and HTML. */
#ifndef GI_CORE_COMPARE_REPORT_H
#define GI_CORE_COMPARE_REPORT_H

#include "core/base/json.h"
#include "core/base/messages.h"
#include "core/compare/comparison.h"

/* report_words.c */
extern const char *const gi_finding_names[];
extern const char *const gi_tolerance_keys[GI_ERROR_KINDS]; /* the key that bounds each kind */
/* Describes a comparison. The first line is a summary. */
struct gi_messages gi_comparison_lines(const struct gi_comparison *comparison);
/* "2 passed, 1 failed". The caller frees it. */
char *gi_comparisons_summary(const struct gi_comparisons *list);

void gi_report_json(const struct gi_comparisons *list, struct gi_json *json);
struct gi_text gi_report_junit(const struct gi_comparisons *list, const char *command);
struct gi_text gi_report_html(const struct gi_comparisons *list, const char *command);

#endif
