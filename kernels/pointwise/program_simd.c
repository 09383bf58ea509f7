/* Runs each op over a segment of a row, which amortizes the cost of interpreting it. */
#define GI_ON_VECTORS
#include "kernels/pointwise/chain_simd.h"
#include "kernels/pointwise/elementary.h"
#include "kernels/pointwise/program.h"
#include "kernels/simd.h"

enum { SEGMENT = 256 }; /* pixels: all the registers together stay in the first-level cache */

GI_INLINE gi_vfloat magnitude(gi_vfloat a)
{
    return (gi_vfloat)((gi_vint)a & INT32_MAX);
}

GI_INLINE gi_vfloat one_if(gi_vint mask)
{
    return (gi_vfloat)(mask & (gi_vint)gi_vsplat(1));
}

/* From 2^23 up, every float is a whole number. */
GI_INLINE gi_vfloat nearest(gi_vfloat a)
{
    gi_vfloat size = magnitude(a),
              shift = (gi_vfloat)((size < 0x1p23f) & (gi_vint)gi_vsplat(0x1p23f));
    return (gi_vfloat)((gi_vint)((size + shift) - shift) | ((gi_vint)a & INT32_MIN));
}

GI_INLINE gi_vfloat rounded_down(gi_vfloat a)
{
    gi_vfloat whole = nearest(a);
    return whole - one_if(whole > a);
}

GI_INLINE gi_vfloat lesser(gi_vfloat a, gi_vfloat b)
{
    return (gi_vfloat)(((gi_vint)a & ~(b < a)) | ((gi_vint)b & ~(a < b)));
}

GI_INLINE gi_vfloat greater(gi_vfloat a, gi_vfloat b)
{
    return -lesser(-a, -b);
}

GI_INLINE gi_vfloat apply(enum gi_opcode opcode, gi_vfloat a, gi_vfloat b, gi_vfloat c)
{
    if ((int)opcode < GI_CHAIN_OPCODES)
        return gi_chain_link(opcode, a, b);
    /* clang-format off */
    switch (opcode) {
    case GI_OP_NEGATE:        return -a;
    case GI_OP_ABS:           return magnitude(a);
    case GI_OP_SQRT:          return gi_vsqrt(a);
    case GI_OP_FLOOR:         return rounded_down(a);
    case GI_OP_CEIL:          return -rounded_down(-a);
    case GI_OP_ROUND:         return nearest(a);
    case GI_OP_MIN:           return lesser(a, b);
    case GI_OP_MAX:           return greater(a, b);
    case GI_OP_CLAMP:         return lesser(greater(a, b), c);
    case GI_OP_LESS:          return one_if(a < b);
    case GI_OP_LESS_EQUAL:    return one_if(a <= b);
    case GI_OP_GREATER:       return one_if(a > b);
    case GI_OP_GREATER_EQUAL: return one_if(a >= b);
    case GI_OP_EQUAL:         return one_if(a == b);
    case GI_OP_NOT_EQUAL:     return one_if(a != b);
    case GI_OP_AND:           return one_if((a != 0) & (b != 0));
    case GI_OP_OR:            return one_if((a != 0) | (b != 0));
    case GI_OP_NOT:           return one_if(a == 0);
    case GI_OP_WHERE:         return gi_vselect(a != 0, b, c);
    case GI_OP_ISNAN:         return one_if(gi_visnan(a));
    case GI_OP_ISFINITE:      return one_if(magnitude(a) < INFINITY);
    default:                  return gi_log(a);
    }
    /* clang-format on */
}

GI_INLINE void run_opcode(enum gi_opcode opcode, const float *a, const float *b, const float *c,
                          float *to, ptrdiff_t count)
{
    if (gi_opcode_is_elementary(opcode) && opcode != GI_OP_LOG) {
        for (ptrdiff_t x = 0; x < count; x += GI_F64_LANES) {
            gi_f64 value = gi_f64_apply(opcode, gi_vload_widened(a + x), gi_vload_widened(b + x),
                                        gi_vload_widened(c + x));
            gi_vstore_narrowed(to + x, value);
        }
        return;
    }
#pragma GCC unroll 2
    for (ptrdiff_t x = 0; x < count; x += GI_LANES)
        gi_vstore(to + x, apply(opcode, gi_vload(a + x), gi_vload(b + x), gi_vload(c + x)));
}

/* A loop for each opcode. */
static void run_op(enum gi_opcode opcode, const float *a, const float *b, const float *c, float *to,
                   int count)
{
#define CASE(name, operands, cost)                    \
    case GI_OP_##name:                                \
        run_opcode(GI_OP_##name, a, b, c, to, count); \
        break;

    switch (opcode) {
        GI_EACH_SIMPLE_OPCODE(CASE)
        GI_EACH_ELEMENTARY_OPCODE(CASE)
    default:
        break;
    }
}

static void run_place(enum gi_opcode opcode, const struct gi_call *call, int x, int y, float *to,
                      int count)
{
    struct gi_size size = { call->out.width, call->out.height };
    gi_vfloat value, step = gi_vsplat(opcode == GI_OP_X ? GI_LANES : 0);
    for (int i = 0; i < GI_LANES; i++)
        value[i] = gi_place_apply(opcode, x + i, y, size, call->index);
    for (int i = 0; i < count; i += GI_LANES, value += step)
        gi_vstore(to + i, value);
}

/* How a program is run over each segment. */
struct schedule {
    struct gi_chain chains[GI_PROGRAM_LENGTH]; /* by their first op */
    unsigned converted; /* uint16 inputs that must be converted: not only a chain's first operand */
    float *registers[GI_PROGRAM_REGISTERS];
};

static void find_chains(const struct gi_program *program, struct schedule *schedule)
{
    for (int i = 0; i < program->length; i += GI_MAX(schedule->chains[i].length, 1)) {
        struct gi_chain chain = schedule->chains[i] = gi_chain_at(program, i);
        for (int link = 0; link < GI_MAX(chain.length, 1); link++) {
            const struct gi_program_op *now = &program->code[i + link];
            for (int k = chain.length > 0; k < gi_opcode_operands(now->opcode); k++)
                schedule->converted |= program->uint16_inputs & 1u << now->from[k];
        }
    }
}

static void run_segment(const struct gi_call *call, struct schedule *schedule, int x, int y,
                        int count)
{
    const struct gi_program *program = call->args;
    float **registers = schedule->registers;
    const uint16_t *words[GI_MAX_INPUTS];
    for (int i = 0; i < call->in_count; i++) {
        void *row = gi_plane_row(&call->in[i], y);
        words[i] = (const uint16_t *)row + x;
        if (!(program->uint16_inputs >> i & 1))
            registers[i] = (float *)row + x;
        else if (schedule->converted >> i & 1)
            for (int at = 0; at < count; at += GI_LANES)
                gi_vstore(registers[i] + at, gi_vload_uint16(words[i] + at));
    }
    for (int i = 0; i < program->length;) {
        const struct gi_chain *chain = &schedule->chains[i];
        const struct gi_program_op *now = &program->code[i];
        i += GI_MAX(chain->length, 1);
        const struct gi_program_op *last = &program->code[i - 1];
        float *to =
            i < program->length ? registers[last->to] : (float *)gi_plane_row(&call->out, y) + x;
        if (chain->length > 0)
            chain->run(chain->takes_uint16 ? (const void *)words[now->from[0]]
                                           : registers[now->from[0]],
                       registers[now->from[1]], registers[last->from[1]], to, count);
        else if (gi_opcode_is_place(now->opcode))
            run_place(now->opcode, call, x, y, to, count);
        else
            run_op(now->opcode, registers[now->from[0]], registers[now->from[1]],
                   registers[now->from[2]], to, count);
    }
}

void GI_SIMD_NAME(gi_program)(const struct gi_call *call)
{
    const struct gi_program *program = call->args;
    const struct gi_plane *out = &call->out;
    _Alignas(GI_HOST_ALIGN) float space[GI_PROGRAM_REGISTERS][SEGMENT];
    struct schedule schedule = { 0 };
    find_chains(program, &schedule);
    for (int i = 0; i < GI_PROGRAM_REGISTERS; i++)
        schedule.registers[i] = space[i];
    for (int i = 0; i < program->constant_count; i++)
        for (int x = 0; x < SEGMENT; x += GI_LANES)
            gi_vstore(space[GI_FIRST_CONSTANT + i] + x, gi_vsplat(program->constants[i]));

    bool needs_no_space = schedule.chains[0].length == program->length &&
                          program->constant_count == 0 && !schedule.converted;
    int segment = needs_no_space ? out->width : SEGMENT;
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++)
        for (int x = 0; x < out->width; x += segment)
            run_segment(call, &schedule, x, y, GI_MIN(segment, out->width - x));
}
