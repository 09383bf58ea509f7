/* The kernels that work pixel by pixel, on every lane against their references. */
#include <float.h>
#include <math.h>

#include "kernels/accumulate/accumulate.h"
#include "kernels/pointwise/add.h"
#include "kernels/pointwise/program.h"
#include "kernels/samples/unpack.h"
#include "tests/c/support/trial.h"

static void check(void **state, struct random *random, const struct gi_kernel *kernel,
                  const void *args, int in_count)
{
    int widest = random_int(random, 0, 3) ? 70 : 2100;
    struct trial trial = {
        .kernel = kernel, .args = args, .in_count = in_count, .reach = in_count
    };
    trial.size.width = random_int(random, 1, widest);
    trial.size.height = random_int(random, 1, 40);
    trial.seed = random_bits(random);
    trial_check(state, &trial);
}

static void sums(void **state)
{
    struct random random = { 1 };
    for (int i = 0; i < trial_count(40); i++)
        check(state, &random, &gi_add_kernel, NULL, 2);
}

static void totals(void **state)
{
    static const double weights[] = { 1, -1, 0.1, 0, 1e300 };
    struct random random = { 2 };
    for (int i = 0; i < trial_count(40); i++) {
        struct gi_accumulate_args args = { .weight = weights[i % GI_COUNT(weights)] };
        check(state, &random, &gi_accumulate_kernel, &args, 2);
    }
}

static void changes_of_precision(void **state)
{
    struct random random = { 3 };
    for (int i = 0; i < trial_count(20); i++) {
        check(state, &random, &gi_widen_kernel, &gi_widen_args, 1);
        check(state, &random, &gi_narrow_kernel, &gi_narrow_args, 1);
    }
}

static struct gi_program random_program(struct random *random, int in_count, int length)
{
    struct gi_program program = { .length = length };
    uint8_t set[GI_PROGRAM_REGISTERS + GI_PROGRAM_LENGTH] = { 0 };
    int set_count = 0;
    for (; set_count < in_count; set_count++)
        set[set_count] = (uint8_t)set_count;
    program.constant_count = random_int(random, 0, length > 1 ? GI_PROGRAM_CONSTANTS : 1);
    random_samples(random, program.constants, (size_t)program.constant_count, false, 20);
    for (int i = 0; i < program.constant_count; i++)
        set[set_count++] = (uint8_t)(GI_FIRST_CONSTANT + i);
    for (struct gi_program_op *now = program.code; now < program.code + length; now++) {
        now->opcode = (uint8_t)random_int(random, 0, GI_OPCODES - 1);
        for (int i = 0; i < GI_MAX_OPERANDS; i++)
            now->from[i] = set[random_int(random, 0, set_count - 1)];
        now->to = (uint8_t)random_int(random, GI_FIRST_TEMPORARY, GI_FIRST_CONSTANT - 1);
        set[set_count++] = now->to;
    }
    return program;
}

static void programs(void **state)
{
    struct random random = { 4 };
    for (int i = 0; i < trial_count(300); i++) {
        int in_count = random_int(&random, 1, GI_MAX_INPUTS);
        int length = random_int(&random, 1, i % 10 ? 3 : GI_PROGRAM_LENGTH);
        struct gi_program program = random_program(&random, in_count, length);
        check(state, &random, &gi_program_kernel, &program, in_count);
    }
}

/* Mostly + - * /, and mostly each going on from the last. The halves of the random floats serve
 * as 16-bit samples. */
static void check_chains(void **state, bool with_words)
{
    struct random random = { 6 };
    for (int i = 0; i < trial_count(400); i++) {
        int in_count = random_int(&random, 1, 4), length = random_int(&random, 1, 4);
        struct gi_program program = random_program(&random, in_count, length);
        for (struct gi_program_op *now = program.code; now < program.code + length; now++) {
            if (random_int(&random, 0, 5))
                now->opcode = (uint8_t)random_int(&random, GI_OP_ADD, GI_OP_DIVIDE);
            for (int k = 0; k < GI_MAX_OPERANDS; k++)
                if (now->from[k] >= GI_FIRST_TEMPORARY && now->from[k] < GI_FIRST_CONSTANT)
                    now->from[k] = GI_FIRST_TEMPORARY;
            now->to = GI_FIRST_TEMPORARY;
            if (now > program.code && random_int(&random, 0, 3))
                now->from[0] = GI_FIRST_TEMPORARY;
        }
        if (with_words)
            program.uint16_inputs = (unsigned)random_int(&random, 1, (1 << in_count) - 1);
        check(state, &random, &gi_program_kernel, &program, in_count);
    }
}

static void chains(void **state)
{
    check_chains(state, false);
}

static void chains_from_uint16(void **state)
{
    check_chains(state, true);
}

/* In a long program, a comparison or a NaN hides most of what came before it. Here the last
 * instruction takes samples that are scaled to many magnitudes, or a special value. */
static void each_opcode(void **state)
{
    static const float specials[] = { 0,     -0.0f,   1,        -1,        2,  3,
                                      -2.5f, FLT_MAX, INFINITY, -INFINITY, NAN };
    static const float scales[] = { 1, 0x1p-6f, 0x1p12f, 0x1p50f, 0x1p-120f };
    enum { SCALED = GI_FIRST_TEMPORARY, SCALE = GI_FIRST_CONSTANT, SPECIAL };
    struct random random = { 5 };
    for (int i = 0; i < trial_count(33) * GI_OPCODES; i++) {
        enum gi_opcode opcode = i % GI_OPCODES;
        int turn = i / GI_OPCODES;
        struct gi_program program = {
            .code = { { GI_OP_MULTIPLY, SCALED, { 0, SCALE } },
                      { opcode, SCALED, { SCALED, 1, 2 } } },
            .constants = { scales[turn % GI_COUNT(scales)], specials[turn % GI_COUNT(specials)] },
            .length = 2,
            .constant_count = 2,
        };
        int special_operand = turn / (int)GI_COUNT(specials);
        if (special_operand < GI_MIN(2, gi_opcode_operands(opcode)))
            program.code[1].from[special_operand] = SPECIAL;
        check(state, &random, &gi_program_kernel, &program, GI_MAX_OPERANDS);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(sums),
        TRIAL_TESTS(totals),
        TRIAL_TESTS(changes_of_precision),
        TRIAL_TESTS(programs),
        TRIAL_TESTS(each_opcode),
        TRIAL_TESTS(chains),
        cmocka_unit_test_setup_teardown(chains_from_uint16, trial_open_cpu, trial_close),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
