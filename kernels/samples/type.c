#include "kernels/samples/type.h"

#include <float.h>

const struct gi_sample_traits gi_sample_traits[GI_SAMPLE_TYPES] = {
    [GI_FLOAT32] = { "float32", 4, true, -FLT_MAX, FLT_MAX },
    [GI_FLOAT16] = { "float16", 2, true, -65504, 65504 },
    [GI_FLOAT64] = { "float64", 8, true, -DBL_MAX, DBL_MAX },
    [GI_UINT8] = { "uint8", 1, false, 0, UINT8_MAX },
    [GI_UINT16] = { "uint16", 2, false, 0, UINT16_MAX },
    [GI_INT16] = { "int16", 2, false, INT16_MIN, INT16_MAX },
    [GI_UINT32] = { "uint32", 4, false, 0, UINT32_MAX },
    [GI_INT32] = { "int32", 4, false, INT32_MIN, INT32_MAX },
    [GI_INT8] = { "int8", 1, false, INT8_MIN, INT8_MAX },
    [GI_UINT64] = { "uint64", 8, false, 0, (double)UINT64_MAX },
    [GI_INT64] = { "int64", 8, false, (double)INT64_MIN, (double)INT64_MAX },
};

bool gi_type_holds(enum gi_sample_type outer, enum gi_sample_type inner)
{
    struct gi_sample_traits wide = gi_sample_traits[outer], narrow = gi_sample_traits[inner];
    if (wide.is_float) /* its digits cover integers of half its size */
        return outer == inner || wide.bytes > narrow.bytes;
    return !narrow.is_float && wide.min <= narrow.min && wide.max >= narrow.max;
}
