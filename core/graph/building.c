#include "core/graph/building.h"

#include "core/base/memory.h"
#include "core/graph/frame_ops.h"
#include "core/graph/grouping.h"
#include "core/graph/lineage.h"
#include "core/graph/mosaics.h"
#include "core/graph/pairing.h"
#include "kernels/samples/unpack.h"

enum { MAX_NODES = 200000 };

static void find_largest(struct gi_node *node)
{
    bool all_failed = true;
    for (int i = 0; i < node->frame_count; i++)
        all_failed &= node->frames[i].failed;
    for (int i = 0; i < node->frame_count; i++) {
        struct gi_shape shape = node->frames[i].shape;
        if (node->frames[i].failed && !all_failed)
            continue;
        node->largest.width = GI_MAX(node->largest.width, shape.width);
        node->largest.height = GI_MAX(node->largest.height, shape.height);
        node->largest.channels = GI_MAX(node->largest.channels, shape.channels);
    }
}

static void pick_frames(const struct gi_node *from, struct gi_node *node)
{
    node->is_series = from->is_series;
    node->fields = from->fields;
    node->keeps_units = from->keeps_units && node->kind != GI_NODE_FIELD;
    node->pass = from->pass;
    node->origin = node->picks ? node->picks : from->origin;
    node->frames = from->frames;
    if (!node->picks && node->kind != GI_NODE_FIELD)
        return;
    node->frames = GI_NEW(struct gi_frame, (size_t)node->frame_count);
    node->owns_frames = true;
    node->ranks = from->ranks && node->in_count > 0 ? GI_NEW(int, (size_t)node->frame_count) : NULL;
    for (int i = 0; i < node->frame_count; i++) {
        int pick = node->picks ? node->picks[i] : i;
        node->frames[i] = from->frames[GI_MAX(pick, 0)];
        node->frames[i].failed |= pick < 0;
        if (node->kind == GI_NODE_FIELD)
            node->frames[i].shape.channels = 1;
        if (node->ranks)
            node->ranks[i] = gi_node_rank(from, GI_MAX(pick, 0));
    }
}

static bool set_frames(struct gi_building *building, struct gi_node *node)
{
    if (node->is_picked) {
        pick_frames(&building->graph->nodes[node->picked_from], node);
        return true;
    }
    switch (node->kind) {
    case GI_NODE_CONSTANT:
    case GI_NODE_WEIGHTS:
        return true;
    case GI_NODE_LOAD:
        node->is_series = node->source->is_series;
        node->frame_count = node->source->frame_count;
        node->origin = node->frames = node->source->frames;
        node->fields = node->source->fields;
        node->keeps_units = true;
        return true;
    default:
        if (node->frame_op && node->frame_op->use != GI_EACH_FRAME)
            return gi_group_for_frame_op(building->graph, node, building->warnings, building->err);
        if (node->kind == GI_NODE_FOLD || node->kind == GI_NODE_GATHER)
            return gi_group_frames(building->graph, node, building->warnings, building->err) &&
                   gi_reduce_frames(building->graph, node, building->err);
        if (!gi_pair_frames(building->graph, node, building->warnings, building->err))
            return false;
        gi_trace_lineage(building->graph, node);
        return gi_read_mosaics(building->graph, node, building->warnings, building->err);
    }
}

static void match(struct gi_building *building, const gi_value *operands, int count)
{
    free(building->matching.sides);
    building->first_reindexed = building->graph->node_count;
    building->failed = !gi_match_series(building->graph, building->step, operands, count,
                                        &building->matching, building->warnings, building->err);
}

static gi_value reindex_once(struct gi_building *building, gi_value value, const int *picks)
{
    const struct gi_graph *graph = building->graph;
    for (gi_value made = building->first_reindexed; made < graph->node_count; made++)
        if (graph->nodes[made].picks == picks && graph->nodes[made].picked_from == value)
            return made;
    return gi_reindex(building, value, picks, building->matching.frame_count);
}

static bool mixes_series(const struct gi_graph *graph, const struct gi_node *node)
{
    const void *origin = NULL;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *in = &graph->nodes[node->in[i]];
        if (in->is_series && origin && in->origin != origin)
            return true;
        origin = in->is_series ? in->origin : origin;
    }
    return false;
}

/* A series is reindexed only where it meets another, so work on a master alone is done once. */
static void align_inputs(struct gi_building *building, struct gi_node *node)
{
    bool is_grouped = node->frame_op && node->frame_op->use != GI_EACH_FRAME;
    if (is_grouped || !(mixes_series(building->graph, node) || gi_node_counts_frames(node)))
        return;
    if (!building->matches_step)
        match(building, node->in, node->in_count);
    for (int i = 0; i < node->in_count && !building->failed; i++) {
        const struct gi_match_side *side =
            gi_matching_side(&building->matching, &building->graph->nodes[node->in[i]]);
        if (!side)
            continue;
        node->matched |= (unsigned)side->by_field << i;
        node->followers |= (unsigned)!side->leads << i;
        if (side->picks)
            node->in[i] = reindex_once(building, node->in[i], side->picks);
    }
}

gi_value gi_add_node(struct gi_building *building, struct gi_node node)
{
    struct gi_graph *graph = building->graph;
    if (!building->failed)
        align_inputs(building, &node);
    if (!building->failed && graph->node_count == MAX_NODES)
        building->failed = !gi_fail(building->err, GI_BAD_USAGE,
                                    "the pipeline has more than %d operations in all", MAX_NODES);
    if (building->failed)
        return GI_NO_VALUE;
    if (node.kind != GI_NODE_LOAD)
        node.step = building->step;
    node.converted = GI_NO_VALUE;
    for (int i = 0; i < node.in_count; i++)
        node.pass = GI_MAX(node.pass, graph->nodes[node.in[i]].pass);
    building->failed = !set_frames(building, &node);
    if (!building->failed) {
        gi_check_places(graph, &node, building->warnings);
        gi_take_coordinates(graph, &node);
    }
    node.pass += gi_node_ends_pass(&node);
    find_largest(&node);
    *GI_APPEND(graph->nodes, graph->node_count) = node;
    return building->failed ? GI_NO_VALUE : graph->node_count - 1;
}

static struct gi_node copy_of(const struct gi_node *from, gi_value value)
{
    return (struct gi_node){ .kind = from->kind,
                             .step = from->step,
                             .source = from->source,
                             .is_picked = true,
                             .picked_from = value,
                             .components = from->components,
                             .f64 = from->f64,
                             .frame_count = from->frame_count,
                             .name = from->name };
}

static struct gi_node conversion(const struct gi_node *from, gi_value value)
{
    if (from->kind == GI_NODE_LOAD) { /* straight from the file, so that float64 is never rounded */
        struct gi_node node = copy_of(from, value);
        node.f64 = true;
        return node;
    }
    return (struct gi_node){ .kind = GI_NODE_MAP,
                             .in = { value },
                             .in_count = 1,
                             .kernel = from->f64 ? &gi_narrow_kernel : &gi_widen_kernel,
                             .args = from->f64 ? &gi_narrow_args : &gi_widen_args,
                             .f64 = !from->f64 };
}

gi_value gi_with_precision(struct gi_building *building, gi_value value, bool f64)
{
    if (building->failed)
        return GI_NO_VALUE;
    const struct gi_node *node = &building->graph->nodes[value];
    if (node->f64 == f64)
        return value;
    if (node->converted != GI_NO_VALUE)
        return node->converted;
    gi_value converted = gi_add_node(building, conversion(node, value));
    building->graph->nodes[value].converted = converted;
    return converted;
}

gi_value gi_copied_load(struct gi_building *building, gi_value load, bool f64)
{
    struct gi_node node = copy_of(&building->graph->nodes[load], load);
    node.f64 = f64;
    node.is_copied = true;
    return gi_add_node(building, node);
}

static bool has_repeats(const int *picks, int count, int choices)
{
    bool *taken = GI_NEW(bool, (size_t)choices), repeats = false;
    for (int i = 0; i < count && !repeats; i++) {
        repeats = picks[i] >= 0 && taken[picks[i]];
        taken[GI_MAX(picks[i], 0)] |= picks[i] >= 0;
    }
    free(taken);
    return repeats;
}

gi_value gi_reindex(struct gi_building *building, gi_value value, const int *picks, int count)
{
    if (building->failed)
        return GI_NO_VALUE;
    struct gi_node *from = &building->graph->nodes[value];
    struct gi_node node = copy_of(from, value);
    node.picks = picks;
    node.frame_count = count;
    bool repeats = has_repeats(picks, count, from->frame_count);
    for (struct gi_node *maker = from; repeats; maker = &building->graph->nodes[maker->in[0]]) {
        maker->is_master = true;
        if (!gi_node_reindexes(maker))
            break;
    }
    if (from->kind == GI_NODE_FIELD) {
        double *numbers = gi_graph_own(building->graph, (size_t)count * sizeof *numbers);
        for (int i = 0; i < count; i++)
            numbers[i] = from->numbers[GI_MAX(picks[i], 0)];
        node.numbers = numbers;
    } else if (from->kind != GI_NODE_LOAD || repeats) {
        node.kind = from->kind == GI_NODE_MEASURE ? GI_NODE_MEASURE : GI_NODE_REINDEX;
        node.source = NULL;
        node.in[node.in_count++] = value;
    }
    return gi_add_node(building, node);
}

static bool groups_frames(const struct gi_op *op)
{
    for (const struct gi_param *param = op->params; param && param->name; param++)
        if (strcmp(param->name, "over") == 0)
            return true;
    return false;
}

/* An operation that groups frames first, as register does its guide, pairs only the results. */
void gi_begin_step(struct gi_building *building)
{
    const struct gi_graph *graph = building->graph;
    const struct gi_step *step = &graph->pipeline->steps[building->step];
    building->matches_step = gi_op_pairs(step->op) && !groups_frames(step->op);
    if (!building->matches_step)
        return;
    gi_value *operands = NULL;
    int count = 0;
    for (const struct gi_param *param = step->op->params; param && param->name; param++) {
        const struct gi_operand *changed = (const void *)((const char *)step->args + param->offset);
        if (param->changes_image && changed->kind == GI_OPERAND_IMAGE)
            *GI_APPEND(operands, count) = graph->symbols[changed->image];
    }
    for (int i = 0; i < step->in_count; i++)
        if (step->in[i].kind == GI_OPERAND_IMAGE)
            *GI_APPEND(operands, count) = graph->symbols[step->in[i].image];
    for (int i = 0; i < step->use_count; i++)
        *GI_APPEND(operands, count) = graph->symbols[step->uses[i]];
    match(building, operands, count);
    free(operands);
}
