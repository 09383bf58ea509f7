#include "core/graph/node.h"

#include "core/base/memory.h"

static int rank(const struct gi_node *node)
{
    return 2 * node->is_series + (node->kind != GI_NODE_MEASURE);
}

const struct gi_node *gi_leading_input(const struct gi_graph *graph, const struct gi_node *node)
{
    const struct gi_node *leader = NULL;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *in = &graph->nodes[node->in[i]];
        if (in->frame_count > 0 && (!leader || rank(in) > rank(leader)))
            leader = in;
    }
    return leader;
}

void gi_own_frames(struct gi_node *node)
{
    if (node->owns_frames)
        return;
    size_t count = (size_t)node->frame_count;
    node->frames =
        memcpy(GI_NEW(struct gi_frame, count), node->frames, count * sizeof *node->frames);
    node->owns_frames = true;
}
