/* Statistics of whole frames, as frame operations. NaN is always left out. */
#ifndef GI_KERNELS_MEASURE_STATISTIC_H
#define GI_KERNELS_MEASURE_STATISTIC_H

#include "kernels/common.h"

GI_BEGIN_C

struct gi_frame_op;

enum gi_statistic {
    GI_STATISTIC_COUNT,
    GI_STATISTIC_MIN,
    GI_STATISTIC_MAX,
    GI_STATISTIC_MEAN,
    GI_STATISTIC_STD,
    GI_STATISTIC_SUM,
    GI_STATISTIC_PERCENTILE,
};

struct gi_measure {
    enum gi_statistic statistic;
    double percent; /* of a percentile */
};

/* Args are a struct gi_measure. It gives one number for each channel. */
extern const struct gi_frame_op gi_statistic_op;

struct gi_moments;
/* Any statistic but a percentile. */
double gi_moments_statistic(const struct gi_moments *moments, enum gi_statistic statistic);

GI_END_C

#endif
