#include "core/plan/materialize.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/plan/budget.h"
#include "core/plan/outputs.h"

enum {
    /* Each band recomputes its halo. Past this many rows, materializing the input is cheaper. */
    COSTLY_HALO = 128,
    /* Past this many, a band might not fit in a texture. */
    LARGEST_HALO = 8192,
    /* Threads cannot share the decoding of a block, so one this large holds them up. */
    LARGE_BLOCK_BYTES = 1 << 20,
};

/* How a node is used by those after it. */
struct use {
    bool used;
    int stage;                  /* a number for the stage that uses it */
    bool by_several;            /* stages */
    bool in_reduction;          /* which visits every frame for each band */
    bool out_of_order;          /* rows are read more than once, or not from the top down */
    bool in_windows;            /* each frame goes into several results */
    bool by_each_frame;         /* it is a single, paired with many frames */
    int row_class, row_classes; /* the latest user's, and at least how many there are */
    bool backward;              /* bands come from the bottom up */
    bool across;                /* each band takes some columns of every row */
    bool in_full;               /* rather than only a part that a kernel cuts out */
};

struct choosing {
    const struct gi_graph *graph;
    const struct gi_settings *settings;
    bool *materialized;
    struct use *uses;
    int load_count;
};

static enum gi_access access_of(const struct gi_node *node)
{
    return gi_kernel_access(node->kernel, node->args);
}

static bool crops(const struct gi_node *node)
{
    return node->kernel && node->kernel->columns && access_of(node) == GI_ACCESS_FORWARD;
}

static struct gi_affine to_input(const struct gi_graph *graph, const struct gi_node *node)
{
    if (!node->kernel || !node->kernel->to_input)
        return gi_affine_shift(0, 0);
    return node->kernel->to_input(node->args, gi_shape_size(graph->nodes[node->in[0]].largest));
}

double gi_node_row_scale(const struct gi_graph *graph, const struct gi_node *node)
{
    return fabs(to_input(graph, node).yy);
}

int gi_input_row_class(const struct gi_graph *graph, gi_value value, int row_class)
{
    const struct gi_node *node = &graph->nodes[value];
    struct gi_affine map = to_input(graph, node);
    bool reads_elsewhere = access_of(node) != GI_ACCESS_FORWARD || crops(node) || map.yy != 1 ||
                           fabs(map.y0) > COSTLY_HALO;
    return reads_elsewhere ? value + 1 : row_class;
}

static bool fits(const struct choosing *choosing, const struct gi_node *node)
{
    return gi_node_bytes(node) <= gi_budget(choosing->settings->memory_bytes, GI_BUDGET_FRAMES) / 4;
}

static int own_halo(const struct gi_graph *graph, const struct gi_node *node)
{
    if (node->kind != GI_NODE_MAP || !node->kernel->rows || access_of(node) == GI_ACCESS_ACROSS)
        return 0;
    struct gi_size in = gi_shape_size(graph->nodes[node->in[0]].largest);
    return node->kernel->rows(node->args, in, (struct gi_rows){ node->largest.height / 2, 1 })
               .count -
           1;
}

static bool halo_is_too_deep(const struct choosing *choosing, const struct gi_node *node,
                             double halo)
{
    uint64_t halo_bytes = gi_node_bytes(node) / (uint64_t)node->largest.height * (uint64_t)halo;
    return halo > COSTLY_HALO &&
           (fits(choosing, node) || halo > LARGEST_HALO ||
            halo_bytes > gi_budget(choosing->settings->memory_bytes, GI_BUDGET_BANDS) / 8);
}

static void cut_long_filter_chains(struct choosing *choosing)
{
    const struct gi_graph *graph = choosing->graph;
    /* For one row of each node, in rows of the sources: its halo, and the rows that it is made
     * from. */
    double *halos = GI_NEW(double, (size_t)graph->node_count);
    double *scales = GI_NEW(double, (size_t)graph->node_count);
    for (gi_value value = 0; value < graph->node_count; value++) {
        const struct gi_node *node = &graph->nodes[value];
        double own = halos[value] = own_halo(graph, node);
        double own_scale = scales[value] = fmax(gi_node_row_scale(graph, node), 1);
        bool flows = !node->members && !node->frame_op && !node->is_picked &&
                     access_of(node) != GI_ACCESS_ACROSS;
        for (int i = 0; i < node->in_count && flows; i++) {
            gi_value in = node->in[i];
            double halo = halos[in] + own * scales[in];
            if (own > 0 && halos[in] > 0 && halo_is_too_deep(choosing, &graph->nodes[in], halo))
                choosing->materialized[in] = true;
            if (choosing->materialized[in])
                continue;
            halos[value] = fmax(halos[value], halo);
            scales[value] = fmax(scales[value], own_scale * scales[in]);
        }
    }
    free(scales);
    free(halos);
}

static bool should_materialize_load(const struct choosing *choosing, const struct gi_node *node,
                                    const struct use *use)
{
    const struct gi_source *source = node->source;
    if (!source->in_blocks)
        return use->by_each_frame && fits(choosing, node); /* otherwise the page cache serves */
    if (use->by_each_frame || use->in_reduction || use->out_of_order || use->backward ||
        choosing->load_count + use->row_classes - 1 > GI_OPEN_READERS)
        return true;
    bool is_one_block = source->block_bytes >= source->row_bytes * (size_t)node->largest.height;
    if (!use->in_full && !(use->by_several && is_one_block))
        return false;
    bool starves_threads =
        node->frame_count < choosing->settings->threads && source->block_bytes > LARGE_BLOCK_BYTES;
    return (use->by_several || starves_threads) && fits(choosing, node);
}

/* Materializing a crop of a file is cheaper than decoding and storing the whole file. */
static bool crops_a_load(const struct choosing *choosing, const struct gi_node *node,
                         const struct use *use)
{
    const struct gi_source *source =
        crops(node) ? choosing->graph->nodes[node->in[0]].source : NULL;
    return source && source->in_blocks && (use->in_reduction || use->backward);
}

static bool should_materialize(const struct choosing *choosing, const struct gi_node *node,
                               const struct use *use)
{
    if (node->kind == GI_NODE_CONSTANT || node->kind == GI_NODE_WEIGHTS ||
        node->kind == GI_NODE_FIELD || node->is_copied)
        return false;
    if (use->across || gi_node_reindexes(node))
        return true;
    if (node->kind == GI_NODE_LOAD)
        return should_materialize_load(choosing, node, use);
    return crops_a_load(choosing, node, use) || use->row_classes > 1 || node->members ||
           node->frame_op || use->by_each_frame || use->in_windows || use->out_of_order ||
           (use->by_several && !use->in_reduction && fits(choosing, node));
}

static void note_use(struct use *use, int stage, int row_class, bool in_full)
{
    use->row_classes += !use->used || use->row_class != row_class;
    use->row_class = row_class;
    use->in_full |= in_full;
    use->by_several |= use->used && use->stage != stage;
    use->used = true;
    use->stage = stage;
}

/* One thread computes the bands of a frame operation's first input. With few runs, the other
 * threads can only help if that input is a stage of its own. */
static bool leaves_threads_idle(const struct choosing *choosing, const struct gi_node *node)
{
    const struct gi_node *in = &choosing->graph->nodes[node->in[0]];
    int runs = node->ranks ? node->frame_count / node->depth : node->frame_count;
    return gi_frame_op_holds_frames(node->frame_op) &&
           choosing->settings->device != GI_DEVICE_CUDA &&
           2 * runs <= choosing->settings->threads &&
           gi_node_bytes(in) * (uint64_t)GI_MAX(node->depth, 1) <=
               gi_budget(choosing->settings->memory_bytes, GI_BUDGET_FRAMES) / 4;
}

static void note_frame_op_inputs(struct choosing *choosing, gi_value value)
{
    const struct gi_node *node = &choosing->graph->nodes[value];
    const struct gi_frame_op *op = node->frame_op;
    for (int i = 0; i < node->in_count; i++) {
        note_use(&choosing->uses[node->in[i]], value, 0, true);
        choosing->materialized[node->in[i]] |= i > 0 || leaves_threads_idle(choosing, node);
    }
    struct use *use = &choosing->uses[node->in[0]];
    use->out_of_order |= (op->streams && op->streams(node->args) > 1) || op->use == GI_WITH_FIRST ||
                         op->use == GI_WITH_PREVIOUS;
    use->by_each_frame |= node->frame_count > 1 && !choosing->graph->nodes[node->in[0]].is_series;
}

static void note_inputs(struct choosing *choosing, gi_value value)
{
    const struct gi_node *node = &choosing->graph->nodes[value];
    const struct use *own = &choosing->uses[value];
    bool materialized = choosing->materialized[value];
    int row_class = gi_input_row_class(choosing->graph, value, materialized ? 0 : own->row_class);
    for (int i = 0; i < node->in_count; i++) {
        struct use *use = &choosing->uses[node->in[i]];
        note_use(use, materialized || own->by_several ? value : own->stage, row_class,
                 !crops(node));
        use->in_reduction |= node->members || (!materialized && own->in_reduction);
        use->out_of_order |= access_of(node) == GI_ACCESS_CYCLIC;
        use->backward |= access_of(node) == GI_ACCESS_BACKWARD || (!materialized && own->backward);
        use->across |= access_of(node) == GI_ACCESS_ACROSS;
        use->in_windows |= node->grouping.window > 1;
        use->by_each_frame |=
            node->frame_count > 1 && !choosing->graph->nodes[node->in[i]].is_series;
    }
    if (gi_node_reindexes(node))
        choosing->materialized[node->in[0]] = true;
    if (node->kind == GI_NODE_FOLD && node->in_count > 1)
        choosing->materialized[node->in[1]] = true;
}

bool *gi_choose_materialized(const struct gi_graph *graph, const struct gi_settings *settings)
{
    size_t count = (size_t)graph->node_count;
    struct choosing choosing = { graph, settings, GI_NEW(bool, count), GI_NEW(struct use, count),
                                 0 };
    for (gi_value value = 0; value < graph->node_count; value++)
        choosing.load_count += graph->nodes[value].kind == GI_NODE_LOAD;
    for (int i = 0; i < graph->sink_count; i++) {
        const struct gi_sink *sink = &graph->sinks[i];
        note_use(&choosing.uses[sink->value], graph->node_count + i, 0, true);
        choosing.materialized[sink->value] |= gi_pages_of_frame(graph, sink, 0) > 1;
        if (sink->range != GI_NO_VALUE)
            note_use(&choosing.uses[sink->range], graph->node_count + i, 0, true);
    }
    cut_long_filter_chains(&choosing);
    for (gi_value value = graph->node_count - 1; value >= 0; value--) {
        const struct use *use = &choosing.uses[value];
        choosing.materialized[value] =
            use->used && (choosing.materialized[value] ||
                          should_materialize(&choosing, &graph->nodes[value], use));
        if (use->used)
            (graph->nodes[value].frame_op ? note_frame_op_inputs : note_inputs)(&choosing, value);
    }

    free(choosing.uses);
    return choosing.materialized;
}
