/* gpuimg check */
#include "cli/signals.h"
#include "cli/verdicts.h"
#include "core/base/memory.h"
#include "core/run/warnings.h"

static void load_all(struct cli_options *options, struct gi_pipeline *pipelines,
                     struct gi_comparisons *list)
{
    struct gi_failures failures = { 0 };
    struct gi_error err;
    bool are_sound = cli_read_pipelines(options, pipelines, &failures);
    for (int i = 0; i < options->operand_count && are_sound; i++)
        if (!gi_check_accepts(&pipelines[i], &err))
            gi_failures_add(&failures, NULL, &err);
    gi_comparisons_add_failures(list, NULL, &failures);
    gi_failures_free(&failures);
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
    check.interrupt = cli_catch_signals();
    int sound_count = list.count == 0 ? options->operand_count : 0;
    for (int i = 0; i < sound_count && !cli_caught_signal(); i++)
        gi_check_pipeline(&check, &pipelines[i]);
    cli_pass_signal_on(); /* an interrupted check must not write a partial report */
    for (int i = 0; i < sound_count; i++)
        gi_check_leftovers(&check, &pipelines[i]);
    cli_print_warnings(&check.warnings, 0);
    struct gi_error err;
    if (gi_comparisons_status(&list) != GI_BAD_FILE &&
        !gi_check_strictly(&options->settings, &check.warnings, &err))
        gi_comparison_fail(gi_comparisons_add(&list, "--strict", NULL, NULL, NULL), &err);
    gi_check_free(&check);
    for (int i = 0; i < options->operand_count; i++)
        gi_pipeline_free(&pipelines[i]);
    free(pipelines);
    return cli_report_verdicts(options, "gpuimg check", &list);
}
