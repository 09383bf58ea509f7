/* The files that a pipeline loads, found and probed: all that planning needs from the disk. */
#ifndef GI_CORE_GRAPH_INPUTS_H
#define GI_CORE_GRAPH_INPUTS_H

#include "core/base/failures.h"
#include "core/formats/reading.h"
#include "core/graph/frame.h"
#include "core/pipeline/pipeline.h"

struct gi_input {
    struct gi_image_file image;
    size_t below;   /* as in struct gi_listed_file */
    char *resolved; /* absolute, through any links */
    int step;
    const struct gi_load_args *args;
    struct gi_file_fields fields;
    bool was_found;  /* by a pattern or in a folder, rather than named */
    bool unreadable; /* if so, it has one placeholder page */
};

struct gi_inputs {
    struct gi_input *files;
    int file_count;
    struct gi_source *sources; /* by step; only those of `load` steps are filled in */
    int source_count;
    struct gi_failures *failures;
    bool keep_going;
};

/* Set `failures` and `keep_going` first, and zero the rest. Always call gi_inputs_free. */
bool gi_inputs_find(const struct gi_pipeline *pipeline, int threads, struct gi_inputs *inputs,
                    struct gi_error *err);
void gi_inputs_free(struct gi_inputs *inputs);

/* Records a bad file as a failure of `step`. Returns true if the run continues without it. */
bool gi_inputs_skip(const struct gi_inputs *inputs, const struct gi_pipeline *pipeline, int step,
                    const char *key, const char *file, struct gi_error *err);

static inline const struct gi_page *gi_frame_page(const struct gi_inputs *inputs,
                                                  const struct gi_frame *frame)
{
    return &inputs->files[frame->file].image.pages[frame->page];
}

/* Any field of its load but `index` and the pixel's size. */
static inline struct gi_field_value gi_frame_field(const struct gi_inputs *inputs,
                                                   const struct gi_frame *frame, int field)
{
    const struct gi_input *input = &inputs->files[frame->file];
    return gi_page_field(input->args, &inputs->sources[input->step].fields, &input->image,
                         &input->fields, frame->page, field);
}

/* Whether its file has several grey pages, and nothing says what they are. */
bool gi_has_unnamed_pages(const struct gi_input *input, const struct gi_frame *frame);

/* Which of the page's own channels `load` keeps, or -1 for all. */
int gi_frame_picked_channel(const struct gi_inputs *inputs, const struct gi_frame *frame);

/* The nodata value that a page is read with, given the `load` step's override. */
bool gi_frame_nodata(const struct gi_inputs *inputs, const struct gi_frame *frame, double *nodata);

/* The type that holds the page's values: the stored one, or a float type if they are scaled. */
enum gi_sample_type gi_frame_value_type(const struct gi_inputs *inputs,
                                        const struct gi_frame *frame);

/* How a page's samples become values, given the `load` step's keys. */
struct gi_reading gi_frame_reading(const struct gi_inputs *inputs, const struct gi_frame *frame);

/* "a.tif" or "a.tif page 3". The caller frees it. */
char *gi_frame_label(const struct gi_inputs *inputs, const struct gi_frame *frame);

#endif
