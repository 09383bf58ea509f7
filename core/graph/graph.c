#include "core/graph/graph.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/graph/frame_ops.h"
#include "core/graph/grouping.h"
#include "core/graph/lineage.h"
#include "core/graph/pairing.h"
#include "core/graph/table_columns.h"
#include "kernels/pointwise/apply.h"
#include "kernels/samples/unpack.h"

enum { MAX_NODES = 200000 };

struct building {
    struct gi_builder builder;
    struct gi_graph *graph;
    int step;
    bool failed;
    struct gi_messages *warnings;
    struct gi_error *err;
};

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

static bool set_frames(struct building *building, struct gi_node *node)
{
    switch (node->kind) {
    case GI_NODE_CONSTANT:
    case GI_NODE_WEIGHTS:
        return true;
    case GI_NODE_LOAD:
        node->is_series = node->source->is_series;
        node->frame_count = node->source->frame_count;
        node->origin = node->frames = node->source->frames;
        node->keeps_units = true;
        return true;
    default:
        if (node->frame_op && node->frame_op->use != GI_EACH_FRAME)
            return gi_group_for_frame_op(building->graph, node, building->err);
        if (node->kind == GI_NODE_FOLD || node->kind == GI_NODE_GATHER)
            return gi_group_frames(building->graph, node, building->err) &&
                   gi_reduce_frames(building->graph, node, building->err);
        if (!gi_pair_frames(building->graph, node, building->warnings, building->err))
            return false;
        gi_trace_lineage(building->graph, node);
        return true;
    }
}

static gi_value add_node(struct building *building, struct gi_node node)
{
    struct gi_graph *graph = building->graph;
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
    if (!building->failed)
        gi_check_places(graph, &node, building->warnings);
    node.pass += gi_node_ends_pass(&node);
    find_largest(&node);
    *GI_APPEND(graph->nodes, graph->node_count) = node;
    return building->failed ? GI_NO_VALUE : graph->node_count - 1;
}

static struct gi_node conversion(const struct gi_node *from, gi_value value)
{
    if (from->kind == GI_NODE_LOAD) /* straight from the file, so that float64 is never rounded */
        return (struct gi_node){ .kind = GI_NODE_LOAD,
                                 .step = from->step,
                                 .source = from->source,
                                 .f64 = true,
                                 .name = from->name };
    return (struct gi_node){ .kind = GI_NODE_MAP,
                             .in = { value },
                             .in_count = 1,
                             .kernel = from->f64 ? &gi_narrow_kernel : &gi_widen_kernel,
                             .args = from->f64 ? &gi_narrow_args : &gi_widen_args,
                             .f64 = !from->f64 };
}

static gi_value with_precision(struct building *building, gi_value value, bool f64)
{
    if (building->failed)
        return GI_NO_VALUE;
    const struct gi_node *node = &building->graph->nodes[value];
    if (node->f64 == f64)
        return value;
    if (node->converted != GI_NO_VALUE)
        return node->converted;
    gi_value converted = add_node(building, conversion(node, value));
    building->graph->nodes[value].converted = converted;
    return converted;
}

static gi_value operand(struct gi_builder *builder, struct gi_operand given)
{
    struct building *building = (struct building *)builder;
    if (given.kind == GI_OPERAND_NUMBER)
        return add_node(building,
                        (struct gi_node){ .kind = GI_NODE_CONSTANT, .constant = given.number });
    return given.kind == GI_OPERAND_IMAGE ? building->graph->images[given.image] : GI_NO_VALUE;
}

static bool is_series(struct gi_builder *builder, gi_value value)
{
    struct building *building = (struct building *)builder;
    return !building->failed && building->graph->nodes[value].is_series;
}

static gi_value pointwise(struct gi_builder *builder, enum gi_opcode opcode, const gi_value *in)
{
    struct building *building = (struct building *)builder;
    struct gi_node node = { .kind = GI_NODE_POINTWISE,
                            .opcode = opcode,
                            .in_count = gi_opcode_operands(opcode) };
    float numbers[GI_MAX_OPERANDS] = { 0 };
    bool all_numbers = true;
    for (int i = 0; i < node.in_count; i++) {
        node.in[i] = with_precision(building, in[i], false);
        if (building->failed)
            return GI_NO_VALUE;
        numbers[i] = building->graph->nodes[node.in[i]].constant;
        all_numbers &= building->graph->nodes[node.in[i]].kind == GI_NODE_CONSTANT;
    }
    if (all_numbers)
        node = (struct gi_node){ .kind = GI_NODE_CONSTANT,
                                 .constant =
                                     gi_opcode_apply(opcode, numbers[0], numbers[1], numbers[2]) };
    return add_node(building, node);
}

static gi_value map(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                    const gi_value *in, int in_count)
{
    struct building *building = (struct building *)builder;
    struct gi_node node = { .kind = GI_NODE_MAP,
                            .kernel = kernel,
                            .args = args,
                            .in_count = in_count,
                            .f64 = kernel->f64_output };
    for (int i = 0; i < in_count; i++)
        node.in[i] = with_precision(building, in[i], kernel->f64_inputs >> i & 1);
    return add_node(building, node);
}

static gi_value fold(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                     gi_value start, gi_value frames, struct gi_grouping grouping)
{
    struct building *building = (struct building *)builder;
    struct gi_node node = { .kind = GI_NODE_FOLD,
                            .kernel = kernel,
                            .args = args,
                            .grouping = grouping,
                            .components = kernel->out_components,
                            .f64 = true };
    node.in[node.in_count++] = with_precision(building, frames, false);
    if (start != GI_NO_VALUE)
        node.in[node.in_count++] = with_precision(building, start, true);
    return add_node(building, node);
}

static gi_value gather(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                       gi_value frames, struct gi_grouping grouping)
{
    struct building *building = (struct building *)builder;
    return add_node(building, (struct gi_node){ .kind = GI_NODE_GATHER,
                                                .in = { with_precision(building, frames, false) },
                                                .in_count = 1,
                                                .kernel = kernel,
                                                .args = args,
                                                .grouping = grouping });
}

static gi_value frame_op(struct gi_builder *builder, const struct gi_frame_op *op, const void *args,
                         const gi_value *in, int in_count, struct gi_grouping grouping)
{
    struct building *building = (struct building *)builder;
    struct gi_node node = { .kind = op->columns ? GI_NODE_MEASURE : GI_NODE_FRAME_OP,
                            .frame_op = op,
                            .args = args,
                            .in_count = in_count };
    if (op->use != GI_EACH_FRAME)
        node.grouping = grouping;
    for (int i = 0; i < in_count; i++) {
        node.in[i] = with_precision(building, in[i], false);
        if (op->whole_inputs >> i & 1)
            node.in[i] =
                frame_op(builder, &gi_collect_op, NULL, &node.in[i], 1, (struct gi_grouping){ 0 });
    }
    return add_node(building, node);
}

static void define(struct gi_builder *builder, struct gi_operand result, gi_value value)
{
    struct building *building = (struct building *)builder;
    struct gi_graph *graph = building->graph;
    graph->images[result.image] = value;
    if (!building->failed)
        graph->nodes[value].name = graph->pipeline->images[result.image].name;
}

static void *own(struct gi_builder *builder, size_t bytes)
{
    struct gi_graph *graph = ((struct building *)builder)->graph;
    return *GI_APPEND(graph->owned, graph->owned_count) = gi_alloc(1, bytes);
}

static gi_value measure(struct gi_builder *builder, struct gi_measure what, gi_value frames)
{
    struct gi_measure *args = own(builder, sizeof *args);
    *args = what;
    return frame_op(builder, &gi_statistic_op, args, &frames, 1, (struct gi_grouping){ 0 });
}

static void table(struct gi_builder *builder, const struct gi_table_keys *keys, gi_value records)
{
    struct building *building = (struct building *)builder;
    struct gi_graph *graph = building->graph;
    if (building->failed || !keys->to.path)
        return;
    struct gi_sink *sink = GI_APPEND(graph->sinks, graph->sink_count);
    *sink = (struct gi_sink){
        .step = building->step, .to = &keys->to, .value = records, .range = GI_NO_VALUE
    };
    building->failed =
        !gi_choose_columns(&graph->nodes[records], keys, &sink->columns, building->err);
}

static const char *name(struct gi_builder *builder, struct gi_operand image)
{
    return ((struct building *)builder)->graph->pipeline->images[image.image].name;
}

static gi_value weights(struct gi_builder *builder, struct gi_size size, const float *values)
{
    struct gi_frame *frame = own(builder, sizeof *frame);
    frame->shape = (struct gi_shape){ size.width, size.height, 1 };
    return add_node((struct building *)builder, (struct gi_node){ .kind = GI_NODE_WEIGHTS,
                                                                  .args = values,
                                                                  .frames = frame,
                                                                  .frame_count = 1 });
}

static struct gi_size weights_size(struct gi_builder *builder, gi_value value)
{
    struct building *building = (struct building *)builder;
    const struct gi_size least = { 1, 1 };
    if (building->failed)
        return least;
    const struct gi_node *node = &building->graph->nodes[value];
    struct gi_shape shape = node->largest;
    if (node->is_series)
        building->failed = !gi_fail(building->err, GI_BAD_FILE,
                                    "%s is a series, but weights must be a single frame: pick one "
                                    "with load's frames = N",
                                    node->name);
    else if (shape.channels > 1 || GI_MAX(shape.width, shape.height) > GI_MAX_WEIGHTS_SIDE)
        building->failed = !gi_fail(
            building->err, GI_BAD_FILE,
            "%s is %dx%d with %d channel%s, but weights must have one channel and at most %dx%d",
            node->name, shape.width, shape.height, shape.channels,
            gi_plural((uint64_t)shape.channels), GI_MAX_WEIGHTS_SIDE, GI_MAX_WEIGHTS_SIDE);
    return building->failed || node->frames->failed ? least : gi_shape_size(shape);
}

static gi_value measure_range(struct building *building, struct gi_range range, gi_value frames)
{
    if (range.kind != GI_RANGE_PERCENTILES)
        return GI_NO_VALUE;
    struct gi_percent_range *args = own(&building->builder, sizeof *args);
    *args = (struct gi_percent_range){ range.low, range.high };
    return frame_op(&building->builder, &gi_range_op, args, &frames, 1, (struct gi_grouping){ 0 });
}

static void add_sink(struct building *building, const struct gi_step *step)
{
    const struct gi_save_args *args = step->args;
    struct gi_graph *graph = building->graph;
    struct gi_sink sink = { .step = building->step,
                            .to = &args->to,
                            .value = graph->images[step->in[0].image],
                            .range = GI_NO_VALUE };
    if (args->type != GI_FLOAT64) {
        sink.value = with_precision(building, sink.value, false);
        sink.range = measure_range(building, args->range, sink.value);
    }
    *GI_APPEND(graph->sinks, graph->sink_count) = sink;
}

static gi_value lower_step(struct building *building, const struct gi_step *step)
{
    if (step->op->role == GI_ROLE_LOAD)
        return add_node(
            building,
            (struct gi_node){ .kind = GI_NODE_LOAD,
                              .step = building->step,
                              .source = &building->graph->inputs->sources[building->step] });
    gi_value *in = GI_NEW(gi_value, (size_t)step->in_count);
    for (int i = 0; i < step->in_count; i++)
        in[i] = operand(&building->builder, step->in[i]);
    gi_value result = step->op->lower(step->args, in, step->in_count, &building->builder);
    free(in);
    return result;
}

static void add_step(struct building *building, const struct gi_step *step)
{
    if (step->op->role == GI_ROLE_SAVE)
        add_sink(building, step);
    else if (step->op->role == GI_ROLE_TABLE)
        lower_step(building, step);
    else
        define(&building->builder, (struct gi_operand){ .image = step->result },
               lower_step(building, step));
}

bool gi_graph_build(const struct gi_pipeline *pipeline, const struct gi_inputs *inputs,
                    struct gi_graph *graph, struct gi_messages *warnings, struct gi_error *err)
{
    *graph = (struct gi_graph){ .pipeline = pipeline,
                                .inputs = inputs,
                                .images = GI_NEW(gi_value, (size_t)pipeline->image_count) };
    struct building building = { .builder = { .operand = operand,
                                              .is_series = is_series,
                                              .pointwise = pointwise,
                                              .map = map,
                                              .fold = fold,
                                              .gather = gather,
                                              .frame_op = frame_op,
                                              .measure = measure,
                                              .table = table,
                                              .name = name,
                                              .define = define,
                                              .own = own,
                                              .weights = weights,
                                              .weights_size = weights_size },
                                 .graph = graph,
                                 .warnings = warnings,
                                 .err = err };
    for (; building.step < pipeline->step_count; building.step++) {
        add_step(&building, &pipeline->steps[building.step]);
        if (building.failed) {
            gi_step_blame(pipeline, &pipeline->steps[building.step], "in", err);
            break;
        }
    }
    return !building.failed;
}

void gi_graph_free(struct gi_graph *graph)
{
    for (int i = 0; i < graph->node_count; i++) {
        if (graph->nodes[i].owns_frames)
            free(graph->nodes[i].frames);
        free(graph->nodes[i].members);
        free(graph->nodes[i].groups);
        free(graph->nodes[i].ranks);
    }
    for (int i = 0; i < graph->sink_count; i++) {
        free(graph->sinks[i].columns.names);
        free(graph->sinks[i].columns.sources);
    }
    for (int i = 0; i < graph->owned_count; i++)
        free(graph->owned[i]);
    free(graph->owned);
    free(graph->nodes);
    free(graph->images);
    free(graph->sinks);
    free(graph->maps);
    *graph = (struct gi_graph){ 0 };
}
