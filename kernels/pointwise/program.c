#include "kernels/pointwise/program.h"

#include "kernels/pointwise/apply.h"

void gi_program_reference(const struct gi_call *call)
{
    const struct gi_program *program = call->args;
    const struct gi_plane *out = &call->out;
    struct gi_size size = { out->width, out->height };
    float registers[GI_PROGRAM_REGISTERS] = { 0 };
    memcpy(registers + GI_FIRST_CONSTANT, program->constants, sizeof program->constants);

    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        float *result = gi_plane_row(out, y);
        for (int x = 0; x < out->width; x++) {
            for (int i = 0; i < call->in_count; i++) {
                const void *row = gi_plane_row(&call->in[i], y);
                registers[i] = program->uint16_inputs >> i & 1 ? (float)((const uint16_t *)row)[x]
                                                               : ((const float *)row)[x];
            }
            for (int i = 0; i < program->length; i++) {
                const struct gi_program_op *now = &program->code[i];
                result[x] = registers[now->to] =
                    gi_opcode_is_place(now->opcode)
                        ? gi_place_apply(now->opcode, x, y, size, call->index)
                        : gi_opcode_apply(now->opcode, registers[now->from[0]],
                                          registers[now->from[1]], registers[now->from[2]]);
            }
        }
    }
}

static double cost(const void *args)
{
#define COST(name, operands, nanoseconds) nanoseconds,
    static const double costs[] = { GI_EACH_OPCODE(COST) };
    const struct gi_program *program = args;
    double total = 0;
    for (int i = 0; i < program->length; i++)
        total += costs[program->code[i].opcode];
    return total;
}

const struct gi_kernel gi_program_kernel = {
    .name = "formula",
    .cost = cost,
    .cpu = GI_CPU_PATHS(gi_program),
    .cuda = GI_CUDA_PATH(gi_program),
};
