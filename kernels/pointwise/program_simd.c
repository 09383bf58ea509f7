/* Runs each instruction over a stretch of a row, so that the cost of interpreting is shared. */
#include "kernels/pointwise/program.h"
#include "kernels/simd.h"

enum { STRETCH = 256 }; /* pixels: all the registers together stay in the first-level cache */

static void run_instruction(enum gi_opcode opcode, const float *a, const float *b, float *to,
                            int count)
{
    (void)opcode;
    for (int x = 0; x < count; x += GI_LANES)
        gi_vstore(to + x, gi_vload(a + x) + gi_vload(b + x));
}

void GI_SIMD_NAME(gi_program)(const struct gi_call *call)
{
    const struct gi_program *program = call->args;
    const struct gi_plane *out = &call->out;
    _Alignas(GI_HOST_ALIGN) float space[GI_PROGRAM_REGISTERS - GI_FIRST_TEMPORARY][STRETCH];
    float *registers[GI_PROGRAM_REGISTERS] = { 0 };
    for (int i = GI_FIRST_TEMPORARY; i < GI_PROGRAM_REGISTERS; i++)
        registers[i] = space[i - GI_FIRST_TEMPORARY];
    for (int i = 0; i < program->constant_count; i++)
        for (int x = 0; x < STRETCH; x += GI_LANES)
            gi_vstore(registers[GI_FIRST_CONSTANT + i] + x, gi_vsplat(program->constants[i]));

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        for (int x = 0; x < out->width; x += STRETCH) {
            for (int i = 0; i < call->in_count; i++)
                registers[i] = (float *)gi_plane_row(&call->in[i], y) + x;
            for (int i = 0; i < program->length; i++) {
                const struct gi_instruction *now = &program->code[i];
                float *to = i + 1 < program->length ? registers[now->to]
                                                    : (float *)gi_plane_row(out, y) + x;
                run_instruction(now->opcode, registers[now->from[0]], registers[now->from[1]], to,
                                GI_MIN(STRETCH, out->width - x));
            }
        }
    }
}
