/* The interpolating filters of resize and shift. Saved results depend on every constant here and on
 * the order of operations: change neither. */
#ifndef GI_KERNELS_RESAMPLE_FILTER_H
#define GI_KERNELS_RESAMPLE_FILTER_H

#include "kernels/op.h"

GI_BEGIN_C

#define GI_FILTER_PI 3.14159265358979323846

enum gi_filter { GI_FILTER_LINEAR, GI_FILTER_NEAREST, GI_FILTER_CUBIC, GI_FILTER_LANCZOS };

enum { GI_FILTER_MAX_REACH = 3 };

/* The distance, in pixels, from which the weight is zero. */
GI_SHARED int gi_filter_reach(int filter)
{
    return filter == GI_FILTER_LANCZOS ? GI_FILTER_MAX_REACH : filter == GI_FILTER_CUBIC ? 2 : 1;
}

/* sin(pi x) for a small x >= 0, and exactly zero at whole numbers. Libraries differ in the last
 * bit, so this is Taylor's polynomial, whose first missing term is below 2e-18. */
GI_SHARED double gi_sin_pi(double x)
{
    int whole = (int)(x + 0.5);
    double angle = (x - whole) * GI_FILTER_PI, z = -angle * angle;
    double sum =
        1 / 355687428096000.0 + z * (1 / 121645100408832000.0 + z * (1 / 51090942171709440000.0));
    sum = 1 / 39916800.0 + z * (1 / 6227020800.0 + z * (1 / 1307674368000.0 + z * sum));
    sum = 1 / 120.0 + z * (1 / 5040.0 + z * (1 / 362880.0 + z * sum));
    sum = angle * (1 + z * (1 / 6.0 + z * sum));
    return whole & 1 ? -sum : sum;
}

/* Before normalising. Nearest has no weights: each operation picks its pixel. */
GI_SHARED double gi_filter_weight(int filter, double distance)
{
    double x = distance < 0 ? -distance : distance;
    if (x >= gi_filter_reach(filter))
        return 0;
    if (filter == GI_FILTER_LINEAR)
        return 1 - x;
    if (filter == GI_FILTER_CUBIC) /* Keys's, with a = -1/2 */
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (x - 1) * (x - 2) * (x - 2);
    if (x < 1e-9) /* 1 to the last bit, and x * x might vanish */
        return 1;
    return gi_sin_pi(x) * gi_sin_pi(x / 3) * (3 / (GI_FILTER_PI * GI_FILTER_PI)) / (x * x);
}

extern const char *const gi_filter_names[];
extern const struct gi_refusal gi_filter_refusals[];

/* clang-format off */
#define GI_FILTER_PARAM(args_type)                                                       \
    { .name = "filter", .type = GI_PARAM_CHOICE, .offset = offsetof(args_type, filter),  \
      .choices = gi_filter_names, .refusals = gi_filter_refusals, .default_value = "linear",  \
      .help = "how to interpolate between pixels" }
/* clang-format on */

GI_END_C

#endif
