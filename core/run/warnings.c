#include "core/run/warnings.h"

#include <inttypes.h>

#include "core/base/memory.h"
#include "core/base/text.h"

enum loss { CLIPPED, OVERFLOWED, FRACTIONS, ZEROED, UNTAGGED, BLACKENED, MISTAKEN, LOSSES };

static const char *const loss_texts[LOSSES] = {
    [CLIPPED] = "clipped to the type's range",
    [OVERFLOWED] = "too large for the type, and written as Inf",
    [FRACTIONS] = "between -1 and 1, and rounded to whole numbers; range = 0, 1 or range = -1, 1 "
                  "would stretch instead",
    [ZEROED] = "NaN, and written as 0; nodata = VALUE would mark such holes",
    [UNTAGGED] = "NaN, and written as the source's nodata value, which is not tagged as valid "
                 "samples equal it; nodata = VALUE would mark such holes",
    [BLACKENED] = "NaN, and painted black; in a PNG, or with alpha = true, they are transparent",
    [MISTAKEN] = "valid, but equal to the nodata value, which reads as a hole",
};

struct tally {
    uint64_t samples;
    struct gi_file_tally files;
};

static uint64_t samples_lost(enum loss loss, const struct gi_save_args *args,
                             const struct gi_layout *layout,
                             const struct gi_output_outcome *outcome)
{
    const uint64_t *counts = outcome->counts;
    bool is_float = gi_sample_traits[layout->type].is_float;
    switch (loss) {
    case CLIPPED: /* a percentile range clips on purpose */
        return is_float || args->range.kind == GI_RANGE_PERCENTILES ? 0 : counts[GI_PACKED_CLIPPED];
    case OVERFLOWED:
        return is_float ? counts[GI_PACKED_CLIPPED] : 0;
    case FRACTIONS:
        return args->range.kind == GI_RANGE_ABSENT && counts[GI_PACKED_OUTSIDE_UNIT] == 0
                   ? counts[GI_PACKED_FRACTION]
                   : 0;
    case ZEROED:
        return is_float || layout->has_nodata || args->has_colormap ? 0 : counts[GI_PACKED_NAN];
    case UNTAGGED:
        return outcome->is_untagged ? counts[GI_PACKED_NAN] : 0;
    case BLACKENED:
        return args->has_colormap && !layout->alpha ? counts[GI_PACKED_NAN] : 0;
    default:
        return outcome->is_untagged ? 0 : counts[GI_PACKED_AS_NODATA];
    }
}

bool gi_output_has_losses(const struct gi_plan *plan, int number,
                          const struct gi_output_outcome *outcome)
{
    const struct gi_output *output = &plan->outputs.all[number];
    for (enum loss loss = 0; loss < LOSSES && !output->layout.format->table; loss++)
        if (samples_lost(loss, plan->pipeline->steps[output->sink->step].args, &output->layout,
                         outcome) > 0)
            return true;
    return false;
}

bool gi_check_strictly(const struct gi_settings *settings, const struct gi_messages *warnings,
                       struct gi_error *err)
{
    return !settings->strict || warnings->count == 0 ||
           gi_fail(err, GI_BAD_FILE, "--strict makes a failure of %zu warning%s", warnings->count,
                   gi_plural(warnings->count));
}

static void warn(const char *step, enum loss loss, const struct tally *tally,
                 struct gi_messages *warnings)
{
    char *files = gi_file_tally_label(&tally->files);
    gi_messages_add(warnings, "[%s] %s: %" PRIu64 " sample%s %s", step, files, tally->samples,
                    tally->samples == 1 ? " was" : "s were", loss_texts[loss]);
    free(files);
}

static void warn_of_rounding(const struct gi_plan *plan, struct gi_outcome *outcome)
{
    const struct gi_input *input = outcome->first_rounded;
    if (input)
        gi_messages_add(&outcome->warnings,
                        "[%s] %s: integers past 16777216 were rounded to the nearest float32",
                        plan->pipeline->steps[input->step].name, input->image.path);
}

void gi_warn_of_losses(const struct gi_plan *plan, struct gi_outcome *outcome)
{
    const struct gi_step *steps = plan->pipeline->steps;
    warn_of_rounding(plan, outcome);
    struct tally(*tallies)[LOSSES] = gi_alloc((size_t)plan->pipeline->step_count, sizeof *tallies);
    for (int i = 0; i < plan->outputs.count; i++) {
        const struct gi_output *output = &plan->outputs.all[i];
        for (enum loss loss = 0;
             loss < LOSSES && outcome->outputs[i].written && !output->layout.format->table;
             loss++) {
            struct tally *tally = &tallies[output->sink->step][loss];
            uint64_t lost = samples_lost(loss, steps[output->sink->step].args, &output->layout,
                                         &outcome->outputs[i]);
            if (lost > 0)
                gi_file_tally_add(&tally->files, output->path);
            tally->samples += lost;
        }
    }
    for (int step = 0; step < plan->pipeline->step_count; step++)
        for (enum loss loss = 0; loss < LOSSES; loss++)
            if (tallies[step][loss].files.count > 0)
                warn(steps[step].name, loss, &tallies[step][loss], &outcome->warnings);
    free(tallies);
}

/* Gives one warning for this job and the later ones of its stage with the same cause. */
static void warn_of_cause(struct gi_scheduler *scheduler, int first, struct gi_outcome *outcome)
{
    const struct gi_plan *plan = scheduler->plan;
    const struct gi_job *jobs = plan->jobs.all;
    const struct gi_node *node = &plan->graph.nodes[gi_job_stage(plan, &jobs[first])->result];
    const char *cause = gi_scheduler_result(scheduler, first)->warning;
    bool *counted = GI_NEW(bool, (size_t)node->frame_count); /* a frame may be computed twice */
    int others = -1;
    for (int job = first; job < plan->jobs.count; job++) {
        struct gi_result *result = gi_scheduler_result(scheduler, job);
        if (jobs[job].stage != jobs[first].stage || result->warning != cause)
            continue;
        result->warning = NULL;
        others += !counted[jobs[job].position];
        counted[jobs[job].position] = true;
    }
    char *label = gi_frame_label(&plan->inputs, gi_node_frame(node, jobs[first].position));
    char *more = others ? gi_sprintf(" and %d more frame%s", others, gi_plural((uint64_t)others))
                        : gi_copy("");
    gi_messages_add(&outcome->warnings, "[%s] %s%s: %s", plan->pipeline->steps[node->step].name,
                    label, more, cause);
    free(more);
    free(label);
    free(counted);
}

void gi_warn_of_frames(struct gi_scheduler *scheduler, struct gi_outcome *outcome)
{
    for (int job = 0; job < scheduler->plan->jobs.count; job++)
        if (gi_scheduler_result(scheduler, job)->warning)
            warn_of_cause(scheduler, job, outcome);
}
