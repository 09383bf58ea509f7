#include "core/plan/stage.h"

#include "core/base/memory.h"

#include "core/plan/materialize.h"
#include "kernels/pointwise/add.h"

struct compiling {
    const struct gi_graph *graph;
    const bool *materialized;
    struct gi_member *members; /* by node; all zero between stages */
    gi_value *reached;
    int reached_count;
    struct gi_stage *stage;
};

static void reach(struct compiling *compiling, gi_value value, bool made_here, int row_class)
{
    struct gi_member *member = &compiling->members[value];
    if (member->uses++ > 0)
        return;
    enum gi_node_kind kind = compiling->graph->nodes[value].kind;
    member->computed = made_here && (kind == GI_NODE_POINTWISE || kind == GI_NODE_MAP);
    member->instruction = -1;
    member->row_class = row_class;
    compiling->reached[compiling->reached_count++] = value;
}

static int input_row_class(const struct compiling *compiling, gi_value value)
{
    return gi_input_row_class(compiling->graph, value, compiling->members[value].row_class);
}

static int compare_values(const void *a, const void *b)
{
    return *(const gi_value *)a - *(const gi_value *)b;
}

static void find_members(struct compiling *compiling, gi_value last, bool made_here)
{
    compiling->reached_count = 0;
    reach(compiling, last, made_here, 0);
    for (int next = 0; next < compiling->reached_count; next++) {
        gi_value value = compiling->reached[next];
        const struct gi_node *node = &compiling->graph->nodes[value];
        for (int i = 0; i < node->in_count && compiling->members[value].computed; i++)
            reach(compiling, node->in[i], !compiling->materialized[node->in[i]],
                  input_row_class(compiling, value));
    }
    qsort(compiling->reached, (size_t)compiling->reached_count, sizeof(gi_value), compare_values);
}

static int add_instruction(struct gi_stage *stage, struct gi_instruction instruction)
{
    *GI_APPEND(stage->instructions, stage->instruction_count) = instruction;
    return stage->instruction_count - 1;
}

static int add_source(struct compiling *compiling, gi_value value, bool fetched)
{
    struct gi_stage *stage = compiling->stage;
    if (compiling->graph->nodes[value].kind == GI_NODE_WEIGHTS)
        return add_instruction(stage, (struct gi_instruction){ .kind = GI_WEIGHTS, .node = value });
    struct gi_instruction instruction = { .kind = fetched ? GI_FETCH : GI_READ,
                                          .node = value,
                                          .source = fetched ? stage->fetch_count++
                                                            : stage->read_count++ };
    if (compiling->graph->nodes[value].kind == GI_NODE_MEASURE)
        instruction.kind = GI_FETCH_NUMBERS;
    return add_instruction(stage, instruction);
}

/* A read or fetch comes just before its first user, to hold its buffer briefly. Each row class gets
 * its own, since a shared one would have to hold all the rows between them. */
static int input_instruction(struct compiling *compiling, gi_value value, int row_class)
{
    struct gi_member *member = &compiling->members[value];
    if (!member->computed && (member->instruction < 0 || member->row_class != row_class)) {
        member->instruction = add_source(compiling, value, compiling->materialized[value]);
        member->row_class = row_class;
    }
    return member->instruction;
}

static void add_kernel(struct compiling *compiling, gi_value value)
{
    const struct gi_node *node = &compiling->graph->nodes[value];
    struct gi_instruction instruction = { .kind = GI_KERNEL,
                                          .node = value,
                                          .kernel = node->kernel,
                                          .args = node->args,
                                          .in_count = node->in_count };
    int row_class = input_row_class(compiling, value);
    gi_value inputs[GI_MAX_INPUTS];
    memcpy(inputs, node->in, sizeof inputs);
    if (node->kind == GI_NODE_POINTWISE) {
        instruction.fused = GI_NEW(struct gi_fused, 1);
        instruction.in_count =
            gi_fuse_program(compiling->graph, compiling->members, value, instruction.fused, inputs);
        instruction.args = &instruction.fused->program;
        for (int i = 0; i < instruction.fused->program.constant_count; i++)
            if (instruction.fused->measures[i] != GI_NO_VALUE)
                instruction.fused->measure_instructions[i] =
                    input_instruction(compiling, instruction.fused->measures[i], row_class);
        bool plain_sum = instruction.fused->program.length == 1 && node->opcode == GI_OP_ADD &&
                         instruction.in_count == 2;
        instruction.kernel = plain_sum ? &gi_add_kernel : &gi_program_kernel;
    }
    for (int i = 0; i < instruction.in_count; i++)
        instruction.in[i] = input_instruction(compiling, inputs[i], row_class);
    compiling->members[value].instruction = add_instruction(compiling->stage, instruction);
    if (instruction.kernel->columns && !compiling->members[inputs[0]].computed)
        compiling->stage->instructions[instruction.in[0]].cropped_by =
            compiling->members[value].instruction;
}

static void find_scales(const struct gi_graph *graph, struct gi_stage *stage)
{
    for (int at = stage->instruction_count - 1; at >= 0; at--) {
        struct gi_instruction *instruction = &stage->instructions[at];
        if (at == stage->instruction_count - 1)
            instruction->scale = 1;
        for (int i = 0; i < instruction->in_count; i++) {
            double scale =
                instruction->scale * gi_node_row_scale(graph, &graph->nodes[instruction->node]);
            stage->instructions[instruction->in[i]].scale =
                GI_MAX(stage->instructions[instruction->in[i]].scale, scale);
        }
    }
}

static void find_formula_feeds(struct gi_stage *stage)
{
    for (int at = 0; at < stage->instruction_count; at++) {
        struct gi_instruction *instruction = &stage->instructions[at];
        instruction->feeds_only_formulas = at < stage->instruction_count - 1;
        for (int i = 0; i < instruction->in_count; i++)
            stage->instructions[instruction->in[i]].feeds_only_formulas &=
                instruction->kernel == &gi_program_kernel;
    }
}

/* An instruction takes a free buffer before its inputs release theirs. */
static void assign_buffers(struct gi_stage *stage)
{
    int *last_user = GI_NEW(int, (size_t)stage->instruction_count);
    int *spare = GI_NEW(int, (size_t)stage->instruction_count), spare_count = 0;
    for (int at = 0; at < stage->instruction_count; at++)
        for (int i = 0; i < stage->instructions[at].in_count; i++)
            last_user[stage->instructions[at].in[i]] = at;
    for (int at = 0; at < stage->instruction_count; at++) {
        struct gi_instruction *instruction = &stage->instructions[at];
        if (instruction->kind == GI_FETCH_NUMBERS)
            continue;
        instruction->buffer = spare_count > 0 ? spare[--spare_count] : stage->buffer_count++;
        for (int i = instruction->in_count - 1; i >= 0; i--) {
            if (last_user[instruction->in[i]] == at)
                spare[spare_count++] = stage->instructions[instruction->in[i]].buffer;
            if (last_user[instruction->in[i]] == at)
                last_user[instruction->in[i]] = -1;
        }
    }
    free(spare);
    free(last_user);
}

static void compile(struct compiling *compiling, struct gi_stage *stage, gi_value last)
{
    bool made_here = stage->kind == GI_STAGE_MATERIALIZE || !compiling->materialized[last];
    compiling->stage = stage;
    find_members(compiling, last, made_here);
    for (int i = 0; i < compiling->reached_count; i++) {
        gi_value value = compiling->reached[i];
        if (compiling->members[value].computed &&
            compiling->graph->nodes[value].kind == GI_NODE_POINTWISE)
            gi_fuse_inputs(compiling->graph, compiling->members, value);
    }
    for (int i = 0; i < compiling->reached_count; i++) {
        const struct gi_member *member = &compiling->members[compiling->reached[i]];
        if (member->computed && !member->fused)
            add_kernel(compiling, compiling->reached[i]);
    }
    if (!compiling->members[last].computed)
        add_source(compiling, last, !made_here);
    find_scales(compiling->graph, stage);
    find_formula_feeds(stage);
    assign_buffers(stage);
    for (int i = 0; i < compiling->reached_count; i++)
        compiling->members[compiling->reached[i]] = (struct gi_member){ 0 };
}

static void add_materializing_stage(struct compiling *compiling, struct gi_stages *stages,
                                    gi_value value)
{
    const struct gi_node *node = &compiling->graph->nodes[value];
    struct gi_stage *stage = GI_APPEND(stages->all, stages->count);
    stage->kind = node->kind == GI_NODE_FOLD       ? GI_STAGE_FOLD
                  : node->kind == GI_NODE_GATHER   ? GI_STAGE_GATHER
                  : node->kind == GI_NODE_FRAME_OP ? GI_STAGE_FRAME_OP
                  : node->kind == GI_NODE_MEASURE  ? GI_STAGE_MEASURE
                                                   : GI_STAGE_MATERIALIZE;
    stage->result = value;
    stage->reduces = node->members != NULL;
    stage->pass = node->pass - gi_node_ends_pass(node);
    compile(compiling, stage, stage->kind == GI_STAGE_MATERIALIZE ? value : node->in[0]);
}

void gi_stages_build(const struct gi_graph *graph, const bool *materialized,
                     struct gi_stages *stages)
{
    size_t count = (size_t)graph->node_count;
    struct compiling compiling = { .graph = graph,
                                   .materialized = materialized,
                                   .members = GI_NEW(struct gi_member, count),
                                   .reached = GI_NEW(gi_value, count) };
    *stages = (struct gi_stages){ .of_node = GI_NEW(int, count) };
    for (gi_value value = 0; value < graph->node_count; value++) {
        bool has_stage = materialized[value] && !gi_node_reindexes(&graph->nodes[value]);
        stages->of_node[value] = has_stage ? stages->count : -1;
        if (has_stage)
            add_materializing_stage(&compiling, stages, value);
    }
    stages->first_sink = stages->count;
    for (int i = 0; i < graph->sink_count; i++) {
        const struct gi_sink *sink = &graph->sinks[i];
        struct gi_stage *stage = GI_APPEND(stages->all, stages->count);
        const struct gi_node *node = &graph->nodes[sink->value];
        bool is_table = node->kind == GI_NODE_MEASURE;
        *stage = (struct gi_stage){ .kind = is_table ? GI_STAGE_TABLE : GI_STAGE_SAVE,
                                    .result = sink->value,
                                    .sink = sink,
                                    .pass = node->pass };
        compile(&compiling, stage, sink->value);
    }
    free(compiling.reached);
    free(compiling.members);
}

void gi_stages_free(struct gi_stages *stages)
{
    for (int i = 0; i < stages->count; i++) {
        for (int at = 0; at < stages->all[i].instruction_count; at++)
            free(stages->all[i].instructions[at].fused);
        free(stages->all[i].instructions);
    }
    free(stages->all);
    free(stages->of_node);
    *stages = (struct gi_stages){ 0 };
}

static struct gi_rows hull(struct gi_rows a, struct gi_rows b)
{
    if (a.count == 0)
        return b;
    int first = GI_MIN(a.first, b.first);
    return (struct gi_rows){ first, GI_MAX(a.first + a.count, b.first + b.count) - first };
}

void gi_stage_needs(const struct gi_graph *graph, const struct gi_stage *stage, int position,
                    struct gi_rows rows, struct gi_rows *needs)
{
    memset(needs, 0, (size_t)stage->instruction_count * sizeof *needs);
    needs[stage->instruction_count - 1] = rows;
    for (int at = stage->instruction_count - 1; at >= 0; at--) {
        const struct gi_instruction *instruction = &stage->instructions[at];

        for (int i = 0; i < instruction->in_count; i++) {
            struct gi_rows wanted = needs[at];
            if (instruction->kernel->rows) {
                const struct gi_node *in =
                    &graph->nodes[stage->instructions[instruction->in[i]].node];
                struct gi_shape shape =
                    position < 0 ? in->largest : gi_node_frame(in, position)->shape;
                wanted = gi_is_weights_input(instruction->kernel, i, instruction->in_count)
                             ? (struct gi_rows){ 0, shape.height }
                             : instruction->kernel->rows(instruction->args, gi_shape_size(shape),
                                                         wanted);
            }
            needs[instruction->in[i]] = hull(needs[instruction->in[i]], wanted);
        }
    }
}

struct gi_span gi_instruction_columns(const struct gi_stage *stage,
                                      const struct gi_instruction *instruction,
                                      struct gi_shape shape, const struct gi_rows *needs)
{
    if (!instruction->cropped_by)
        return (struct gi_span){ 0, shape.width };
    const struct gi_instruction *user = &stage->instructions[instruction->cropped_by];
    return user->kernel->columns(user->args, gi_shape_size(shape), needs[instruction->cropped_by]);
}
