/* What can be measured of a frame. NaN is always left out. */
#ifndef GI_KERNELS_MEASURE_STATISTIC_H
#define GI_KERNELS_MEASURE_STATISTIC_H

enum gi_statistic {
    /* One number for each channel. */
    GI_STATISTIC_COUNT,
    GI_STATISTIC_MIN,
    GI_STATISTIC_MAX,
    GI_STATISTIC_MEAN,
    GI_STATISTIC_STD,
    GI_STATISTIC_SUM,
    GI_STATISTIC_PERCENTILE,
    /* All of those, in that order, for each channel. */
    GI_STATISTIC_SUMMARY,
    /* Two percentiles of the finite samples of all channels together; NaN if there are none. */
    GI_STATISTIC_RANGE,
    /* The widest of a series' ranges. */
    GI_STATISTIC_SPAN,
    /* The low and high ends, and then the count of each bin, for all channels together. */
    GI_STATISTIC_HISTOGRAM,
};

enum { GI_SUMMARY_NUMBERS = GI_STATISTIC_SUMMARY };

struct gi_measure {
    enum gi_statistic statistic;
    double low, high; /* the percentile is `low`; a histogram's ends, unless a span gives them */
    int bins;
};

#endif
