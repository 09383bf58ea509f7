/* Builds an output's ImageJ or OME description from the frames that go into it. */
#ifndef GI_CORE_PLAN_OUTPUT_HYPERSTACKS_H
#define GI_CORE_PLAN_OUTPUT_HYPERSTACKS_H

#include "core/plan/outputs.h"

/* What an output cannot keep, as bits. */
enum gi_dropped {
    GI_DROPPED_GEOREFERENCE,
    GI_DROPPED_CAMERA_MODEL,
    GI_DROPPED_PNG_SIZE,
    GI_DROPPED_UNITS,
    GI_DROPPED_DESCRIPTION,
    GI_DROPPED_SCALES,
    GI_DROPPED_AXES,
    GI_DROPPED_STEPS,
    GI_DROPPED_ORIGIN,
    GI_DROPPED_KINDS,
};

struct gi_described {
    char *text;                  /* or NULL; the caller frees it */
    struct gi_hyperstack imagej; /* what the text says, if `is_imagej` */
    bool is_imagej;
    unsigned dropped;
};

/* `keeps_units`: the samples are still on their source's scale. */
struct gi_described gi_describe_output(const struct gi_graph *graph, const struct gi_output *output,
                                       bool keeps_units);

static inline const struct gi_frame *gi_output_frame(const struct gi_graph *graph,
                                                     const struct gi_output *output, int page)
{
    return gi_node_frame(&graph->nodes[output->sink->value], output->positions[page]);
}

#endif
