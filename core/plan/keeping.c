#include "core/plan/keeping.h"

#include "core/base/memory.h"
#include "core/plan/budget.h"

enum {
    /* Each band works out the rows round it again. Past this many, keeping a frame is cheaper. */
    COSTLY_HALO = 128,
    /* Past this many, a band might not fit in a texture. */
    LARGEST_HALO = 8192,
    /* Threads cannot share the decoding of a block, so one this large holds them up. */
    LARGE_BLOCK_BYTES = 1 << 20,
};

/* How a node is used by those after it. */
struct use {
    bool used;
    int stage;          /* a number for the stage that uses it */
    bool by_several;    /* stages */
    bool in_reduction;  /* which visits every frame for each band */
    bool out_of_order;  /* rows are read more than once, or not from the top down */
    bool in_windows;    /* each frame goes into several results */
    bool by_each_frame; /* it is a single, paired with many frames */
};

struct choosing {
    const struct gi_graph *graph;
    const struct gi_settings *settings;
    bool *kept;
    struct use *uses;
    int load_count;
};

bool gi_node_is_cyclic(const struct gi_node *node)
{
    return node->kernel && node->kernel->access &&
           node->kernel->access(node->args) == GI_ACCESS_CYCLIC;
}

static bool fits(const struct choosing *choosing, const struct gi_node *node)
{
    return gi_node_bytes(node) <= gi_budget(choosing->settings->memory_bytes, GI_SHARE_KEPT) / 4;
}

static int own_halo(const struct gi_graph *graph, const struct gi_node *node)
{
    if (node->kind != GI_NODE_MAP || !node->kernel->rows)
        return 0;
    struct gi_size in = gi_shape_size(graph->nodes[node->in[0]].largest);
    return node->kernel->rows(node->args, in, (struct gi_rows){ node->largest.height / 2, 1 })
               .count -
           1;
}

static bool halo_is_too_deep(const struct choosing *choosing, const struct gi_node *node, int halo)
{
    uint64_t halo_bytes = gi_node_bytes(node) / (uint64_t)node->largest.height * (uint64_t)halo;
    return halo > COSTLY_HALO &&
           (fits(choosing, node) || halo > LARGEST_HALO ||
            halo_bytes > gi_budget(choosing->settings->memory_bytes, GI_SHARE_BANDS) / 8);
}

static void cut_long_filter_chains(struct choosing *choosing)
{
    const struct gi_graph *graph = choosing->graph;
    int *halos = GI_NEW(int, (size_t)graph->node_count);
    for (gi_value value = 0; value < graph->node_count; value++) {
        const struct gi_node *node = &graph->nodes[value];
        int own = halos[value] = own_halo(graph, node);
        for (int i = 0; i < node->in_count && !node->members; i++) {
            gi_value in = node->in[i];
            if (own > 0 && halos[in] > 0 &&
                halo_is_too_deep(choosing, &graph->nodes[in], halos[in] + own))
                choosing->kept[in] = true;
            if (!choosing->kept[in])
                halos[value] = GI_MAX(halos[value], halos[in] + own);
        }
    }
    free(halos);
}

static bool should_keep_load(const struct choosing *choosing, const struct gi_node *node,
                             const struct use *use)
{
    const struct gi_source *source = node->source;
    if (!source->in_blocks)
        return use->by_each_frame && fits(choosing, node); /* the system caches the rest */
    if (use->by_each_frame || use->in_reduction || use->out_of_order ||
        choosing->load_count > GI_OPEN_READERS)
        return true;
    bool starves_threads =
        node->frame_count < choosing->settings->threads && source->block_bytes > LARGE_BLOCK_BYTES;
    return (use->by_several || starves_threads) && fits(choosing, node);
}

static bool should_keep(const struct choosing *choosing, const struct gi_node *node,
                        const struct use *use)
{
    if (node->kind == GI_NODE_CONSTANT)
        return false;
    if (node->kind == GI_NODE_LOAD)
        return should_keep_load(choosing, node, use);
    return node->members || node->kind == GI_NODE_MEASURE || use->by_each_frame ||
           use->in_windows || use->out_of_order ||
           (use->by_several && !use->in_reduction && fits(choosing, node));
}

static void note_use(struct use *use, int stage)
{
    use->by_several |= use->used && use->stage != stage;
    use->used = true;
    use->stage = stage;
}

static bool measures_in_rounds(const struct gi_node *node)
{
    struct gi_measure measure = node->measure;
    return measure.statistic == GI_STATISTIC_PERCENTILE ||
           measure.statistic == GI_STATISTIC_SUMMARY ||
           (measure.statistic == GI_STATISTIC_RANGE && (measure.low > 0 || measure.high < 100));
}

static void note_inputs(struct choosing *choosing, gi_value value)
{
    const struct gi_node *node = &choosing->graph->nodes[value];
    const struct use *own = &choosing->uses[value];
    bool kept = choosing->kept[value];
    for (int i = 0; i < node->in_count; i++) {
        struct use *use = &choosing->uses[node->in[i]];
        note_use(use, kept || own->by_several ? value : own->stage);
        use->in_reduction |= node->members || (!kept && own->in_reduction);
        use->out_of_order |= measures_in_rounds(node) || gi_node_is_cyclic(node);
        use->in_windows |= node->grouping.window > 1;
        use->by_each_frame |=
            node->frame_count > 1 && !choosing->graph->nodes[node->in[i]].is_series;
    }
    if (node->kind == GI_NODE_FOLD && node->in_count > 1)
        choosing->kept[node->in[1]] = true;
}

bool *gi_choose_kept(const struct gi_graph *graph, const struct gi_settings *settings)
{
    size_t count = (size_t)graph->node_count;
    struct choosing choosing = { graph, settings, GI_NEW(bool, count), GI_NEW(struct use, count),
                                 0 };
    for (gi_value value = 0; value < graph->node_count; value++)
        choosing.load_count += graph->nodes[value].kind == GI_NODE_LOAD;
    for (int i = 0; i < graph->sink_count; i++) {
        const struct gi_sink *sink = &graph->sinks[i];
        note_use(&choosing.uses[sink->value], graph->node_count + i);
        if (sink->range != GI_NO_VALUE)
            note_use(&choosing.uses[sink->range], graph->node_count + i);
    }
    cut_long_filter_chains(&choosing);
    for (gi_value value = graph->node_count - 1; value >= 0; value--) {
        const struct use *use = &choosing.uses[value];
        choosing.kept[value] = use->used && (choosing.kept[value] ||
                                             should_keep(&choosing, &graph->nodes[value], use));
        if (use->used)
            note_inputs(&choosing, value);
    }
    for (int i = 0; i < graph->sink_count; i++) /* a table takes its numbers as they come */
        if (graph->nodes[graph->sinks[i].value].kind == GI_NODE_MEASURE)
            choosing.kept[graph->sinks[i].value] = false;
    free(choosing.uses);
    return choosing.kept;
}
