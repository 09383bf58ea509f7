/* The types in which samples are read from files and written to them. */
#ifndef GI_KERNELS_SAMPLES_TYPE_H
#define GI_KERNELS_SAMPLES_TYPE_H

#include "kernels/common.h"

GI_BEGIN_C

/* The types that `save` offers come first. */
enum gi_sample_type {
    GI_FLOAT32,
    GI_FLOAT16,
    GI_FLOAT64,
    GI_UINT8,
    GI_UINT16,
    GI_INT16,
    GI_UINT32,
    GI_INT32,
    GI_INT8,
    GI_UINT64,
    GI_INT64,
    GI_SAMPLE_TYPES,
};

struct gi_sample_traits {
    const char *name;
    int bytes;
    bool is_float;
    double min, max; /* the finite range */
};

extern const struct gi_sample_traits gi_sample_traits[GI_SAMPLE_TYPES];

/* Whether every value of `inner` is one of `outer`. */
bool gi_type_holds(enum gi_sample_type outer, enum gi_sample_type inner);

static inline size_t gi_row_bytes(struct gi_shape shape, enum gi_sample_type type)
{
    return (size_t)shape.width * (size_t)shape.channels * (size_t)gi_sample_traits[type].bytes;
}

GI_END_C

#endif
