#include "core/plan/fusion.h"

static bool is_number(const struct gi_node *node)
{
    return node->kind == GI_NODE_CONSTANT || !gi_node_has_pixels(node);
}

/* Its number, or the count if it is not listed. */
static int find_input(const struct gi_program_size *size, gi_value value)
{
    for (int i = 0; i < GI_MIN(size->input_count, GI_MAX_INPUTS); i++)
        if (size->inputs[i] == value)
            return i;
    return size->input_count;
}

static void add_input(struct gi_program_size *size, gi_value value)
{
    if (find_input(size, value) < size->input_count)
        return;
    if (size->input_count < GI_MAX_INPUTS)
        size->inputs[size->input_count] = value;
    size->input_count++;
}

static struct gi_program_size measure(const struct gi_graph *graph, const struct gi_member *members,
                                      const struct gi_node *node)
{
    struct gi_program_size size = { .length = 1, .temporaries = 1 };
    int held = 0;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_member *in = &members[node->in[i]];
        if (is_number(&graph->nodes[node->in[i]])) {
            size.constants++;
        } else if (!in->fused) {
            add_input(&size, node->in[i]);
        } else {
            size.length += in->size.length;
            for (int k = 0; k < in->size.input_count; k++)
                add_input(&size, in->size.inputs[k]);
            size.constants += in->size.constants;
            size.temporaries = GI_MAX(size.temporaries, held + in->size.temporaries);
            held++;
        }
    }
    return size;
}

static bool has_room(struct gi_program_size size)
{
    return size.length <= GI_PROGRAM_LENGTH && size.input_count <= GI_MAX_INPUTS &&
           size.constants <= GI_PROGRAM_CONSTANTS && size.temporaries <= GI_PROGRAM_TEMPORARIES;
}

void gi_fuse_inputs(const struct gi_graph *graph, struct gi_member *members, gi_value value)
{
    const struct gi_node *node = &graph->nodes[value];
    for (int i = 0; i < node->in_count; i++) {
        struct gi_member *in = &members[node->in[i]];
        if (!in->computed || in->uses > 1 || graph->nodes[node->in[i]].kind != GI_NODE_POINTWISE)
            continue;
        in->fused = true;
        in->fused = has_room(measure(graph, members, node));
    }
    members[value].size = measure(graph, members, node);
}

struct writing {
    const struct gi_graph *graph;
    const struct gi_member *members;
    struct gi_fused *fused;
    const struct gi_program_size *size;
};

/* gi_pow gives the product for a square, so this changes only the speed. */
static bool is_square(const struct gi_graph *graph, const struct gi_node *node)
{
    if (node->opcode != GI_OP_POW)
        return false;
    const struct gi_node *exponent = &graph->nodes[node->in[1]];
    return exponent->kind == GI_NODE_CONSTANT && exponent->constant == 2;
}

/* Leaves the node's value in `temporary`, and may use those above it. */
static void write_node(struct writing *writing, gi_value value, int temporary)
{
    const struct gi_node *node = &writing->graph->nodes[value];
    struct gi_program *program = &writing->fused->program;
    struct gi_program_op instruction = { .opcode = (uint8_t)node->opcode,
                                         .to = (uint8_t)temporary };
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *in = &writing->graph->nodes[node->in[i]];
        if (is_number(in)) {
            writing->fused->measures[program->constant_count] =
                in->kind == GI_NODE_MEASURE ? node->in[i] : GI_NO_VALUE;
            writing->fused->fields[program->constant_count] = in->kind == GI_NODE_FIELD ? in : NULL;
            instruction.from[i] = (uint8_t)(GI_FIRST_CONSTANT + program->constant_count);
            program->constants[program->constant_count++] = in->constant;
        } else if (writing->members[node->in[i]].fused) {
            write_node(writing, node->in[i], temporary);
            instruction.from[i] = (uint8_t)temporary++;
        } else {
            instruction.from[i] = (uint8_t)find_input(writing->size, node->in[i]);
        }
    }
    if (is_square(writing->graph, node)) {
        instruction.opcode = GI_OP_MULTIPLY;
        instruction.from[1] = instruction.from[0];
    }
    writing->fused->steps[program->length] = node->step;
    program->code[program->length++] = instruction;
}

int gi_fuse_program(const struct gi_graph *graph, const struct gi_member *members, gi_value value,
                    struct gi_fused *fused, gi_value *inputs)
{
    const struct gi_program_size *size = &members[value].size;
    struct writing writing = { graph, members, fused, size };
    write_node(&writing, value, GI_FIRST_TEMPORARY);
    memcpy(inputs, size->inputs, sizeof size->inputs);
    return size->input_count;
}
