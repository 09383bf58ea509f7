#include "core/backend/backend.h"

#include <stdlib.h>
#include <strings.h>

const char *const gi_simd_names[GI_SIMD_LEVELS] = { "scalar", "base", "avx2", "avx512" };

enum gi_simd_level gi_simd_supported(void)
{
#ifdef __x86_64__
    /* These also ask whether the system saves the registers. All with AVX2 and FMA have F16C. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GI_SIMD_BASE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return GI_SIMD_AVX512;
    return GI_SIMD_AVX2;
#else
    return GI_SIMD_BASE;
#endif
}

bool gi_simd_choose(enum gi_simd_level *level, struct gi_error *err)
{
    *level = gi_simd_supported();
    const char *cap = getenv("GPUIMG_SIMD");
    if (!cap || !*cap)
        return true;
    for (enum gi_simd_level named = GI_SIMD_SCALAR; named < GI_SIMD_LEVELS; named++) {
        if (strcasecmp(cap, gi_simd_names[named]) == 0) {
            *level = GI_MIN(*level, named);
            return true;
        }
    }
    return gi_fail(err, GI_BAD_USAGE, "GPUIMG_SIMD is '%s', not scalar, base, avx2 or avx512", cap);
}
