/* The frame operations behind threshold, label, distance and measure. */
#ifndef GI_KERNELS_OBJECTS_OPS_H
#define GI_KERNELS_OBJECTS_OPS_H

#include "kernels/frame_op.h"
#include "kernels/op.h"
#include "kernels/table.h"

GI_BEGIN_C

struct gi_threshold_args {
    int method; /* enum gi_threshold_method */
    int bins;
    double value;
    bool has_method, has_bins, has_value;
    int side;
    struct gi_range range;
    struct gi_table_keys table;
};

/* The columns of its one record. A float32 is above the threshold just if it is above the cut. */
enum { GI_THRESHOLD_CUT, GI_THRESHOLD_VALUE };

/* A limit or `split` of 0 is none. */
struct gi_label_args {
    bool diagonal, fill_holes;
    double split;
    int min_area, max_area;
    int edge;
};

enum { GI_EDGE_KEEP, GI_EDGE_DROP };

enum { GI_SHAPE_COLUMNS = 12, GI_VALUE_COLUMNS = 5, GI_HIDDEN_COLUMNS = 2 };

/* The inputs are the labels, and then the images to measure. */
struct gi_object_table {
    bool physical;
    int value_count;
    struct gi_column
        columns[GI_SHAPE_COLUMNS + GI_HIDDEN_COLUMNS + GI_VALUE_COLUMNS * (GI_MAX_INPUTS - 1)];
};

extern const struct gi_frame_op gi_threshold_op, gi_label_op, gi_distance_op, gi_measure_op;

GI_END_C

#endif
