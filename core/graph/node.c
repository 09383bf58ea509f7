#include "core/graph/node.h"

#include "core/base/memory.h"

const struct gi_node *gi_leading_input(const struct gi_graph *graph, const struct gi_node *node)
{
    const struct gi_node *leader = NULL;
    for (int i = 0, best = -1; i < node->in_count; i++) {
        const struct gi_node *in = &graph->nodes[node->in[i]];
        int rank = 4 * in->is_series + 2 * !(node->followers >> i & 1) + gi_node_has_pixels(in);
        if (in->frame_count > 0 && rank > best) {
            leader = in;
            best = rank;
        }
    }
    return leader;
}

const char *gi_node_name(const struct gi_graph *graph, const struct gi_node *node)
{
    while (!node->name && node->in_count > 0)
        node = gi_leading_input(graph, node);
    return node->name ? node->name : graph->pipeline->steps[node->step].name;
}

bool gi_has_unknown_count(const struct gi_node *node)
{
    for (int i = 0; i < node->frame_count; i++)
        if (node->frames[i].index_unknown)
            return true;
    return false;
}

void *gi_graph_own(struct gi_graph *graph, size_t bytes)
{
    return *GI_APPEND(graph->owned, graph->owned_count) = gi_alloc(1, bytes);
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
