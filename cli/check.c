/* gpuimg check */
#include "cli/verdicts.h"
#include "core/base/memory.h"

/* As entries of the list, so that the reports tell of them too. */
static void list_errors(const struct gi_messages *errors, enum gi_status status,
                        struct gi_comparisons *list)
{
    for (size_t i = 0; i < errors->count; i++) {
        struct gi_error err;
        gi_error_set(&err, status, "%s", errors->lines[i]);
        gi_comparison_fail(gi_comparisons_add(list, "pipeline", NULL, NULL, NULL), &err);
    }
}

static void load_all(struct cli_options *options, struct gi_pipeline *pipelines,
                     struct gi_comparisons *list)
{
    struct gi_messages errors = { 0 };
    enum gi_status status = cli_read_pipelines(options, pipelines, &errors);
    list_errors(&errors, status, list);
    gi_messages_free(&errors);
    struct gi_error err;
    for (int i = 0; i < options->operand_count && status == GI_OK; i++)
        if (!gi_check_accepts(&pipelines[i], &err))
            gi_comparison_fail(gi_comparisons_add(list, pipelines[i].source, NULL, NULL, NULL),
                               &err);
}

int cli_check(struct cli_options *options)
{
    struct gi_pipeline *pipelines = GI_NEW(struct gi_pipeline, (size_t)options->operand_count);
    struct gi_comparing comparing = cli_comparing(options);
    struct gi_comparisons list = { 0 };
    options->settings.purpose = options->update ? GI_PURPOSE_UPDATE : GI_PURPOSE_CHECK;
    struct gi_check check = { .comparing = &comparing,
                              .settings = &options->settings,
                              .override = options->override,
                              .list = &list };
    load_all(options, pipelines, &list);
    int sound_count = list.count == 0 ? options->operand_count : 0;
    for (int i = 0; i < sound_count; i++)
        gi_check_pipeline(&check, &pipelines[i]);
    for (int i = 0; i < sound_count; i++)
        gi_check_leftovers(&check, &pipelines[i]);
    cli_print_warnings(&check.warnings);
    gi_check_free(&check);
    for (int i = 0; i < options->operand_count; i++)
        gi_pipeline_free(&pipelines[i]);
    free(pipelines);
    return cli_report_verdicts(options, "gpuimg check", &list);
}
