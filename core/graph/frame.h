/* The frames that a `load` step gives. */
#ifndef GI_CORE_GRAPH_FRAME_H
#define GI_CORE_GRAPH_FRAME_H

#include "core/base/error.h"
#include "core/graph/file_fields.h"

/* A frame's shape, and the page that gives it its name and metadata. */
struct gi_frame {
    struct gi_shape shape;
    int file, page;
    struct gi_axes axes;          /* the fields channel, z and t, as places in a hyperstack */
    int map;                      /* see gi_frame_map; 0 while its pixels lie where the page's do */
    const struct gi_place *place; /* see gi_frame_place; NULL while its page and `map` say it all */
    /* Only under --keep-going. */
    bool failed;        /* it depends on a bad file, so its shape is not valid */
    bool index_unknown; /* it follows an unreadable file whose page count is unknown */
};

/* What one `load` step gives. */
struct gi_source {
    const struct gi_load_args *args;
    struct gi_frame *frames;
    int frame_count;
    bool is_series;
    struct gi_fields fields;
    size_t images_left_out; /* of a folder, for their format */

    /* The maximum over its pages. */
    bool in_blocks;     /* reading some rows means decoding others */
    bool needs_decoder; /* rows cannot be read straight from the file */
    size_t block_bytes, row_bytes, reader_bytes;
};

/* Sets one of the frames' `axes`, given each frame's value of that field. Whole numbers stand as
 * they are. Other values, such as DAPI and GFP, are numbered in their order. */
void gi_number_axis(struct gi_source *source, int field, const struct gi_field_value *values);

/* Applies `load`'s `frames` key to the source. */
bool gi_slice_frames(struct gi_source *source, struct gi_error *err);

#endif
