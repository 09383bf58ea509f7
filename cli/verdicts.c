#include "cli/verdicts.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/compare/report.h"
#include "core/fs/output_file.h"

enum { PICTURED_FAILURES = 60 }; /* at most 100 MB of page, and mostly a tenth of that */

struct gi_comparing cli_comparing(const struct cli_options *options)
{
    return (struct gi_comparing){ options->settings.threads, options->diff_folder,
                                  options->html_path ? PICTURED_FAILURES : 0, options->dataset };
}

static void print_verdict(const struct gi_comparison *comparison)
{
    struct gi_messages lines = gi_comparison_lines(comparison);
    for (size_t i = 0; i < lines.count; i++) {
        char *line = i > 0
                         ? gi_sprintf("  %s", lines.lines[i])
                         : gi_sprintf("%s %s: %s", gi_comparison_passed(comparison) ? "ok" : "FAIL",
                                      comparison->name, lines.lines[i]);
        cli_print_line(stdout, "", line);
        free(line);
    }
    gi_messages_free(&lines);
}

/* A warning starts with its file's name. Files with the same text after that share one line. */
static void print_warnings(const struct gi_comparisons *list)
{
    enum { MOST_TEXTS = 16 };
    struct gi_file_tally files[MOST_TEXTS] = { 0 };
    const char *texts[MOST_TEXTS] = { 0 };
    if (list->warning)
        cli_print_line(stderr, "warning: ", list->warning);
    for (const struct gi_comparison *one = list->all; one < list->all + list->count; one++) {
        if (!one->warning)
            continue;
        const char *text = one->warning + strlen(one->name);
        int i = 0;
        while (i < MOST_TEXTS && texts[i] && strcmp(texts[i], text) != 0)
            i++;
        if (i == MOST_TEXTS) {
            cli_print_line(stderr, "warning: ", one->warning);
            continue;
        }
        texts[i] = text;
        gi_file_tally_add(&files[i], one->name);
    }
    for (int i = 0; i < MOST_TEXTS && texts[i]; i++) {
        char *label = gi_file_tally_label(&files[i]), *line = gi_sprintf("%s%s", label, texts[i]);
        cli_print_line(stderr, "warning: ", line);
        free(line);
        free(label);
    }
}

static void print_verdicts(const struct cli_options *options, const struct gi_comparisons *list)
{
    print_warnings(list);
    for (const struct gi_comparison *one = list->all; one < list->all + list->count; one++) {
        if (one->finding == GI_FOUND_ERROR && one->error_status != GI_DIFFERENT)
            cli_print_line(stderr, "", one->cause);
        else if (!options->json && one->finding != GI_FOUND_ERROR &&
                 (!gi_comparison_passed(one) || options->verbose))
            print_verdict(one);
    }
    if (options->json) {
        struct gi_json json = { 0 };
        gi_report_json(list, &json);
        cli_print_json(&json);
    }
    fflush(stdout);
}

static enum gi_status write_report(const char *path, struct gi_text text)
{
    struct gi_error err;
    bool ok = gi_write_file(path, text.chars, text.length, &err);
    free(text.chars);
    return ok ? GI_OK : (enum gi_status)cli_print_error(&err);
}

static void print_summary(const struct cli_options *options, const char *command,
                          const struct gi_comparisons *list)
{
    size_t passed = gi_comparisons_score(list).passed;
    char *summary = options->update
                        ? gi_sprintf("updated %zu reference%s", passed, gi_plural(passed))
                        : gi_comparisons_summary(list);
    fprintf(stderr, "%s: %s\n", command, summary);
    free(summary);
}

static void fail_differing_metadata(struct gi_comparisons *list)
{
    for (struct gi_comparison *one = list->all; one < list->all + list->count; one++)
        if (one->warning && gi_comparison_passed(one))
            gi_comparison_settle(one, GI_FOUND_MISSHAPEN,
                                 gi_copy("the metadata differs, which --strict does not allow"));
}

int cli_report_verdicts(const struct cli_options *options, const char *command,
                        struct gi_comparisons *list)
{
    if (options->settings.strict)
        fail_differing_metadata(list);
    print_verdicts(options, list);
    enum gi_status status = gi_comparisons_status(list), junit = GI_OK, html = GI_OK;
    if (options->junit_path)
        junit = write_report(options->junit_path, gi_report_junit(list, command));
    if (options->html_path)
        html = write_report(options->html_path, gi_report_html(list, command));
    if (!options->quiet && status != GI_BAD_USAGE)
        print_summary(options, command, list);
    gi_comparisons_free(list);
    return (int)GI_MAX(status, GI_MAX(junit, html));
}
