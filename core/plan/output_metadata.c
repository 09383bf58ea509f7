#include "core/plan/output_metadata.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/formats/png/write.h"
#include "core/graph/lineage.h"
#include "core/meta/gdal_items.h"
#include "core/meta/georeference.h"
#include "core/plan/output_hyperstacks.h"

static const char *const dropped_texts[GI_DROPPED_KINDS] = {
    [GI_DROPPED_GEOREFERENCE] = "the georeferencing, as a PNG cannot hold it",
    [GI_DROPPED_CAMERA_MODEL] = "the RPC camera model, as the pixels have moved",
    [GI_DROPPED_PNG_SIZE] = "the pixel size, as a PNG holds only whole pixels for each metre",
    [GI_DROPPED_UNITS] = "the samples' scale, offset and unit, which may no longer hold",
    [GI_DROPPED_DESCRIPTION] = "the source's OME description, which does not describe its pages",
    [GI_DROPPED_SCALES] = "the stack's pixel size, z spacing or interval, as its pages differ",
    [GI_DROPPED_AXES] = "the channel, z and t axes, as the pages do not fill a hyperstack",
    [GI_DROPPED_STEPS] = "the z spacing or interval, as the frames do not advance evenly",
    [GI_DROPPED_ORIGIN] = "ImageJ's origin, which no longer holds",
};

struct marking {
    const struct gi_graph *graph;
    struct gi_outputs *outputs;
    const struct gi_output *output;
    bool keeps_units;
    struct gi_described described;
};

static void drop(struct marking *marking, enum gi_dropped kind, bool had_any)
{
    marking->described.dropped |= (unsigned)had_any << kind;
}

static void renew_gdal_items(struct marking *marking, const struct gi_frame *frame,
                             struct gi_page_tags *tags)
{
    const struct gi_inputs *inputs = marking->graph->inputs;
    int picked = gi_frame_picked_channel(inputs, frame);
    int loaded_channels = picked < 0 ? gi_frame_page(inputs, frame)->shape.channels : 1;
    struct gi_gdal_items instructions = gi_gdal_items_read(tags);
    if (!marking->keeps_units || frame->shape.channels != loaded_channels ||
        marking->output->layout.format == GI_FORMAT_PNG) {
        drop(marking, GI_DROPPED_UNITS, gi_gdal_items_have_units(&instructions));
        gi_gdal_items_free(&instructions);
    }
    gi_gdal_items_write(&instructions, picked, tags);
    gi_gdal_items_free(&instructions);
}

/* ImageJ's description has only the unit, and takes the size from the resolution. */
static void match_imagej(struct marking *marking, struct gi_resolution *resolution)
{
    const struct gi_hyperstack *hyperstack = &marking->described.imagej;
    double width = hyperstack->pixel_width.value, height = hyperstack->pixel_height.value;
    if (!marking->described.is_imagej || width == 0)
        return;
    height = height != 0 ? height : width;
    if (resolution->unit != GI_NO_RESOLUTION &&
        fabs(gi_ratio_value(resolution->x) * width - 1) < 1e-12 &&
        fabs(gi_ratio_value(resolution->y) * height - 1) < 1e-12)
        return;
    *resolution = (struct gi_resolution){ gi_ratio_near(1 / fabs(width)),
                                          gi_ratio_near(1 / fabs(height)), GI_PER_ANY_UNIT };
}

static struct gi_resolution png_resolution(struct marking *marking, const struct gi_frame *frame,
                                           const struct gi_resolution *resolution)
{
    const struct gi_hyperstack *source = gi_frame_page(marking->graph->inputs, frame)->hyperstack;
    struct gi_hyperstack hyperstack = source ? *source : (struct gi_hyperstack){ 0 };
    struct gi_quantity size[2];
    gi_hyperstack_move(&hyperstack, gi_frame_map(marking->graph, frame));
    gi_pixel_size(&hyperstack, resolution, size);
    struct gi_resolution held = gi_png_resolution(size);
    bool says_only_square = !*size->unit && size[0].value == size[1].value;
    drop(marking, GI_DROPPED_PNG_SIZE, held.unit == GI_NO_RESOLUTION && !says_only_square);
    drop(marking, GI_DROPPED_UNITS, *hyperstack.value_scale);
    return held;
}

static const struct gi_page_tags *tags_of(struct marking *marking, const struct gi_frame *frame)
{
    const struct gi_graph *graph = marking->graph;
    struct gi_affine map = gi_frame_map(graph, frame);
    struct gi_page_tags tags = gi_page_tags_copy(gi_frame_page(graph->inputs, frame)->tags);
    tags.resolution = gi_resolution_move(tags.resolution, map);
    renew_gdal_items(marking, frame, &tags);
    if (marking->output->layout.format == GI_FORMAT_PNG) {
        drop(marking, GI_DROPPED_GEOREFERENCE, gi_is_georeferenced(&tags));
        gi_page_tags_free(&tags);
        tags = (struct gi_page_tags){ png_resolution(marking, frame, &tags.resolution), { { 0 } } };
    }
    drop(marking, GI_DROPPED_CAMERA_MODEL, !gi_geo_move(&tags, map));
    match_imagej(marking, &tags.resolution);
    drop(marking, GI_DROPPED_DESCRIPTION,
         graph->inputs->files[frame->file].image.description_unfit);
    return gi_tag_pool_add(&marking->outputs->tag_pool, &tags);
}

/* Neighbouring outputs mostly say the same, and then share the text. */
static const char *keep_text(struct gi_outputs *outputs, char *text)
{
    int count = outputs->description_count;
    if (text && count > 0 && strcmp(text, outputs->descriptions[count - 1]) == 0) {
        free(text);
        return outputs->descriptions[count - 1];
    }
    if (text)
        *GI_APPEND(outputs->descriptions, outputs->description_count) = text;
    return text;
}

/* Returns what it had to drop. */
static unsigned mark(const struct gi_graph *graph, struct gi_outputs *outputs,
                     struct gi_output *output)
{
    const struct gi_save_args *args = graph->pipeline->steps[output->sink->step].args;
    struct marking marking = { graph, outputs, output,
                               .keeps_units = graph->nodes[output->sink->value].keeps_units &&
                                              args->range.kind == GI_RANGE_ABSENT };
    if (output->layout.format == GI_FORMAT_TIFF)
        marking.described = gi_describe_output(graph, output, marking.keeps_units);
    const struct gi_page_tags **tags = outputs->tags + (output->positions - outputs->positions);
    for (int page = 0; page < output->layout.page_count; page++)
        tags[page] = tags_of(&marking, gi_output_frame(graph, output, page));
    output->layout.tags = tags;
    output->layout.description = keep_text(outputs, marking.described.text);
    output->layout.gapless = marking.described.is_imagej;
    return marking.described.dropped;
}

void gi_outputs_add_metadata(const struct gi_graph *graph, struct gi_outputs *outputs,
                             struct gi_messages *warnings)
{
    const struct gi_pipeline *pipeline = graph->pipeline;
    struct gi_file_tally(*tallies)[GI_DROPPED_KINDS] =
        gi_alloc((size_t)pipeline->step_count, sizeof *tallies);
    for (struct gi_output *output = outputs->all; output < outputs->all + outputs->count;
         output++) {
        bool takes_tags =
            output->state != GI_OUTPUT_FAILED && !gi_format_is_text(output->layout.format);
        unsigned dropped = takes_tags ? mark(graph, outputs, output) : 0;
        for (int kind = 0; kind < GI_DROPPED_KINDS; kind++)
            if (dropped >> kind & 1)
                gi_file_tally_add(&tallies[output->sink->step][kind], output->path);
    }
    for (int step = 0; step < pipeline->step_count; step++) {
        for (int kind = 0; kind < GI_DROPPED_KINDS; kind++) {
            if (tallies[step][kind].count == 0)
                continue;
            char *files = gi_file_tally_label(&tallies[step][kind]);
            gi_messages_add(warnings, "[%s] %s: dropped %s", pipeline->steps[step].name, files,
                            dropped_texts[kind]);
            free(files);
        }
    }
    free(tallies);
}
