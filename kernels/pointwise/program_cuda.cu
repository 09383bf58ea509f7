#include "kernels/grid.cuh"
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

/* Every thread takes the same path through the program, so a warp never diverges over it. */
template <class Reads>
static __global__ void run_quads(const __grid_constant__ gi_program program,
                                 const __grid_constant__ inputs in, gi_plane out)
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
        const gi_instruction &now = program.code[i];
        gi_opcode opcode = (gi_opcode)now.opcode;
        float4 a = operand(program, registers, now.from[0]);
        float4 b = operand(program, registers, now.from[1]);
        float4 c = operand(program, registers, now.from[2]);
        result = make_float4(
            gi_opcode_apply(opcode, a.x, b.x, c.x), gi_opcode_apply(opcode, a.y, b.y, c.y),
            gi_opcode_apply(opcode, a.z, b.z, c.z), gi_opcode_apply(opcode, a.w, b.w, c.w));
        registers[now.to] = result;
    }
    gi_out_row<float4>(out, row)[quad] = result;
}

template <class Reads> static void launch(const gi_call *call)
{
    inputs in;
    memcpy(in.planes, call->in, sizeof in.planes);
    in.count = call->in_count;
    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    run_quads<Reads> GI_LAUNCH(grid)(*(const gi_program *)call->args, in, call->out);
}

void gi_program_cuda(const gi_call *call)
{
    (gi_reads_textures(call) ? launch<gi_texture_reads> : launch<gi_global_reads>)(call);
}
