/* gpuimg run */
#include <inttypes.h>
#include <stdio.h>

#include "cli/cli.h"
#include "core/base/threads.h"
#include "core/run/run.h"

static void print_summary(const struct gi_plan *plan, const struct gi_outcome *outcome,
                          double seconds)
{
    uint64_t files = 0, frames = 0, nans = 0, infinities = 0;
    for (int i = 0; i < plan->outputs.count; i++) {
        const struct gi_layout *layout = &plan->outputs.all[i].layout;
        if (!outcome->outputs[i].written)
            continue;
        files++;
        frames += (uint64_t)layout->page_count;
        nans += outcome->outputs[i].counts[GI_PACKED_NAN];
        infinities += outcome->outputs[i].counts[GI_PACKED_INF];
    }
    fprintf(stderr,
            "gpuimg: wrote %" PRIu64 " frame%s to %" PRIu64 " file%s in %.2f s on %s; %" PRIu64
            " NaN, %" PRIu64 " Inf\n",
            frames, gi_plural(frames), files, gi_plural(files), seconds,
            outcome->gpu_name[0] ? outcome->gpu_name : "the CPU", nans, infinities);
}

static int run_pipeline(const struct cli_options *options, const struct gi_pipeline *pipeline)
{
    double start = gi_seconds();
    struct gi_plan plan;
    struct gi_outcome outcome = { 0 };
    struct gi_error err;
    if (gi_plan_build(pipeline, &options->settings, &plan, &outcome.warnings, &err)) {
        gi_run(&plan, &(struct gi_audience){ 0 }, &outcome);
        cli_print_warnings(&outcome.warnings);
        cli_print_errors(&outcome.errors);
        if (!options->quiet && outcome.status == GI_OK)
            print_summary(&plan, &outcome, gi_seconds() - start);
    } else {
        outcome.status = cli_print_error(&err);
    }
    enum gi_status status = outcome.status;
    gi_outcome_free(&outcome);
    gi_plan_free(&plan);
    return (int)status;
}

int cli_run(struct cli_options *options)
{
    struct gi_pipeline pipeline;
    int status = (int)cli_load_pipeline(options, &pipeline);
    if (status == GI_OK)
        status = run_pipeline(options, &pipeline);
    gi_pipeline_free(&pipeline);
    return status;
}
