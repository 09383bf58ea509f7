#include "core/plan/plan.h"

#include <math.h>
#include <stdlib.h>

#include "core/graph/meanings.h"
#include "core/plan/markers.h"
#include "core/plan/materialize.h"
#include "core/plan/output_metadata.h"
#include "core/plan/rolling.h"
#include "core/plan/shard.h"

enum {
    SMALLEST_TASK_BYTES = 256 << 10, /* less is not worth another thread */
    LARGEST_TASK_BYTES = 32 << 20,   /* so that one huge frame can move to the GPU on the way */
    ORDERED_TASK_BYTES = 4 << 20,    /* rows that come early wait in memory */
    FILES_TO_WRITE = 3,              /* an output, the resume records and their lock */
    FILES_TO_SPARE = 8,
};

static int threads_within_open_files(const struct gi_settings *settings, int files_each)
{
    return GI_MIN(settings->threads,
                  GI_MAX((settings->open_files - FILES_TO_SPARE) / files_each, 1));
}

bool gi_plan_resolve(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                     struct gi_plan *plan, struct gi_messages *warnings,
                     struct gi_failures *failures, struct gi_error *err)
{
    bool is_shard = settings->shard.count > 0;
    *plan = (struct gi_plan){ .pipeline = pipeline,
                              .settings = settings,
                              .inputs = { .failures = failures,
                                          .keep_going = settings->keep_going || is_shard } };
    for (size_t i = 0; i < pipeline->warnings.count; i++)
        gi_messages_add(warnings, "%s", pipeline->warnings.lines[i]);
    int threads = threads_within_open_files(settings, 1);
    if (!gi_inputs_find(pipeline, threads, &plan->inputs, err) ||
        !gi_graph_build(pipeline, &plan->inputs, &plan->graph, warnings, err) ||
        !gi_check_meanings(&plan->graph, warnings, err) ||
        !gi_outputs_find(&plan->graph, settings->purpose, &plan->outputs, err) ||
        (is_shard && !gi_take_shard(&plan->graph, settings, &plan->outputs, err)) ||
        !gi_outputs_choose_markers(&plan->graph, &plan->outputs, warnings, err))
        return false;
    for (int step = 0; step < pipeline->step_count; step++) {
        const struct gi_source *source = &plan->inputs.sources[step];
        if (source->images_left_out)
            gi_messages_add(warnings,
                            "[%s] %s: left out %zu image%s of other formats; choose with a pattern "
                            "such as *.fits",
                            pipeline->steps[step].name, source->args->path, source->images_left_out,
                            gi_plural(source->images_left_out));
    }
    gi_outputs_add_metadata(&plan->graph, &plan->outputs, warnings);
    return true;
}

static int files_of_a_worker(const struct gi_stages *stages)
{
    int reads = 0;
    for (int i = 0; i < stages->count; i++)
        reads = GI_MAX(reads, stages->all[i].read_count);
    return GI_MIN(reads, GI_OPEN_READERS + 1) + FILES_TO_WRITE;
}

/* Cuts and sizes the stages for these settings. After a failure, `*wanted_cap` is the --memory that
 * those stages need, or 0. */
static bool size_stages(struct gi_plan *plan, const struct gi_settings *settings,
                        uint64_t *wanted_cap, struct gi_error *err)
{
    gi_bands_free(&plan->host_bands);
    gi_stages_free(&plan->stages);
    plan->stages = (struct gi_stages){ 0 };
    bool *materialized = gi_choose_materialized(&plan->graph, settings);
    gi_stages_build(&plan->graph, materialized, &plan->stages);
    free(materialized);
    gi_size_rolling_stages(&plan->graph, settings, &plan->stages);
    int files_each = files_of_a_worker(&plan->stages);
    struct gi_band_limits limits = { .memory_bytes = settings->memory_bytes,
                                     .threads = threads_within_open_files(settings, files_each),
                                     .typed_bytes = plan->settings->memory_bytes,
                                     .max_rows = INT32_MAX };
    struct gi_bands on_device = { 0 };
    bool ok = gi_bands_choose(&plan->graph, &plan->stages, limits, &plan->host_bands, err);
    limits.on_device = true;
    ok = ok && (settings->device != GI_DEVICE_CUDA ||
                gi_bands_choose(&plan->graph, &plan->stages, limits, &on_device, err));
    *wanted_cap = GI_MAX(plan->host_bands.wanted_cap, on_device.wanted_cap);
    gi_bands_free(&on_device);
    return ok;
}

bool gi_plan_compile(struct gi_plan *plan, struct gi_error *err)
{
    struct gi_settings trial = *plan->settings;
    uint64_t wanted_cap;
    if (size_stages(plan, &trial, &wanted_cap, err))
        return gi_jobs_list(&plan->graph, &plan->stages, &plan->outputs, plan->settings,
                            &plan->jobs, err);
    /* With more memory the stages may be cut differently, or the GPU's need may come next. So the
     * advice is tried until it holds; each failure rewrites it. */
    while (wanted_cap > trial.memory_bytes) {
        trial.memory_bytes = wanted_cap;
        size_stages(plan, &trial, &wanted_cap, err);
    }
    return false;
}

void gi_plan_free(struct gi_plan *plan)
{
    gi_jobs_free(&plan->jobs);
    gi_outputs_free(&plan->outputs);
    gi_bands_free(&plan->host_bands);
    gi_stages_free(&plan->stages);
    gi_graph_free(&plan->graph);
    gi_inputs_free(&plan->inputs);
}

int gi_job_row_step(const struct gi_plan *plan, const struct gi_job *job)
{
    return gi_job_stage(plan, job)->kind != GI_STAGE_SAVE
               ? 1
               : gi_layout_row_step(&plan->outputs.all[job->output].layout, job->page);
}

/* The tallest block of the input files, in rows of the result. Tasks are multiples of it, since two
 * tasks that split a block would both decode it. */
static int tallest_block(const struct gi_plan *plan, const struct gi_job *job)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    int rows = 1;
    for (int at = 0; at < stage->instruction_count; at++) {
        if (stage->instructions[at].kind != GI_READ)
            continue;
        const struct gi_node *node = &plan->graph.nodes[stage->instructions[at].node];
        const struct gi_page *page =
            gi_frame_page(&plan->inputs, gi_node_frame(node, gi_job_input(plan, job, 0)));
        int block = GI_MIN(page->block_rows, page->shape.height);
        if (block > 1 && block == page->shape.height)
            return gi_job_shape(plan, job).height;
        if (block > 1)
            rows =
                GI_MAX(rows, (int)fmin(ceil(block / stage->instructions[at].scale), GI_MAX_HEIGHT));
    }
    return rows;
}

/* The most bytes that any instruction handles for one row of the result. */
static int64_t row_weight(const struct gi_plan *plan, const struct gi_job *job)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    double bytes = (double)gi_row_bytes(gi_job_shape(plan, job), GI_FLOAT32);
    for (const struct gi_instruction *instruction = stage->instructions;
         instruction <= gi_stage_last(stage); instruction++) {
        const struct gi_frame *frame =
            gi_node_frame(&plan->graph.nodes[instruction->node], gi_job_input(plan, job, 0));
        if (!instruction->cropped_by)
            bytes =
                fmax(bytes, (double)gi_row_bytes(frame->shape, GI_FLOAT32) * instruction->scale);
    }
    return (int64_t)bytes;
}

int gi_job_split_rows(const struct gi_plan *plan, const struct gi_job *job, int splits)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    const struct gi_stage_bands *bands = &plan->host_bands.stages[job->stage];
    struct gi_shape shape = gi_job_shape(plan, job);
    if (gi_stage_frame_op(&plan->graph, stage) || stage->kind == GI_STAGE_TABLE)
        return shape.height;

    int64_t row_bytes = row_weight(plan, job);
    int64_t rows = GI_MAX(GI_DIV_UP(shape.height, splits),
                          GI_DIV_UP(SMALLEST_TASK_BYTES, row_bytes * job->frame_count));

    const struct gi_layout *layout =
        job->output < 0 ? NULL : &plan->outputs.all[job->output].layout;
    bool is_ordered =
        layout && gi_layout_is_ordered(layout) && (splits > 1 || layout->page_count > 1);
    int64_t most = GI_DIV_UP(is_ordered ? ORDERED_TASK_BYTES : LARGEST_TASK_BYTES, row_bytes);
    rows = GI_MAX(GI_MIN(rows, GI_MAX(most, bands->rows)), bands->halo);

    int64_t block = tallest_block(plan, job), step = gi_job_row_step(plan, job);
    rows = GI_ROUND_UP(rows, block);
    return (int)GI_MIN(GI_ROUND_UP(rows, step), shape.height);
}

int gi_job_task_rows(const struct gi_plan *plan, const struct gi_job *job)
{
    /* With enough frames each task is a whole frame, since writes to one file are serialised. */
    int64_t workers = plan->host_bands.workers;
    int64_t frames = GI_MIN(plan->graph.nodes[gi_job_stage(plan, job)->result].frame_count,
                            plan->jobs.stage_counts[job->stage]);
    if (job->followers > 0) /* few such jobs fit in memory at once */
        frames = 1;
    return gi_job_split_rows(plan, job, workers == 1 ? 1 : (int)GI_DIV_UP(2 * workers, frames));
}
