#include "core/graph/meanings.h"

#include "core/base/memory.h"
#include "core/graph/cautions.h"

enum mismatch { SCALES, DISPLAY, MISMATCHES };

static const char *const mismatch_texts[MISMATCHES] = {
    [SCALES] = "differ in scale or offset, but their stored values are combined; load's scaled = "
               "true applies them first",
    [DISPLAY] = "differ in orientation or min-is-white, but are combined as they are stored",
};

struct checking {
    struct gi_graph *graph;
    struct gi_messages *warnings;
    bool (*warned)[MISMATCHES]; /* by step */
};

static const struct gi_load_args *load_of(const struct gi_graph *graph,
                                          const struct gi_frame *frame)
{
    return graph->inputs->files[frame->file].args;
}

static bool is_unscaled(const struct gi_graph *graph, const struct gi_frame *frame)
{
    const struct gi_page *page = gi_frame_page(graph->inputs, frame);
    return page->scaling == GI_SCALE_UNKNOWN ||
           (page->scales && !gi_frame_reading(graph->inputs, frame).scales);
}

/* The scale that has yet to be applied to one of the frame's channels. */
static struct gi_scale pending_scale(const struct gi_graph *graph, const struct gi_frame *frame,
                                     int channel)
{
    const struct gi_page *page = gi_frame_page(graph->inputs, frame);
    int picked = gi_frame_picked_channel(graph->inputs, frame);
    if (!page->scales || !is_unscaled(graph, frame))
        return gi_scale_of(1, 0);
    return page->scales[GI_MIN(picked >= 0 ? picked : channel, page->shape.channels - 1)];
}

static bool scales_differ(const struct gi_graph *graph, const struct gi_frame *a,
                          const struct gi_frame *b)
{
    if (!gi_frame_page(graph->inputs, a)->scales && !gi_frame_page(graph->inputs, b)->scales)
        return false;
    for (int channel = 0; channel < GI_MAX(a->shape.channels, b->shape.channels); channel++)
        if (!gi_scales_equal(pending_scale(graph, a, channel), pending_scale(graph, b, channel)))
            return true;
    return false;
}

static int display_of(const struct gi_graph *graph, const struct gi_frame *frame)
{
    const struct gi_page_tags *tags = gi_frame_page(graph->inputs, frame)->tags;
    return tags ? 2 * tags->orientation + (tags->colours == GI_MIN_IS_WHITE) : 0;
}

static void warn(struct checking *checking, const struct gi_node *node, enum mismatch mismatch,
                 const struct gi_frame *a, const struct gi_frame *b)
{
    const struct gi_graph *graph = checking->graph;
    if (checking->warned[node->step][mismatch])
        return;
    checking->warned[node->step][mismatch] = true;
    char *a_label = gi_frame_label(graph->inputs, a), *b_label = gi_frame_label(graph->inputs, b);
    gi_messages_add(checking->warnings, "[%s] %s and %s %s",
                    graph->pipeline->steps[node->step].name, a_label, b_label,
                    mismatch_texts[mismatch]);
    free(a_label);
    free(b_label);
}

static void check_pair(struct checking *checking, struct gi_node *node, const struct gi_frame *a,
                       const struct gi_frame *b)
{
    const struct gi_graph *graph = checking->graph;
    if (a->failed || b->failed)
        return;
    /* A frame that was flipped or turned may have been so to match the other. Masks are often
     * min-is-white, so operands may differ in that. */
    int difference = display_of(graph, a) ^ display_of(graph, b);
    if (a->map == b->map && difference > !node->members)
        warn(checking, node, DISPLAY, a, b);
    if (!scales_differ(graph, a, b))
        return;
    node->keeps_units = false;
    if ((is_unscaled(graph, a) && !load_of(graph, a)->has_scaled) ||
        (is_unscaled(graph, b) && !load_of(graph, b)->has_scaled))
        warn(checking, node, SCALES, a, b);
}

static void check_members(struct checking *checking, struct gi_node *node)
{
    const struct gi_node *series = &checking->graph->nodes[node->in[0]];
    for (int position = 0; position < node->frame_count && series->keeps_units; position++) {
        struct gi_group group = node->groups[position];
        for (int i = 0; i < group.count; i++)
            check_pair(checking, node, &series->frames[group.leader],
                       &series->frames[node->members[group.first + i]]);
    }
}

/* Operands that have been through arithmetic may have been scaled by hand. */
static void check_operands(struct checking *checking, struct gi_node *node)
{
    const struct gi_node *first = NULL;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *operand = &checking->graph->nodes[node->in[i]];
        bool is_condition = node->opcode == GI_OP_WHERE && i == 0;
        if (!operand->keeps_units || operand->kind == GI_NODE_MEASURE || is_condition)
            continue;
        for (int position = 0; first && position < node->frame_count; position++)
            if (position < first->frame_count || !first->is_series)
                if (position < operand->frame_count || !operand->is_series)
                    check_pair(checking, node, gi_node_frame(first, position),
                               gi_node_frame(operand, position));
        first = first ? first : operand;
    }
}

/* Of the first image that went into a measurement, and has a scale that `load` has not settled. */
static void tally_unscaled(const struct gi_graph *graph, const struct gi_node *node,
                           struct gi_file_tally *files)
{
    if (node->kind == GI_NODE_MEASURE) {
        for (int i = 0; i < node->in_count && files->count == 0; i++)
            tally_unscaled(graph, &graph->nodes[node->in[i]], files);
        return;
    }
    for (int position = 0, last_file = -1; position < node->frame_count; position++) {
        const struct gi_frame *frame = &node->frames[position];
        if (frame->file != last_file && is_unscaled(graph, frame) &&
            !load_of(graph, frame)->has_scaled) {
            gi_file_tally_add(files, graph->inputs->files[frame->file].image.path);
            last_file = frame->file;
        }
    }
}

/* A table has no place for a scale, so nothing else would show that it is missing. */
static void check_table(const struct checking *checking, const struct gi_sink *sink)
{
    const struct gi_graph *graph = checking->graph;
    struct gi_file_tally files = { 0 };
    tally_unscaled(graph, &graph->nodes[sink->value], &files);
    gi_messages_add_tally(checking->warnings, graph->pipeline->steps[sink->step].name, &files,
                          "the table is of stored values, without the file's scale and offset; "
                          "load's scaled = true applies them");
}

static bool check_load(const struct gi_graph *graph, int step, struct gi_messages *warnings,
                       struct gi_error *err)
{
    const struct gi_source *source = &graph->inputs->sources[step];
    gi_warn_of_unread(graph->inputs, step, graph->pipeline->steps[step].name, warnings);
    for (int i = 0; i < source->frame_count && source->args->scaled; i++) {
        if (gi_frame_page(graph->inputs, &source->frames[i])->scaling != GI_SCALE_UNKNOWN)
            continue;
        gi_error_set(
            err, GI_BAD_FILE,
            "%s: its calibration is a curve, and scaled applies only a scale and an offset",
            graph->inputs->files[source->frames[i].file].image.path);
        return gi_step_blame(graph->pipeline, &graph->pipeline->steps[step], "scaled", err);
    }
    return true;
}

bool gi_check_meanings(struct gi_graph *graph, struct gi_messages *warnings, struct gi_error *err)
{
    const struct gi_pipeline *pipeline = graph->pipeline;
    for (int step = 0; step < pipeline->step_count; step++)
        if (pipeline->steps[step].op->role == GI_ROLE_LOAD &&
            !check_load(graph, step, warnings, err))
            return false;
    struct checking checking = { graph, warnings,
                                 gi_alloc((size_t)pipeline->step_count, sizeof *checking.warned) };
    for (struct gi_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        const struct gi_node *leader = gi_leading_input(graph, node);
        node->keeps_units &= !leader || leader->keeps_units;
        if (node->members && node->kind != GI_NODE_MEASURE)
            check_members(&checking, node);
        else if (node->kind == GI_NODE_POINTWISE)
            check_operands(&checking, node);
    }
    for (const struct gi_sink *sink = graph->sinks; sink < graph->sinks + graph->sink_count; sink++)
        if (pipeline->steps[sink->step].op->role != GI_ROLE_SAVE)
            check_table(&checking, sink);
    free(checking.warned);
    return true;
}
