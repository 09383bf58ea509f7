#include "kernels/resample/filter.h"

const char *const gi_filter_names[] = { "linear", "nearest", "cubic", "lanczos", NULL };

const struct gi_refusal gi_filter_refusals[] = {
    { "bilinear", "write linear" },
    { "bicubic", "write cubic" },
    { 0 },
};
