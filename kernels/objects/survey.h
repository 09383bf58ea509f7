/* The first pass of a threshold: the extremes of the samples, and a count of each whole value.
 *
 * Values are counted modulo GI_WHOLE_BINS. That loses nothing if they span less, so a frame of
 * integers needs no second pass. The kernel writes no plane: `out` only says which rows to count.
 */
#ifndef GI_KERNELS_OBJECTS_SURVEY_H
#define GI_KERNELS_OBJECTS_SURVEY_H

#include "kernels/measure/select.h"
#include "kernels/objects/launch.h"

GI_BEGIN_C

enum { GI_WHOLE_BINS = 65536 };

/* The call's `counts`, which start as zeros. */
struct gi_survey {
    uint64_t counts[GI_WHOLE_BINS]; /* they mean nothing if there are fractions */
    uint64_t highest, lowest;       /* a gi_sort_key, and an inverted one; 0 without samples */
    uint64_t has_fractions;
};

/* Samples outside these finite bounds are left out. */
struct gi_survey_args {
    float low, high;
};

GI_DECLARE_KERNEL(gi_survey);

/* A value beyond int32 counts as a fraction. */
GI_SHARED bool gi_is_whole(float value)
{
    return fabsf(value) < 0x1p31f && (float)(int32_t)value == value;
}

GI_SHARED int gi_whole_bin(float value)
{
    return (int32_t)value & (GI_WHOLE_BINS - 1);
}

static inline void gi_survey_include(struct gi_survey *survey, float value)
{
    survey->highest = GI_MAX(survey->highest, gi_sort_key(value));
    survey->lowest = GI_MAX(survey->lowest, ~gi_sort_key(value));
}

GI_END_C

#endif
