#include "core/plan/shard.h"

static bool refuse_replacing(const struct gi_pipeline *pipeline, const struct gi_outputs *outputs,
                             struct gi_error *err)
{
    int file = 0;
    while (outputs->replacing[file] < 0)
        file++;
    const struct gi_output *output = &outputs->all[outputs->replacing[file]];
    gi_error_set(err, GI_BAD_USAGE,
                 "--shard cannot replace the input %s, which other shards may have yet to read: "
                 "save elsewhere",
                 output->path);
    return gi_step_blame(pipeline, &pipeline->steps[output->sink->step], "replace_input", err);
}

/* If so, mending a bad file may add outputs, and so change every shard. */
static bool any_index_is_unknown(const struct gi_inputs *inputs)
{
    for (int i = 0; i < inputs->source_count; i++)
        for (int frame = 0; frame < inputs->sources[i].frame_count; frame++)
            if (inputs->sources[i].frames[frame].index_unknown)
                return true;
    return false;
}

bool gi_take_shard(const struct gi_graph *graph, const struct gi_settings *settings,
                   struct gi_outputs *outputs, struct gi_error *err)
{
    struct gi_shard shard = settings->shard;
    if (outputs->replaces_inputs)
        return refuse_replacing(graph->pipeline, outputs, err);

    bool ours_failed = false, theirs_failed = false;
    int taken = 0;
    for (int i = 0; i < outputs->count; i++) {
        bool is_ours = i % shard.count == shard.index;
        *(is_ours ? &ours_failed : &theirs_failed) |= outputs->all[i].state == GI_OUTPUT_FAILED;
        if (is_ours)
            outputs->all[taken++] = outputs->all[i];
        else
            gi_output_free(&outputs->all[i]);
    }
    outputs->count = taken;

    struct gi_failures *failures = graph->inputs->failures;
    if (theirs_failed && !ours_failed && !any_index_is_unknown(graph->inputs))
        gi_failures_free(failures);
    return failures->count == 0 || settings->keep_going ||
           gi_fail(err, failures->status, "%s", failures->all[failures->count - 1].cause);
}
