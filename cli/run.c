/* gpuimg run */
#include "cli/hints.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "core/base/threads.h"
#include "core/formats/registry.h"
#include "core/run/warnings.h"

static bool check_standard_output(const struct cli_options *options,
                                  const struct gi_pipeline *pipeline, struct gi_failures *failures)
{
    bool prints_report = options->report_path && gi_is_standard_output(options->report_path);
    for (int i = 0; i < pipeline->step_count && prints_report; i++) {
        const struct gi_destination *to = gi_step_destination(&pipeline->steps[i]);
        if (!to || !gi_is_standard_output(to->path))
            continue;
        struct gi_error err;
        gi_error_set(&err, GI_BAD_USAGE, "its table and --report cannot share standard output");
        gi_step_blame(pipeline, &pipeline->steps[i], NULL, &err);
        gi_failures_add(failures, NULL, &err);
    }
    return failures->status == GI_OK;
}

static bool prepare(struct cli_options *options, struct gi_pipeline *pipeline, struct gi_run *run)
{
    *run = (struct gi_run){ 0 };
    bool ok = cli_read_pipelines(options, pipeline, &run->outcome.failures) &&
              check_standard_output(options, pipeline, &run->outcome.failures) &&
              gi_run_prepare(pipeline, &options->settings, run);
    cli_print_warnings(&run->outcome.warnings, 0);
    cli_print_failures(&run->outcome.failures);
    if (ok && !options->quiet)
        cli_print_hints(&run->plan);
    return ok;
}

static void execute(const struct cli_options *options, struct gi_run *run)
{
    size_t warned = run->outcome.warnings.count;
    struct cli_progress progress;
    struct gi_callbacks callbacks = cli_progress_start(&progress, options);
    gi_run_execute(run, &callbacks);
    cli_progress_clear(&progress);
    cli_print_warnings(&run->outcome.warnings, warned);
    struct gi_error err;
    if (!cli_print_table(&progress, &err) ||
        !gi_check_strictly(&options->settings, &run->outcome.warnings, &err)) {
        gi_failures_add(&run->outcome.failures, NULL, &err);
        cli_print_line(stderr, "", err.text);
    }
}

int cli_run(struct cli_options *options)
{
    double start = gi_seconds();
    struct gi_pipeline pipeline;
    struct gi_run run;
    bool is_ready = prepare(options, &pipeline, &run);
    struct cli_timing timing = { .planning = gi_seconds() - start };
    if (is_ready)
        execute(options, &run);
    timing.total = gi_seconds() - start;

    int status = (int)run.outcome.failures.status;
    struct gi_error err;
    if (options->report_path && !cli_write_report(options, &run, timing, &err)) {
        cli_print_error(&err);
        status = status ? status : (int)err.status;
    }
    if (run.outcome.outputs && !options->quiet &&
        (options->line.command != GI_LINE_STATS || options->verbose || status != GI_OK))
        cli_print_summary(options, &run, timing);
    gi_run_free(&run);
    gi_pipeline_free(&pipeline);
    return status;
}
