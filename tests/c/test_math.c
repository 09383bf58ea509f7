/* The elementary functions against libm in float64, their pinned values, and the fused
 * multiply-add. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/hash.h"
#include "kernels/fma_simd.h"
#include "kernels/pointwise/apply.h"
#include "tests/c/support/trial.h"

enum { SAMPLES = 200000 };

struct pair {
    float a, b;
};

struct function {
    const char *name;
    enum gi_opcode opcode;
    double (*unary)(double), (*binary)(double, double);
    double bound;  /* in ULP */
    uint64_t hash; /* of the results for the first SAMPLES arguments */
};

static double python_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

static const struct function functions[] = {
    { "exp", GI_OP_EXP, exp, NULL, 0.51, 0xfe872c26644fc029 },
    { "log", GI_OP_LOG, log, NULL, 1, 0xafbd78853436faa2 },
    { "log2", GI_OP_LOG2, log2, NULL, 0.51, 0xef86fc3cf9cb6635 },
    { "log10", GI_OP_LOG10, log10, NULL, 0.51, 0xfa298c84a779fa76 },
    { "sin", GI_OP_SIN, sin, NULL, 0.51, 0xfedfbade96de5443 },
    { "cos", GI_OP_COS, cos, NULL, 0.51, 0x17518bd86537170c },
    { "pow", GI_OP_POW, NULL, pow, 0.51, 0x01b411699c83c3ce },
    { "atan2", GI_OP_ATAN2, NULL, atan2, 0.51, 0x11577c857f02ff01 },
    { "tan", GI_OP_TAN, tan, NULL, 0.51, 0x2edffb518b9f1167 },
    { "asin", GI_OP_ASIN, asin, NULL, 0.51, 0x3a2b72dc6d0d82c0 },
    { "acos", GI_OP_ACOS, acos, NULL, 0.51, 0x2a4d343241a7d72e },
    { "atan", GI_OP_ATAN, atan, NULL, 0.51, 0x3aee086f7b3972fe },
    { "asinh", GI_OP_ASINH, asinh, NULL, 0.51, 0x90aa9fb256c6615b },
    { "hypot", GI_OP_HYPOT, NULL, hypot, 0.51, 0x71098f37f3a340aa },
    { "%", GI_OP_REMAINDER, NULL, python_remainder, 0.5, 0xf4252191909a05e8 },
};

static float apply(enum gi_opcode opcode, struct pair in)
{
    return gi_opcode_apply(opcode, in.a, in.b, 0);
}

/* Infinity counts as the value after FLT_MAX. A wrong sign or a wrong NaN is infinitely far. */
static double error_in_ulp(float actual, double exact)
{
    if (isnan(actual) || isnan(exact))
        return isnan(actual) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(actual) != !signbit(exact))
        return INFINITY;
    double got = fmin(fabsf(actual), 0x1p128), wanted = fmin(fabs(exact), 0x1p128);
    return ldexp(fabs(got - wanted), FLT_MANT_DIG - 1 - ilogb(fmax(wanted, FLT_MIN)));
}

static float checked(const struct function *function, struct pair in)
{
    float actual = apply(function->opcode, in);
    double exact = function->unary ? function->unary(in.a) : function->binary(in.a, in.b);
    if (error_in_ulp(actual, exact) > function->bound)
        fail_msg("%s of %a, %a is %a, not %a", function->name, in.a, in.b, actual, exact);
    return actual;
}

/* Any float, a moderate one, one close to 1, or a whole number. */
static float argument(struct random *random)
{
    int kind = random_int(random, 0, 3), scale = random_int(random, 0, 23);
    uint64_t bits = random_bits(random);
    float unit = (float)(int32_t)bits * 0x1p-31f, any = gi_float_from_bits((uint32_t)bits);
    if (kind == 0)
        return isnan(any) ? NAN : any; /* libm's pow sets signalling NaNs apart */
    if (kind == 1)
        return ldexpf(unit, scale);
    return kind == 2 ? 1 + ldexpf(unit, -scale) : (float)(int)(unit * 40);
}

static void random_arguments(void **state)
{
    (void)state;
    for (const struct function *f = functions; f < functions + GI_COUNT(functions); f++) {
        struct random random = { 1 };
        uint64_t hash = 0;
        for (int i = 0; i < GI_MAX(SAMPLES, trial_count(SAMPLES)); i++) {
            float a = argument(&random), b = argument(&random);
            float result = checked(f, (struct pair){ a, b });
            if (i < SAMPLES)
                hash = gi_hash_number(hash, gi_float_bits(isnan(result) ? gi_nan() : result));
        }
        if (hash != f->hash)
            fail_msg("the values of %s have changed", f->name);
    }
}

static void special_arguments(void **state)
{
    (void)state;
    /* The last two lie very close to multiples of pi/2. */
    static const float sizes[] = { 0,
                                   FLT_TRUE_MIN,
                                   FLT_MIN,
                                   0.5f,
                                   1,
                                   2,
                                   2.5f,
                                   3,
                                   88.72283f,
                                   88.72284f,
                                   103.97207f,
                                   103.97209f,
                                   0x1p20f,
                                   0x1.000002p20f,
                                   0x1.fffffep23f,
                                   0x1p24f,
                                   0x1p52f,
                                   FLT_MAX,
                                   INFINITY,
                                   NAN,
                                   0x1.f9cbe2p7f,
                                   0x1.f37c8ap95f };
    for (const struct function *f = functions; f < functions + GI_COUNT(functions); f++)
        for (size_t i = 0; i < 2 * GI_COUNT(sizes); i++)
            for (size_t k = 0; k < 2 * GI_COUNT(sizes); k++)
                checked(f, (struct pair){ i % 2 ? -sizes[i / 2] : sizes[i / 2],
                                          k % 2 ? -sizes[k / 2] : sizes[k / 2] });
}

static void results_that_float32_holds_are_exact(void **state)
{
    (void)state;
    for (int n = -149; n < 128; n++) {
        assert_true(apply(GI_OP_LOG2, (struct pair){ ldexpf(1, n), 0 }) == n);
        assert_true(apply(GI_OP_POW, (struct pair){ 2, n }) == ldexpf(1, n));
    }
    for (int n = -37; n <= 38; n++)
        assert_true(apply(GI_OP_LOG10, (struct pair){ (float)pow(10, n), 0 }) == n);
    for (int base = -4096; base <= 4096; base++) {
        double power = 1;
        for (int n = 0; n < 128 && (float)power == power; n++, power *= base)
            assert_true(apply(GI_OP_POW, (struct pair){ base, n }) == power);
        assert_true(apply(GI_OP_POW, (struct pair){ base * base, 0.5f }) == abs(base));
    }
    assert_true(apply(GI_OP_EXP, (struct pair){ 0, 0 }) == 1);
    assert_true(apply(GI_OP_COS, (struct pair){ 0, 0 }) == 1);
    assert_true(apply(GI_OP_LOG, (struct pair){ 1, 0 }) == 0);
}

static void check_fused(float a, float b, float c)
{
    static int lane;
    lane = (lane + 1) % GI_LANES;
    gi_vfloat as = gi_vsplat(0.1f), bs = gi_vsplat(0.3f), cs = gi_vsplat(0.7f);
    as[lane] = a;
    bs[lane] = b;
    cs[lane] = c;
    float got = gi_vfma(as, bs, cs)[lane];
    float wanted = fmaf(a, b, c);
    if (gi_float_bits(got) != gi_float_bits(wanted) && !(isnan(got) && isnan(wanted)))
        fail_msg("%a * %a + %a gives %a, not %a", a, b, c, got, wanted);
}

/* This file is built for the base level, which on x86 has no instruction for it. Products within a
 * hair of half the addend's last place go wrong if they are rounded to float64 on the way. */
static void fused_products_round_once(void **state)
{
    (void)state;
    static const float specials[] = { 0, -0.0f, 1, -1, FLT_TRUE_MIN, FLT_MAX, -INFINITY, NAN };
    enum { COUNT = GI_COUNT(specials) };
    for (int i = 0; i < COUNT * COUNT * COUNT; i++)
        check_fused(specials[i % COUNT], specials[i / COUNT % COUNT], specials[i / COUNT / COUNT]);
    struct random random = { 9 };
    for (int i = 0; i < SAMPLES; i++) {
        float any[3], hair = ldexpf((float)random_int(&random, 1, 99), -23);
        for (int k = 0; k < 3; k++)
            any[k] = gi_float_from_bits((uint32_t)random_bits(&random));
        check_fused(any[0], any[1], any[2]);
        int place = ilogbf(fmaxf(fminf(fabsf(any[2]), FLT_MAX), FLT_MIN)) - FLT_MANT_DIG;
        check_fused(ldexpf(1 + hair, place / 2), ldexpf(1 - hair, place - place / 2), any[2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_arguments),
        cmocka_unit_test(special_arguments),
        cmocka_unit_test(fused_products_round_once),
        cmocka_unit_test(results_that_float32_holds_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
