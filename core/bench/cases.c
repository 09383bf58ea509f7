#include "core/bench/cases.h"

#include <strings.h>

#include "kernels/boxcar/boxcar.h"
#include "kernels/pointwise/add.h"

#if GI_WITH_CUDA
#define STUDIES(name) gi_##name##_studies
#else
#define STUDIES(name) NULL
#endif

#define BOXCAR(n)                                                      \
    &(const struct gi_boxcar_args)                                     \
    {                                                                  \
        .window = { .size = { n, n }, .repeat = 1 }, .normalize = true \
    }

const struct gi_bench_case gi_bench_copy = { .label = "copy", .inputs = 1 };

const struct gi_bench_case gi_bench_cases[] = {
    { "add", "add", &gi_add_kernel, NULL, 2, STUDIES(add) },
    { "boxcar 3", "boxcar", &gi_boxcar_kernel, BOXCAR(3), 1, NULL },
    { "boxcar 5", "boxcar", &gi_boxcar_kernel, BOXCAR(5), 1, STUDIES(boxcar5) },
    { "boxcar 15", "boxcar", &gi_boxcar_kernel, BOXCAR(15), 1, NULL },
    { "boxcar 31", "boxcar", &gi_boxcar_kernel, BOXCAR(31), 1, NULL },
    { "boxcar 101", "boxcar", &gi_boxcar_kernel, BOXCAR(101), 1, NULL },
    { "boxcar 255", "boxcar", &gi_boxcar_kernel, BOXCAR(255), 1, NULL },
    { 0 },
};

bool gi_bench_case_matches(const struct gi_bench_case *bench_case, const char *op)
{
    return !op || strcasecmp(bench_case->op, op) == 0;
}
