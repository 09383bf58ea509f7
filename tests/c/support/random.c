#include "tests/c/support/random.h"

#include <float.h>
#include <math.h>

enum style { ZEROS, NEGATIVE_ZEROS, DENORMALS, NEAR_OVERFLOW, MOSTLY_HOLES, COUNTS, ORDINARY };

/* SplitMix64. */
uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

int random_int(struct random *random, int low, int high)
{
    return low + (int)(random_bits(random) % (uint64_t)(high - low + 1));
}

static double sample(struct random *random, enum style style)
{
    double unit = (double)(int64_t)random_bits(random) * 0x1p-63;
    switch (style) {
    case ZEROS:
        return copysign(0, unit);
    case NEGATIVE_ZEROS:
        return -0.0;
    case DENORMALS:
        return unit * FLT_MIN;
    case NEAR_OVERFLOW:
        return unit * FLT_MAX / 4;
    case MOSTLY_HOLES:
        return random_int(random, 0, 9) ? NAN : unit;
    case COUNTS:
        return random_int(random, 0, UINT16_MAX);
    default:
        return unit * (1 << random_int(random, 0, 12));
    }
}

static double outlier(struct random *random)
{
    static const double values[] = { NAN,      NAN,  -NAN,         INFINITY, -INFINITY, FLT_MAX,
                                     -FLT_MAX, 1e30, FLT_TRUE_MIN, 0.0,      -0.0 };
    return values[random_int(random, 0, GI_COUNT(values) - 1)];
}

void random_samples(struct random *random, void *samples, size_t count, bool f64, int reach)
{
    /* Ordinary values show a wrong order of operations best, so they come up most. */
    int draw = random_int(random, 0, 3 * ORDINARY);
    enum style style = GI_MIN(draw, ORDINARY);
    bool has_outliers = random_int(random, 0, 2);
    for (size_t i = 0; i < count; i++) {
        bool is_outlier = has_outliers && random_int(random, 0, 2 * reach + 8) == 0;
        double value = is_outlier ? outlier(random) : sample(random, style);
        if (f64)
            ((double *)samples)[i] = value;
        else
            ((float *)samples)[i] = (float)value;
    }
}
