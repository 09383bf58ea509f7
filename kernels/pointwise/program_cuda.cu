#include "kernels/grid.cuh"
#include "kernels/pointwise/apply.h"
#include "kernels/pointwise/program.h"
#include "kernels/reads.cuh"

struct inputs {
    gi_plane planes[GI_MAX_INPUTS];
    int count;
};

static __device__ float4 operand(const gi_program &program, const float4 *registers, int number)
{
    if (number < GI_FIRST_CONSTANT)
        return registers[number];
    float constant = program.constants[number - GI_FIRST_CONSTANT];
    return make_float4(constant, constant, constant, constant);
}

static __device__ __forceinline__ float4 simple(gi_opcode opcode, float4 a, float4 b, float4 c)
{
    return make_float4(
        gi_simple_apply(opcode, a.x, b.x, c.x), gi_simple_apply(opcode, a.y, b.y, c.y),
        gi_simple_apply(opcode, a.z, b.z, c.z), gi_simple_apply(opcode, a.w, b.w, c.w));
}

/* One copy of these long functions serves all four pixels. */
static __device__ __noinline__ float elementary(gi_opcode opcode, float a, float b, float c)
{
    return gi_elementary_apply(opcode, a, b, c);
}

template <bool Elementary>
static __device__ __forceinline__ float4 compute(const gi_program &program, const float4 *registers,
                                                 const gi_program_op &now)
{
#define CASE(name, operands, cost)        \
    case GI_OP_##name:                    \
        return simple(GI_OP_##name, a, b, \
                      operands > 2 ? operand(program, registers, now.from[2]) : b);

    gi_opcode opcode = (gi_opcode)now.opcode;
    float4 a = operand(program, registers, now.from[0]);
    float4 b = operand(program, registers, now.from[1]);
    switch (opcode) {
        GI_EACH_SIMPLE_OPCODE(CASE)
    default:
        if (!Elementary)
            return a;
        float4 c = operand(program, registers, now.from[2]);
        return make_float4(elementary(opcode, a.x, b.x, c.x), elementary(opcode, a.y, b.y, c.y),
                           elementary(opcode, a.z, b.z, c.z), elementary(opcode, a.w, b.w, c.w));
    }
}

static __device__ float4 place(gi_opcode opcode, int x, int y, gi_size size, int64_t index)
{
    float first = gi_place_apply(opcode, x, y, size, index), step = opcode == GI_OP_X;
    return make_float4(first, first + step, first + 2 * step, first + 3 * step);
}

/* Every thread takes the same path through the program, so a warp never diverges over it. The
 * elementary functions take many registers, so programs without them get a kernel without them. */
template <class Reads, bool Elementary>
static __global__ void run_quads(const __grid_constant__ gi_program program,
                                 const __grid_constant__ inputs in, gi_plane out, int64_t index)
{
    int quad = gi_grid_item(), row = gi_grid_row();
    if (4 * quad >= out.width || row >= out.rows.count)
        return;
    float4 registers[GI_FIRST_CONSTANT], result = {};
#pragma unroll
    for (int i = 0; i < GI_MAX_INPUTS; i++)
        if (i < in.count)
            registers[i] =
                Reads(in.planes[i]).quad_at(quad, out.rows.first + row - in.planes[i].rows.first);

    for (int i = 0; i < program.length; i++) {
        const gi_program_op &now = program.code[i];
        gi_opcode opcode = (gi_opcode)now.opcode;
        result = gi_opcode_is_place(opcode) ? place(opcode, 4 * quad, out.rows.first + row,
                                                    { out.width, out.height }, index)
                                            : compute<Elementary>(program, registers, now);
        registers[now.to] = result;
    }
    gi_out_row<float4>(out, row)[quad] = result;
}

static bool has_elementary(const gi_program &program)
{
    for (int i = 0; i < program.length; i++)
        if (gi_opcode_is_elementary((gi_opcode)program.code[i].opcode))
            return true;
    return false;
}

template <class Reads> static void launch(const gi_call *call)
{
    inputs in;
    memcpy(in.planes, call->in, sizeof in.planes);
    in.count = call->in_count;
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    const gi_program &program = *(const gi_program *)call->args;
    auto kernel = has_elementary(program) ? run_quads<Reads, true> : run_quads<Reads, false>;
    kernel GI_LAUNCH(grid)(program, in, call->out, call->index);
}

void gi_program_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}
