#include "core/graph/pairing.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/graph/frame_ops.h"
#include "core/graph/lineage.h"
#include "core/graph/out_of_step.h"

/* "raw (a.tif, 640x480)" */
static char *describe(const struct gi_graph *graph, const struct gi_node *node, int position)
{
    const struct gi_frame *frame = gi_node_frame(node, position);
    struct gi_text text = { 0 };
    char *label = gi_frame_label(graph->inputs, frame);
    gi_text_printf(&text, "%s (%s, %dx%d", gi_node_name(graph, node), label, frame->shape.width,
                   frame->shape.height);
    if (frame->shape.channels > 1)
        gi_text_printf(&text, ", %d channels", frame->shape.channels);
    gi_text_add(&text, ")", 1);
    free(label);
    return gi_text_take(&text);
}

struct side {
    const struct gi_node *node;
    int position;
};

static bool misfit(const struct gi_graph *graph, struct side a, struct side b, const char *advice,
                   struct gi_error *err)
{
    char *first = describe(graph, a.node, a.position),
         *second = describe(graph, b.node, b.position);
    gi_error_set(err, GI_BAD_FILE, "%s does not fit %s: %s", second, first, advice);
    free(first);
    free(second);
    return false;
}

static bool check_fit(const struct gi_graph *graph, const struct gi_node *node, struct side a,
                      struct side b, struct gi_error *err)
{
    struct gi_shape first = gi_node_frame(a.node, a.position)->shape;
    struct gi_shape second = gi_node_frame(b.node, b.position)->shape;
    bool have_sizes = gi_node_has_pixels(a.node) && gi_node_has_pixels(b.node);
    if (have_sizes && (first.width != second.width || first.height != second.height))
        return misfit(graph, a, b, "they must have one size, so load only frames that do", err);
    bool joins = node->kernel && node->kernel->channels;
    if (!joins && first.channels != second.channels && first.channels != 1 && second.channels != 1)
        return misfit(graph, a, b,
                      "they must have as many channels, or one: load's channel key keeps one", err);
    return true;
}

static int joined_channels(const struct gi_graph *graph, const struct gi_node *node, int position)
{
    int count = 0;
    for (int i = 0; i < node->in_count; i++)
        count += gi_node_frame(&graph->nodes[node->in[i]], position)->shape.channels;
    return count;
}

/* An error text if the kernel crops outside the frame, or NULL. The caller frees it. */
static char *overreach(const struct gi_node *node, struct gi_size in, struct gi_size out)
{
    struct gi_rows all = { 0, out.height }, rows = node->kernel->rows(node->args, in, all);
    struct gi_span columns = node->kernel->columns(node->args, in, all);
    if (columns.first + columns.count <= in.width && rows.first + rows.count <= in.height)
        return NULL;
    return gi_sprintf("%dx%d at x %d, y %d reaches outside it", columns.count, rows.count,
                      columns.first, rows.first);
}

/* Turns the shape of the paired inputs into that of the kernel's output. */
static bool kernel_shape(const struct gi_graph *graph, const struct gi_node *node,
                         struct side leader, struct gi_shape *shape, struct gi_error *err)
{
    const struct gi_kernel *kernel = node->kernel;
    struct gi_size in = gi_shape_size(*shape), out = in;
    struct gi_span channels = { 0, shape->channels };
    const char *cause = kernel->size ? kernel->size(node->args, in, &out) : NULL;
    if (!cause && kernel->channels)
        cause =
            kernel->channels(node->args, joined_channels(graph, node, leader.position), &channels);
    char *outside = !cause && kernel->columns ? overreach(node, in, out) : NULL;
    if (!cause && !outside) {
        *shape = (struct gi_shape){ out.width, out.height, channels.count };
        return true;
    }
    char *what = describe(graph, leader.node, leader.position);
    gi_error_set(err, GI_BAD_FILE, "%s: %s", what, cause ? cause : outside);
    free(what);
    free(outside);
    return false;
}

static bool result_shape(const struct gi_graph *graph, const struct gi_node *node,
                         const struct gi_node *leader, int position, struct gi_shape *shape,
                         struct gi_error *err)
{
    if (node->frame_op)
        return gi_frame_op_result(graph, node, position, shape, err);
    struct side richest = { leader, position }, sized = richest;
    for (int i = 0; i < node->in_count; i++) {
        struct side other = { &graph->nodes[node->in[i]], position };
        if (other.node->frame_count == 0 || other.node == leader ||
            gi_is_weights_input(node->kernel, i, node->in_count))
            continue;
        if (!check_fit(graph, node, sized, other, err) ||
            !check_fit(graph, node, richest, other, err))
            return false;
        if (gi_node_frame(other.node, position)->shape.channels > 1)
            richest = other;
        if (!gi_node_has_pixels(sized.node))
            sized = other;
    }
    *shape = gi_node_frame(sized.node, position)->shape;
    shape->channels = gi_node_frame(richest.node, position)->shape.channels;
    return !node->kernel ||
           kernel_shape(graph, node, (struct side){ leader, position }, shape, err);
}

bool gi_check_counts(const struct gi_graph *graph, const struct gi_node *leader,
                     const struct gi_node *other, struct gi_error *err)
{
    return other->frame_count == leader->frame_count || gi_has_unknown_count(leader) ||
           gi_has_unknown_count(other) ||
           gi_fail(err, GI_BAD_FILE,
                   "%s has %d frame%s and %s has %d, but series pair by position: give them "
                   "equal counts with load's frames = START:STOP, or make one a single with "
                   "frames = 0 or a reduction; fields in load's path, such as {well}, pair by name",
                   gi_node_name(graph, leader), leader->frame_count,
                   gi_plural((uint64_t)leader->frame_count), gi_node_name(graph, other),
                   other->frame_count);
}

/* Whether fields, and not positions, say that input `i` goes with the leader. */
static bool is_matched(const struct gi_graph *graph, const struct gi_node *node,
                       const struct gi_node *leader, int i)
{
    for (int k = 0; k < node->in_count; k++)
        if (node->matched >> k & 1 && (k == i || &graph->nodes[node->in[k]] == leader))
            return true;
    return false;
}

static bool needs_a_bad_file(const struct gi_graph *graph, const struct gi_node *node,
                             const struct gi_node *leader, int position)
{
    bool index_unknown = gi_node_frame(leader, position)->index_unknown;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *in = &graph->nodes[node->in[i]];
        if (in->frame_count == 0)
            continue;
        if (in->is_series && position >= in->frame_count)
            return true;
        const struct gi_frame *frame = gi_node_frame(in, position);
        if (frame->failed ||
            (in->is_series && in->origin != leader->origin && !is_matched(graph, node, leader, i) &&
             (index_unknown || frame->index_unknown)))
            return true;
    }
    return index_unknown && gi_node_counts_frames(node);
}

static bool skip(const struct gi_graph *graph, const struct gi_node *node,
                 const struct gi_frame *frame, struct gi_error *err)
{
    return gi_inputs_skip(graph->inputs, graph->pipeline, node->step, "in",
                          graph->inputs->files[frame->file].image.path, err);
}

bool gi_pair_frames(const struct gi_graph *graph, struct gi_node *node,
                    struct gi_messages *warnings, struct gi_error *err)
{
    const struct gi_node *leader = gi_leading_input(graph, node);
    node->is_series = leader->is_series;
    node->frame_count = leader->frame_count;
    node->frames = leader->frames;
    node->origin = leader->origin;
    node->fields = leader->fields;
    if (!gi_check_frame_op_channels(graph, node, err))
        return false;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *other = &graph->nodes[node->in[i]];
        if (!other->is_series || other == leader || is_matched(graph, node, leader, i))
            continue;
        if (!gi_check_counts(graph, leader, other, err))
            return false;
        gi_warn_if_out_of_step(graph, node->step, leader, other, warnings);
    }
    for (int position = 0; position < node->frame_count; position++) {
        const struct gi_frame *frame = &node->frames[position];
        struct gi_shape shape = frame->shape;
        bool failed = needs_a_bad_file(graph, node, leader, position);
        if (!failed && !result_shape(graph, node, leader, position, &shape, err)) {
            if (!skip(graph, node, frame, err))
                return false;
            failed = true;
        }
        if (failed == frame->failed && memcmp(&shape, &frame->shape, sizeof shape) == 0)
            continue;
        gi_own_frames(node);
        node->frames[position].shape = shape;
        node->frames[position].failed = failed;
    }
    return true;
}

static bool reduce_group(const struct gi_graph *graph, struct gi_node *node, int position,
                         struct gi_error *err)
{
    const struct gi_node *series = &graph->nodes[node->in[0]];
    struct gi_group group = node->groups[position];
    struct gi_frame *result = &node->frames[position];
    struct side richest = { series, group.leader };
    if (node->in_count > 1) {
        richest = (struct side){ &graph->nodes[node->in[1]], 0 };
        *result = *richest.node->frames;
        result->axes.z = result->axes.t = -1;
        node->fields = richest.node->fields;
    }
    int known = group.leader; /* a frame that has a channel, once there is one */
    for (int i = 0; i < group.count && !result->failed; i++) {
        struct side side = { series, node->members[group.first + i] };
        const struct gi_frame *frame = &series->frames[side.position];
        if (series->frames[known].axes.channel < 0)
            known = side.position;
        result->failed =
            frame->failed || !(check_fit(graph, node, richest, side, err) &&
                               (node->mixes_channels ||
                                gi_check_one_channel(graph, series, known, side.position, err)));
        if (result->failed)
            return frame->failed || skip(graph, node, frame, err);
        if (frame->shape.channels > result->shape.channels) {
            result->shape = frame->shape;
            richest = side;
        }
    }
    return true;
}

bool gi_reduce_frames(const struct gi_graph *graph, struct gi_node *node, struct gi_error *err)
{
    for (int position = 0; position < node->frame_count; position++)
        if (!reduce_group(graph, node, position, err))
            return false;
    return true;
}
