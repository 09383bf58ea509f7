#include "core/plan/cost_model.h"

/* Nanoseconds for a byte of samples, with the files in memory. */
static const double READ_NS = 0.15, DECODE_NS = 2, WRITE_NS = 0.4, ENCODE_NS = 4;
static const double BUS_NS = 0.025;
/* For a sample in a kernel that names no cost. */
static const double KERNEL_NS = 0.1;

static double kernel_ns(const struct gi_kernel *kernel, const void *args)
{
    return kernel && kernel->cost ? kernel->cost(args) : KERNEL_NS;
}

static double frame_bytes(struct gi_shape shape, enum gi_sample_type type)
{
    return (double)gi_row_bytes(shape, type) * shape.height;
}

struct gi_cost gi_row_cost(const struct gi_plan *plan, const struct gi_job *job)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    struct gi_shape shape = gi_job_shape(plan, job);
    struct gi_cost ns = { 0 };
    for (const struct gi_instruction *instruction = stage->instructions;
         instruction <= gi_stage_last(stage); instruction++) {
        if (instruction->kind == GI_WEIGHTS || instruction->kind == GI_FETCH_NUMBERS)
            continue;
        const struct gi_frame *frame =
            gi_node_frame(&plan->graph.nodes[instruction->node], gi_job_input(plan, job, 0));
        const struct gi_page *page = gi_frame_page(&plan->inputs, frame);
        double fraction =
            instruction->scale * shape.height / frame->shape.height; /* under 1 before a crop */
        if (instruction->kind == GI_READ)
            ns.files += fraction * frame_bytes(page->shape, page->type) *
                        (page->compressed ? DECODE_NS : READ_NS);
        if (instruction->kind == GI_READ)
            ns.bus += fraction * frame_bytes(page->shape, page->type) * BUS_NS;
        else if (instruction->kind == GI_FETCH && plan->graph.nodes[instruction->node].is_series)
            ns.bus += fraction * frame_bytes(frame->shape, GI_FLOAT32) * BUS_NS;
        ns.kernels += fraction * frame_bytes(frame->shape, GI_UINT8) *
                      kernel_ns(instruction->kernel, instruction->args);
    }
    const struct gi_node *node = &plan->graph.nodes[stage->result];
    if (gi_stage_frame_op(&plan->graph, stage)) {
        const struct gi_node *in = &plan->graph.nodes[node->in[0]];
        if (node->frame_op->cost)
            ns.kernels +=
                frame_bytes(gi_node_frame(in, gi_job_input(plan, job, 0))->shape, GI_UINT8) *
                node->frame_op->cost(node->args);
    } else if (stage->kind == GI_STAGE_SAVE) {
        const struct gi_layout *layout = &plan->outputs.all[job->output].layout;
        ns.files += frame_bytes(shape, layout->type) *
                    (gi_layout_is_ordered(layout) ? ENCODE_NS : WRITE_NS);
    } else if (stage->kind == GI_STAGE_FOLD || stage->kind == GI_STAGE_GATHER) {
        ns.kernels += frame_bytes(shape, GI_UINT8) * kernel_ns(node->kernel, node->args);
    }
    struct gi_cost row = { 0 };
    gi_cost_add(&row, ns, 1e-9 * job->frame_count / shape.height);
    if (stage->kind == GI_STAGE_SAVE || gi_stage_materializes(stage))
        row.bus += 1e-9 * BUS_NS * (double)gi_row_bytes(shape, GI_FLOAT32) *
                   (job->frame_count ? 1 + job->followers : 0);
    return row;
}

struct gi_cost gi_plan_cost(const struct gi_plan *plan)
{
    struct gi_cost total = { 0 };
    for (const struct gi_job *job = plan->jobs.all; job < plan->jobs.all + plan->jobs.count; job++)
        gi_cost_add(&total, gi_row_cost(plan, job), gi_job_shape(plan, job).height);
    return total;
}
