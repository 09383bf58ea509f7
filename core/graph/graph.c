#include "core/graph/graph.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/graph/field_steps.h"
#include "core/graph/frame_ops.h"
#include "core/graph/table_columns.h"
#include "kernels/geometry/move.h"
#include "kernels/measure/range.h"
#include "kernels/pointwise/apply.h"

static gi_value operand(struct gi_builder *builder, struct gi_operand given)
{
    struct gi_building *building = (struct gi_building *)builder;
    if (given.kind == GI_OPERAND_NUMBER)
        return gi_add_node(building,
                           (struct gi_node){ .kind = GI_NODE_CONSTANT, .constant = given.number });
    return given.kind == GI_OPERAND_IMAGE ? building->graph->symbols[given.image] : GI_NO_VALUE;
}

static bool is_series(struct gi_builder *builder, gi_value value)
{
    struct gi_building *building = (struct gi_building *)builder;
    return !building->failed && building->graph->nodes[value].is_series;
}

static gi_value pointwise(struct gi_builder *builder, enum gi_opcode opcode, const gi_value *in)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_node node = { .kind = GI_NODE_POINTWISE,
                            .opcode = opcode,
                            .in_count = gi_opcode_operands(opcode) };
    float numbers[GI_MAX_OPERANDS] = { 0 };
    bool all_numbers = true;
    for (int i = 0; i < node.in_count; i++) {
        node.in[i] = gi_with_precision(building, in[i], false);
        if (building->failed)
            return GI_NO_VALUE;
        numbers[i] = building->graph->nodes[node.in[i]].constant;
        all_numbers &= building->graph->nodes[node.in[i]].kind == GI_NODE_CONSTANT;
    }
    if (all_numbers)
        node = (struct gi_node){ .kind = GI_NODE_CONSTANT,
                                 .constant =
                                     gi_opcode_apply(opcode, numbers[0], numbers[1], numbers[2]) };
    return gi_add_node(building, node);
}

static gi_value map(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                    const gi_value *in, int in_count);

/* A kernel takes a number as one channel, with the size and the frames of the step's first image.
 */
static gi_value as_image(struct gi_building *building, gi_value value)
{
    static const struct gi_move_args first_channel = { 0 };
    if (building->failed || building->graph->nodes[value].kind != GI_NODE_CONSTANT)
        return value;
    struct gi_builder *builder = &building->builder;
    const struct gi_operand *image = building->graph->pipeline->steps[building->step].in;
    while (image->kind != GI_OPERAND_IMAGE)
        image++;
    gi_value like = operand(builder, *image);
    gi_value in[] = { operand(builder, (struct gi_operand){ GI_OPERAND_NUMBER, .number = 1 }),
                      value, map(builder, &gi_channel_kernel, &first_channel, &like, 1) };
    return pointwise(builder, GI_OP_WHERE, in);
}

static gi_value map(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                    const gi_value *in, int in_count)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_node node = { .kind = GI_NODE_MAP,
                            .kernel = kernel,
                            .args = args,
                            .in_count = in_count,
                            .f64 = kernel->f64_output };
    for (int i = 0; i < in_count; i++)
        node.in[i] =
            gi_with_precision(building, as_image(building, in[i]), kernel->f64_inputs >> i & 1);
    return gi_add_node(building, node);
}

static gi_value fold(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                     gi_value start, gi_value frames, struct gi_grouping grouping)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_node node = { .kind = GI_NODE_FOLD,
                            .kernel = kernel,
                            .args = args,
                            .grouping = grouping,
                            .components = kernel->out_components,
                            .f64 = true };
    node.in[node.in_count++] = gi_with_precision(building, frames, false);
    if (start != GI_NO_VALUE)
        node.in[node.in_count++] = gi_with_precision(building, start, true);
    return gi_add_node(building, node);
}

static gi_value gather(struct gi_builder *builder, const struct gi_kernel *kernel, const void *args,
                       gi_value frames, struct gi_grouping grouping)
{
    struct gi_building *building = (struct gi_building *)builder;
    return gi_add_node(building,
                       (struct gi_node){ .kind = GI_NODE_GATHER,
                                         .in = { gi_with_precision(building, frames, false) },
                                         .in_count = 1,
                                         .kernel = kernel,
                                         .args = args,
                                         .grouping = grouping });
}

static gi_value frame_op(struct gi_builder *builder, const struct gi_frame_op *op, const void *args,
                         const gi_value *in, int in_count, struct gi_grouping grouping)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_node node = { .kind = op->columns ? GI_NODE_MEASURE : GI_NODE_FRAME_OP,
                            .frame_op = op,
                            .args = args,
                            .in_count = in_count };
    if (op->use != GI_EACH_FRAME)
        node.grouping = grouping;
    for (int i = 0; i < in_count; i++) {
        node.in[i] = gi_with_precision(building, in[i], false);
        if (op->whole_inputs >> i & 1)
            node.in[i] =
                frame_op(builder, &gi_collect_op, NULL, &node.in[i], 1, (struct gi_grouping){ 0 });
    }
    const struct gi_graph *graph = building->graph;
    if (op->slices_warning && in_count > 1 && !building->failed &&
        gi_has_slices(&graph->nodes[in[1]]))
        gi_messages_add(building->warnings, "[%s] %s", graph->pipeline->steps[building->step].name,
                        op->slices_warning);
    return gi_add_node(building, node);
}

static void define(struct gi_builder *builder, struct gi_operand result, gi_value value)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_graph *graph = building->graph;
    graph->symbols[result.image] = value;
    if (!building->failed)
        graph->nodes[value].name = graph->pipeline->symbols[result.image].name;
}

static void *own(struct gi_builder *builder, size_t bytes)
{
    return gi_graph_own(((struct gi_building *)builder)->graph, bytes);
}

static gi_value measure(struct gi_builder *builder, struct gi_measure what, gi_value frames)
{
    struct gi_measure *args = own(builder, sizeof *args);
    *args = what;
    return frame_op(builder, &gi_statistic_op, args, &frames, 1, (struct gi_grouping){ 0 });
}

static void table(struct gi_builder *builder, const struct gi_table_keys *keys, gi_value records)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_graph *graph = building->graph;
    if (building->failed || !keys->to.path)
        return;
    struct gi_sink *sink = GI_APPEND(graph->sinks, graph->sink_count);
    *sink = (struct gi_sink){
        .step = building->step, .to = &keys->to, .value = records, .range = GI_NO_VALUE
    };
    building->failed =
        !gi_choose_columns(graph, &graph->nodes[records], keys, &sink->columns, building->err);
    gi_check_path_fields(building, sink);
}

static const char *name(struct gi_builder *builder, struct gi_operand image)
{
    return ((struct gi_building *)builder)->graph->pipeline->symbols[image.image].name;
}

static gi_value weights(struct gi_builder *builder, struct gi_size size, const float *values)
{
    struct gi_frame *frame = own(builder, sizeof *frame);
    frame->shape = (struct gi_shape){ size.width, size.height, 1 };
    return gi_add_node((struct gi_building *)builder, (struct gi_node){ .kind = GI_NODE_WEIGHTS,
                                                                        .args = values,
                                                                        .frames = frame,
                                                                        .frame_count = 1 });
}

static struct gi_size weights_size(struct gi_builder *builder, gi_value value)
{
    struct gi_building *building = (struct gi_building *)builder;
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

/* The types of the frames' sources, as bits. */
static unsigned source_types(const struct gi_graph *graph, const struct gi_node *node)
{
    unsigned types = 0;
    for (int i = 0; i < node->frame_count; i++)
        types |= 1U << gi_frame_value_type(graph->inputs, &node->frames[i]);
    return types;
}

/* Values pass through float32, except a float64 result or file that is saved as float64, and a file
 * that is saved exactly. */
static gi_value value_to_save(struct gi_building *building, const struct gi_save_args *args,
                              gi_value value)
{
    const unsigned small_integers = 1 << GI_UINT8 | 1 << GI_INT8 | 1 << GI_UINT16 | 1 << GI_INT16;
    const unsigned small_floats = 1 << GI_FLOAT16 | 1 << GI_FLOAT32;
    const struct gi_node *node = &building->graph->nodes[value];
    unsigned types = source_types(building->graph, node);
    if (args->range.kind != GI_RANGE_ABSENT || args->has_colormap)
        return gi_with_precision(building, value, false);
    if (node->kind == GI_NODE_LOAD && (args->exact || args->has_same_type) &&
        types & ~small_integers)
        return gi_copied_load(building, value, types & ~(small_integers | small_floats));
    bool is_f64 = args->has_same_type ? types >> GI_FLOAT64 & 1 : args->type == GI_FLOAT64;
    return is_f64 ? value : gi_with_precision(building, value, false);
}

static void add_sink(struct gi_building *building, const struct gi_step *step)
{
    const struct gi_save_args *args = step->args;
    struct gi_graph *graph = building->graph;
    struct gi_sink sink = { .step = building->step,
                            .to = &args->to,
                            .value =
                                value_to_save(building, args, graph->symbols[step->in[0].image]) };
    sink.range = gi_lower_range(&building->builder, args->range, args->range_over, sink.value);
    *GI_APPEND(graph->sinks, graph->sink_count) = sink;
    gi_check_path_fields(building, &sink);
}

static gi_value lower_step(struct gi_building *building, const struct gi_step *step)
{
    if (step->op->role == GI_ROLE_LOAD) {
        gi_value load = gi_add_node(
            building,
            (struct gi_node){ .kind = GI_NODE_LOAD,
                              .step = building->step,
                              .source = &building->graph->inputs->sources[building->step] });
        gi_check_loaded_channel(building, load);
        return load;
    }
    gi_begin_step(building);
    gi_value *in = GI_NEW(gi_value, (size_t)step->in_count);
    for (int i = 0; i < step->in_count; i++)
        in[i] = operand(&building->builder, step->in[i]);
    gi_value result = step->op->lower(step->args, in, step->in_count, &building->builder);
    free(in);
    return result;
}

static void add_step(struct gi_building *building, const struct gi_step *step)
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
                                .symbols = GI_NEW(gi_value, (size_t)pipeline->symbol_count) };
    struct gi_building building = { .builder = { .operand = operand,
                                                 .is_series = is_series,
                                                 .pointwise = pointwise,
                                                 .map = map,
                                                 .fold = fold,
                                                 .gather = gather,
                                                 .frame_op = frame_op,
                                                 .measure = measure,
                                                 .table = table,
                                                 .name = name,
                                                 .field = gi_build_field,
                                                 .select = gi_build_select,
                                                 .channel_pages = gi_build_channel_pages,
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
    free(building.matching.sides);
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
    free(graph->symbols);
    free(graph->sinks);
    free(graph->pairings);
    free(graph->maps);
    *graph = (struct gi_graph){ 0 };
}
