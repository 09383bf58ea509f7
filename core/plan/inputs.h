/* The files that a pipeline loads, found and probed: all that planning needs from the disk. */
#ifndef GI_CORE_PLAN_INPUTS_H
#define GI_CORE_PLAN_INPUTS_H

#include "core/io/image_file.h"
#include "core/pipeline/pipeline.h"

struct gi_input {
    struct gi_image_file image;
    size_t below; /* as in struct gi_listed_file */
    const struct gi_load_args *args;
};

/* A frame's shape, and the page from which it has its name and metadata. */
struct gi_frame {
    struct gi_shape shape;
    int file, page;
};

/* What one `load` step gives. */
struct gi_source {
    const struct gi_load_args *args;
    struct gi_frame *frames;
    int frame_count;
    bool is_series;

    /* The worst of its pages. */
    bool in_blocks; /* reading some rows means decoding others */
    size_t block_bytes, row_bytes, reader_bytes;
};

struct gi_inputs {
    struct gi_input *files;
    int file_count;
    struct gi_source *sources; /* by step; only those of `load` steps are filled in */
    int source_count;
};

/* `inputs` needs gi_inputs_free either way. */
bool gi_inputs_find(const struct gi_pipeline *pipeline, int threads, struct gi_inputs *inputs,
                    struct gi_error *err);
void gi_inputs_free(struct gi_inputs *inputs);

static inline const struct gi_page *gi_frame_page(const struct gi_inputs *inputs,
                                                  const struct gi_frame *frame)
{
    return &inputs->files[frame->file].image.pages[frame->page];
}

/* The nodata value that a page is read with, given the `load` step's override. */
bool gi_frame_nodata(const struct gi_inputs *inputs, const struct gi_frame *frame, double *nodata);

/* "a.tif" or "a.tif page 3". The caller frees it. */
char *gi_frame_label(const struct gi_inputs *inputs, const struct gi_frame *frame);

#endif
