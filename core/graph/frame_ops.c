#include "core/graph/frame_ops.h"

#include "core/base/memory.h"
#include "core/graph/grouping.h"
#include "core/graph/lineage.h"

static void collect(struct gi_frame_call *call)
{
    struct gi_shape shape = call->shapes.in[0];
    for (int i = 0; i < call->shapes.depth[0]; i++)
        for (int channel = 0; channel < shape.channels; channel++)
            call->copy(call, gi_image_plane(&call->out[i], channel),
                       gi_image_plane(&call->in[0][i], channel),
                       (size_t)shape.width * sizeof(float));
}

const struct gi_frame_op gi_collect_op = {
    .name = "collect",
    .use = GI_GROUP_TO_EACH,
    .one_channel_advice = "keep one with load's channel = N",
    .run = collect,
};

struct gi_frame_shapes gi_frame_op_shapes(const struct gi_graph *graph, const struct gi_node *node,
                                          int position)
{
    struct gi_frame_shapes shapes = { .in_count = node->in_count };
    int first = position;
    shapes.depth[0] = GI_MAX(node->depth, 1);
    if (node->members && position >= 0) {
        first = node->groups[position].leader;
        shapes.depth[0] = node->groups[position].count;
    }
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *in = &graph->nodes[node->in[i]];
        shapes.in[i] = position < 0 ? in->largest : gi_node_frame(in, i ? position : first)->shape;
        if (i > 0)
            shapes.depth[i] = in->frame_op == &gi_collect_op ? in->depth : 1;
    }
    return shapes;
}

/* It looks at the whole series, since channels that are kept apart are as wrong as mixed ones. */
bool gi_check_frame_op_channels(const struct gi_graph *graph, const struct gi_node *node,
                                struct gi_error *err)
{
    if (!node->frame_op || !node->frame_op->one_channel_advice)
        return true;
    const struct gi_node *series = &graph->nodes[node->in[0]];
    const struct gi_frame *first = NULL;
    for (const struct gi_frame *frame = series->frames;
         frame < series->frames + series->frame_count; frame++) {
        if (frame->failed || frame->axes.channel < 0)
            continue;
        first = first ? first : frame;
        if (frame->axes.channel == first->axes.channel)
            continue;
        char *a = gi_frame_label(graph->inputs, first), *b = gi_frame_label(graph->inputs, frame);
        gi_error_set(err, GI_BAD_FILE, "%s and %s are different channels of a hyperstack: %s", a, b,
                     node->frame_op->one_channel_advice);
        free(a);
        free(b);
        return false;
    }
    return true;
}

bool gi_has_slices(const struct gi_node *node)
{
    const struct gi_frame *first = node->frames;
    for (int i = 1; i < node->frame_count; i++)
        if (node->frames[i].file == first->file && node->frames[i].page != first->page &&
            node->frames[i].axes.channel == first->axes.channel)
            return true;
    return false;
}

bool gi_frame_op_result(const struct gi_graph *graph, const struct gi_node *node, int position,
                        struct gi_shape *shape, struct gi_error *err)
{
    struct gi_frame_shapes shapes = gi_frame_op_shapes(graph, node, position);
    struct gi_shape out = shapes.in[0];
    const char *cause =
        node->frame_op->shape ? node->frame_op->shape(node->args, &shapes, &out) : NULL;
    if (!cause) {
        *shape = out;
        return true;
    }
    char *label = gi_frame_label(graph->inputs, &node->frames[position]);
    gi_error_set(err, GI_BAD_FILE, "%s (%dx%d): %s", label, shapes.in[0].width, shapes.in[0].height,
                 cause);
    free(label);
    return false;
}

static bool check_same_shape(const struct gi_graph *graph, const struct gi_frame *a,
                             const struct gi_frame *b, struct gi_error *err)
{
    if (memcmp(&a->shape, &b->shape, sizeof a->shape) == 0)
        return true;
    char *a_label = gi_frame_label(graph->inputs, a), *b_label = gi_frame_label(graph->inputs, b);
    gi_error_set(err, GI_BAD_FILE,
                 "%s (%dx%dx%d) does not fit %s (%dx%dx%d): the frames of a group must have one "
                 "size and as many channels",
                 b_label, b->shape.width, b->shape.height, b->shape.channels, a_label,
                 a->shape.width, a->shape.height, a->shape.channels);
    free(a_label);
    free(b_label);
    return false;
}

/* Marks the result as failed if it needs a bad file. False if the whole run must stop. */
static bool check_group(const struct gi_graph *graph, struct gi_node *node, int position,
                        struct gi_error *err)
{
    const struct gi_node *series = &graph->nodes[node->in[0]];
    struct gi_group group = node->groups[position];
    struct gi_frame *result = &node->frames[position];
    const int *members = node->members + group.first;
    const struct gi_frame *culprit = result;
    bool fits = true, may_mix = node->frame_op->use == GI_GROUP_TO_ONE || node->mixes_channels;
    for (int i = 1; i < node->in_count; i++)
        result->failed |= gi_node_frame(&graph->nodes[node->in[i]], position)->failed;
    for (int i = 0; i < group.count; i++)
        result->failed |= series->frames[members[i]].failed;
    for (int i = 1; i < group.count && fits && !result->failed && series->kind != GI_NODE_MEASURE;
         i++) {
        culprit = &series->frames[members[i]];
        fits = check_same_shape(graph, &series->frames[members[0]], culprit, err) &&
               (may_mix || gi_check_one_channel(graph, series, members[0], members[i], err));
    }
    if (result->failed || (fits && gi_frame_op_result(graph, node, position, &result->shape, err)))
        return true;
    result->failed = true;
    return gi_inputs_skip(graph->inputs, graph->pipeline, node->step, "in",
                          graph->inputs->files[culprit->file].image.path, err);
}

static void find_ranks(struct gi_node *node)
{
    node->ranks = GI_NEW(int, (size_t)node->frame_count);
    for (int at = 0; at < node->frame_count; at++)
        node->ranks[node->members[at]] = at - node->groups[node->members[at]].first;
}

/* Narrows each frame's group to its partner and itself. */
static void pick_partners(struct gi_node *node)
{
    int *pairs = GI_NEW(int, 2 * (size_t)node->frame_count);
    for (int position = 0; position < node->frame_count; position++) {
        int rank = node->ranks[position], *pair = pairs + 2 * position;
        int partner = node->frame_op->use == GI_WITH_FIRST ? 0 : GI_MAX(rank - 1, 0);
        pair[0] = node->members[node->groups[position].first + partner];
        pair[1] = position;
        node->groups[position] = (struct gi_group){ 2 * position, rank ? 2 : 1, position };
    }
    free(node->members);
    free(node->ranks);
    node->members = pairs;
    node->ranks = NULL;
    node->depth = GI_MIN(node->depth, 2);
}

/* With a run for each frame, another input may be a series that has the same frames. */
static bool takes_partner(const struct gi_graph *graph, const struct gi_node *node, int input)
{
    enum gi_frame_use use = node->frame_op->use;
    return (use == GI_WITH_FIRST || use == GI_WITH_PREVIOUS) &&
           graph->nodes[node->in[input]].origin == graph->nodes[node->in[0]].origin;
}

bool gi_group_for_frame_op(const struct gi_graph *graph, struct gi_node *node,
                           struct gi_messages *warnings, struct gi_error *err)
{
    const struct gi_frame_op *op = node->frame_op;
    bool keeps_frames = op->use != GI_GROUP_TO_ONE && op != &gi_collect_op;
    for (int i = 1; i < node->in_count; i++)
        if (graph->nodes[node->in[i]].is_series && !takes_partner(graph, node, i))
            return gi_fail(err, GI_BAD_FILE,
                           "%s is a series, but here it must be a single frame: pick one with "
                           "load's frames = N",
                           graph->nodes[node->in[i]].name ? graph->nodes[node->in[i]].name
                                                          : "an operand");
    if (keeps_frames) { /* a rolling window that holds the whole group, wherever it stands */
        node->grouping.lead = graph->nodes[node->in[0]].frame_count;
        node->grouping.window = 2 * node->grouping.lead;
    }
    if (!gi_check_frame_op_channels(graph, node, err) ||
        !gi_group_frames(graph, node, warnings, err))
        return false;
    node->keeps_units =
        graph->nodes[node->in[0]].keeps_units && op->keeps_units && op->keeps_units(node->args);
    if (keeps_frames)
        find_ranks(node);
    if (op->use == GI_WITH_FIRST || op->use == GI_WITH_PREVIOUS)
        pick_partners(node);

    for (int position = 0; position < node->frame_count; position++)
        if (gi_node_rank(node, position) == 0 && !check_group(graph, node, position, err))
            return false;
    for (int position = 0; position < node->frame_count && node->ranks; position++) {
        const struct gi_frame *first = &node->frames[node->members[node->groups[position].first]];
        node->frames[position].shape = first->shape;
        node->frames[position].failed = first->failed;
    }
    return true;
}
