#include "core/plan/lineage.h"

#include "core/base/memory.h"
#include "core/plan/pairing.h"

/* The frames of a series mostly have one map. */
static int number_map(struct gi_graph *graph, struct gi_affine map)
{
    if (graph->map_count == 0 || !gi_affine_equal(graph->maps[graph->map_count - 1], map))
        *GI_APPEND(graph->maps, graph->map_count) = map;
    return graph->map_count;
}

static void move_frames(struct gi_graph *graph, struct gi_node *node, const struct gi_node *leader)
{
    for (int position = 0; position < node->frame_count; position++) {
        if (node->frames[position].broken)
            continue;
        const struct gi_frame *from = &leader->frames[position];
        struct gi_affine step = node->kernel->to_input(node->args, gi_shape_size(from->shape));
        if (gi_affine_is_identity(step))
            continue;
        gi_own_frames(node);
        node->frames[position].map =
            number_map(graph, gi_affine_compose(gi_frame_map(graph, from), step));
    }
}

void gi_trace_lineage(struct gi_graph *graph, struct gi_node *node)
{
    const struct gi_node *leader = gi_leading_input(graph, node);
    const struct gi_kernel *kernel = node->kernel;
    node->keeps_units =
        leader->keeps_units && kernel && kernel->keeps_units && kernel->keeps_units(node->args);
    if (kernel && kernel->to_input)
        move_frames(graph, node, leader);
}

bool gi_check_one_channel(const struct gi_graph *graph, const struct gi_node *series, int first,
                          int other, struct gi_error *err)
{
    const struct gi_frame *a = &series->frames[first], *b = &series->frames[other];
    if (a->axes.channel < 0 || b->axes.channel < 0 || a->axes.channel == b->axes.channel)
        return true;
    char *a_label = gi_frame_label(graph->inputs, a), *b_label = gi_frame_label(graph->inputs, b);
    gi_error_set(err, GI_BAD_FILE,
                 "%s is channel %d of a hyperstack and %s is channel %d, which would be mixed: "
                 "keep one with load's channel = N",
                 a_label, a->axes.channel, b_label, b->axes.channel);
    free(a_label);
    free(b_label);
    return false;
}
