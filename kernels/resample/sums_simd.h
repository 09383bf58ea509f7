/* Float64 sums of weighted samples, for a few neighbouring results at once. */
#ifndef GI_KERNELS_RESAMPLE_SUMS_SIMD_H
#define GI_KERNELS_RESAMPLE_SUMS_SIMD_H

#include "kernels/simd.h"

enum { GI_SUMS = 8, GI_SUM_VECTORS = GI_SUMS / GI_F64_LANES };

struct gi_sums {
    gi_vdouble part[GI_SUM_VECTORS];
};

GI_INLINE struct gi_sums gi_sums_start(void)
{
    struct gi_sums sums;
#pragma GCC unroll 4
    for (int i = 0; i < GI_SUM_VECTORS; i++)
        sums.part[i] = -(gi_vdouble){ 0 };
    return sums;
}

GI_INLINE void gi_sums_add(struct gi_sums *sums, double weight, const float *samples)
{
#pragma GCC unroll 4
    for (int i = 0; i < GI_SUM_VECTORS; i++)
        sums->part[i] += weight * gi_vload_widened(samples + i * GI_F64_LANES);
}

GI_INLINE void gi_sums_add_f64(struct gi_sums *sums, double weight, const double *samples)
{
#pragma GCC unroll 4
    for (int i = 0; i < GI_SUM_VECTORS; i++)
        sums->part[i] += weight * gi_vload_f64(samples + i * GI_F64_LANES);
}

GI_INLINE void gi_sums_store(float *to, const struct gi_sums *sums)
{
#pragma GCC unroll 4
    for (int i = 0; i < GI_SUM_VECTORS; i++)
        gi_vstore_narrowed(to + i * GI_F64_LANES, sums->part[i]);
}

GI_INLINE void gi_sums_store_f64(double *to, const struct gi_sums *sums)
{
#pragma GCC unroll 4
    for (int i = 0; i < GI_SUM_VECTORS; i++)
        gi_vstore_f64(to + i * GI_F64_LANES, sums->part[i]);
}

#endif
