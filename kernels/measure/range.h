/* The ends of a range such as 1%, 99%: percentiles of the finite samples, or NaN if there are none.
 */
#ifndef GI_KERNELS_MEASURE_RANGE_H
#define GI_KERNELS_MEASURE_RANGE_H

#include "kernels/frame_op.h"
#include "kernels/op.h"

GI_BEGIN_C

struct gi_percent_range {
    double low, high;
    bool by_channel;
};

/* Args are a struct gi_percent_range. It gives one record, or one for each channel. */
extern const struct gi_frame_op gi_range_op;

enum gi_range_over { GI_RANGE_OVER_FRAME, GI_RANGE_OVER_CHANNEL, GI_RANGE_OVER_SERIES };

/* Gives the records of each frame's range, or a single one for the series. GI_NO_VALUE unless the
 * range is one of percentiles. */
gi_value gi_lower_range(struct gi_builder *builder, struct gi_range range, enum gi_range_over over,
                        gi_value frames);

GI_END_C

#endif
