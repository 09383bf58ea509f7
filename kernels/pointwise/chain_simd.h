/* A chain is one or two of + - * /, where the second uses the first's result, as in (a - b) / c.
 *
 * Calibration is mostly chains. Each has its own loop, so that loads overlap the arithmetic, and
 * its first operand may be the camera's uint16 samples. */
#ifndef GI_KERNELS_POINTWISE_CHAIN_SIMD_H
#define GI_KERNELS_POINTWISE_CHAIN_SIMD_H

#include "kernels/pointwise/program.h"
#include "kernels/simd.h"

enum {
    GI_CHAIN_OPCODES = GI_OP_DIVIDE + 1,
    GI_CHAIN_END = GI_CHAIN_OPCODES, /* in the place of a second opcode */
    GI_CHAIN_AHEAD = 256,            /* pixels to prefetch ahead */
};

typedef void gi_chain_fn(const void *a, const float *b, const float *c, float *to, ptrdiff_t count);

struct gi_chain {
    int length; /* in ops; 0 if there is none here */
    bool takes_uint16;
    gi_chain_fn *run;
};

GI_INLINE gi_vfloat gi_chain_link(int opcode, gi_vfloat a, gi_vfloat b)
{
    /* clang-format off */
    switch (opcode) {
    case GI_OP_ADD:      return a + b;
    case GI_OP_SUBTRACT: return a - b;
    case GI_OP_MULTIPLY: return a * b;
    case GI_OP_DIVIDE:   return a / b;
    default:             return a;
    }
    /* clang-format on */
}

GI_INLINE void gi_chain_run(bool takes_uint16, int first, int second, const void *a, const float *b,
                            const float *c, float *to, ptrdiff_t count)
{
    const uint16_t *words = a;
    const float *floats = a;
    for (ptrdiff_t x = 0; x < count; x += GI_LANES) {
        ptrdiff_t ahead = x + GI_CHAIN_AHEAD;
        __builtin_prefetch(takes_uint16 ? (const void *)(words + ahead) : floats + ahead);
        __builtin_prefetch(b + ahead);
        __builtin_prefetch(c + ahead);
        __builtin_prefetch(to + ahead);
        gi_vfloat value = takes_uint16 ? gi_vload_uint16(words + x) : gi_vload(floats + x);
        value = gi_chain_link(first, value, gi_vload(b + x));
        gi_vstore(to + x, gi_chain_link(second, value, gi_vload(c + x)));
    }
}

/* clang-format off */
#define GI_EACH_SECOND(EACH, words, first) \
    EACH(words, first, 0) EACH(words, first, 1) EACH(words, first, 2) EACH(words, first, 3) \
    EACH(words, first, 4)
#define GI_EACH_FIRST(EACH, words) \
    GI_EACH_SECOND(EACH, words, 0) GI_EACH_SECOND(EACH, words, 1) \
    GI_EACH_SECOND(EACH, words, 2) GI_EACH_SECOND(EACH, words, 3)
#define GI_EACH_CHAIN(EACH) GI_EACH_FIRST(EACH, 0) GI_EACH_FIRST(EACH, 1)
/* clang-format on */
_Static_assert(GI_CHAIN_OPCODES == 4, "the four come first among the opcodes");

#define GI_DEFINE_CHAIN(words, first, second)                                                  \
    static void gi_chain_##words##first##second(const void *a, const float *b, const float *c, \
                                                float *to, ptrdiff_t count)                    \
    {                                                                                          \
        gi_chain_run(words, first, second, a, b, c, to, count);                                \
    }
GI_EACH_CHAIN(GI_DEFINE_CHAIN)

/* True if the op after `at` uses its result, and nothing else does. */
static inline bool gi_chain_continues(const struct gi_program *program, int at)
{
    if (at + 1 == program->length)
        return false;
    const struct gi_program_op *now = &program->code[at], *next = now + 1;
    return next->opcode < GI_CHAIN_OPCODES && next->from[0] == now->to && next->to == now->to &&
           next->from[1] != now->to;
}

static inline struct gi_chain gi_chain_at(const struct gi_program *program, int at)
{
#define GI_LIST_CHAIN(words, first, second) \
    [words][first][second] = gi_chain_##words##first##second,
    static gi_chain_fn *const loops[2][GI_CHAIN_OPCODES][GI_CHAIN_END + 1] = { GI_EACH_CHAIN(
        GI_LIST_CHAIN) };
    const struct gi_program_op *now = &program->code[at];
    if (now->opcode >= GI_CHAIN_OPCODES)
        return (struct gi_chain){ 0 };
    bool takes_uint16 = program->uint16_inputs >> now->from[0] & 1;
    bool continues = gi_chain_continues(program, at);
    return (struct gi_chain){
        1 + continues, takes_uint16,
        loops[takes_uint16][now->opcode][continues ? now[1].opcode : GI_CHAIN_END]
    };
}

#endif
