#include "core/plan/output_metadata.h"

#include "core/base/memory.h"
#include "core/formats/inheritance.h"
#include "core/graph/lineage.h"
#include "core/meta/georeference.h"
#include "core/meta/wcs.h"

static const char *const dropped_texts[GI_DROPPED_KINDS] = {
    [GI_DROPPED_CAMERA_MODEL] = "the RPC camera model, as the pixels have moved",
    [GI_DROPPED_UNITS] = "the samples' scale, offset and unit, which may no longer hold; load's "
                         "scaled = true applies them first",
    [GI_DROPPED_DESCRIPTION] = "the source's OME description, which does not describe its pages",
    [GI_DROPPED_SCALES] = "the stack's pixel size, z spacing or interval, as its pages differ",
    [GI_DROPPED_AXES] = "the channel, z and t axes, as the pages do not fill a hyperstack",
    [GI_DROPPED_STEPS] = "the z spacing or interval, as the frames do not advance evenly",
    [GI_DROPPED_ORIGIN] = "ImageJ's origin, which no longer holds",
    [GI_DROPPED_COLOURS] = "the colour space (min-is-white, CMYK, CIELAB or YCbCr), so viewers "
                           "will show other shades than the source's",
    [GI_DROPPED_ORIENTATION] =
        "the orientation tag, so viewers will show the rows as they are stored",
    [GI_DROPPED_UNKNOWN_UNIT] =
        "a pixel size, z spacing or interval, as the format does not have its unit",
    [GI_DROPPED_WCS] = "the world coordinate system, which only FITS holds",
    [GI_DROPPED_OWN_PLACE] = "the georeferencing or world coordinates, as the frames were tiled, "
                             "or registered to a reference that has none",
    [GI_IMAGEJ_IGNORES_SCALE] = "ImageJ applies the source's calibration only to uint8 and uint16; "
                                "load's scaled = true applies it to the samples",
    [GI_IMAGEJ_CANNOT_READ] =
        "this is an ImageJ stack, but ImageJ cannot open zstd; compression = deflate suits it",
};

/* Neighbouring outputs mostly say the same, and then share the text. */
static const char *share_text(struct gi_outputs *outputs, char *text)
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

/* For channels = pages. Frames that have no place in a hyperstack become its time points. */
static void place_channel(struct gi_page_source *source, const struct gi_output *output,
                          int channels)
{
    int channel = output->channels[source->number];
    if (source->axes.channel < 0 && source->axes.z < 0 && source->axes.t < 0)
        source->axes.t = output->positions[source->number];
    source->axes.channel = GI_MAX(source->axes.channel, 0) * channels + channel;
    if (source->picked_channel < 0 && source->page->shape.channels == channels)
        source->picked_channel = channel;
}

/* Outputs take their scales from GDAL's items and ImageJ's description, and lose any other. */
static bool loses_scale(const struct gi_page_source *source)
{
    const struct gi_page *page = source->page;
    bool has_items = page->tags && page->tags->all[GI_TAG_GDAL_ITEMS].count > 0;
    bool has_calibration = page->hyperstack && *page->hyperstack->value_scale;
    return page->scales && !source->is_scaled && !has_items && !has_calibration;
}

static bool loses_place(const struct gi_page_source *source)
{
    const struct gi_page *own = source->page, *reference = source->place.page;
    return source->place.is_registered &&
           ((gi_is_georeferenced(own->tags) && !gi_is_georeferenced(reference->tags)) ||
            (gi_has_sky_wcs(own->cards) && !gi_has_sky_wcs(reference->cards)));
}

/* Returns the bits of what was dropped. */
static unsigned describe(const struct gi_graph *graph, struct gi_outputs *outputs,
                         struct gi_output *output)
{
    const struct gi_save_args *args = graph->pipeline->steps[output->sink->step].args;
    const struct gi_node *node = &graph->nodes[output->sink->value];
    struct gi_layout *layout = &output->layout;
    struct gi_page_source *sources = GI_NEW(struct gi_page_source, (size_t)layout->page_count);
    struct gi_inheritance inheritance = {
        .sources = sources,
        .keeps_units =
            node->keeps_units && args->range.kind == GI_RANGE_ABSENT && !args->has_colormap,
        .keeps_order = node->keeps_units && !args->has_colormap,
        .layout = layout,
        .tags = outputs->tags + (output->positions - outputs->positions),
        .tag_pool = &outputs->tag_pool,
    };
    for (int page = 0; page < layout->page_count; page++) {
        const struct gi_frame *frame = gi_node_frame(node, output->positions[page]);
        sources[page] = (struct gi_page_source){
            .number = page,
            .shape = layout->shapes[page],
            .axes = frame->axes,
            .file = &graph->inputs->files[frame->file].image,
            .page = gi_frame_page(graph->inputs, frame),
            .map = gi_frame_map(graph, frame),
            .place = gi_frame_place(graph, frame),
            .picked_channel = gi_frame_picked_channel(graph->inputs, frame),
            .is_scaled = gi_frame_reading(graph->inputs, frame).scales != NULL,
            .scale_is_settled = graph->inputs->files[frame->file].args->has_scaled,
        };
        if (output->channels[page] >= 0)
            place_channel(&sources[page], output, frame->shape.channels);
        gi_inherit_display(&inheritance, &sources[page], &(struct gi_page_tags){ 0 });
        gi_drop(&inheritance, GI_DROPPED_DESCRIPTION, sources[page].file->description_unfit);
        gi_drop_units(&inheritance, &sources[page], loses_scale(&sources[page]));
        gi_drop(&inheritance, GI_DROPPED_WCS,
                !layout->format->holds_cards && gi_has_sky_wcs(sources[page].place.page->cards));
        gi_drop(&inheritance, GI_DROPPED_OWN_PLACE, loses_place(&sources[page]));
    }
    layout->description =
        share_text(outputs, layout->format->encoder->describe(layout, &inheritance));
    layout->tags = inheritance.tags;
    layout->details = inheritance.details;
    free(sources);
    return inheritance.dropped;
}

void gi_outputs_add_metadata(const struct gi_graph *graph, struct gi_outputs *outputs,
                             struct gi_messages *warnings)
{
    const struct gi_pipeline *pipeline = graph->pipeline;
    struct gi_file_tally(*tallies)[GI_DROPPED_KINDS] =
        gi_alloc((size_t)pipeline->step_count, sizeof *tallies);
    for (struct gi_output *output = outputs->all; output < outputs->all + outputs->count;
         output++) {
        bool takes_tags = output->state != GI_OUTPUT_FAILED && !output->layout.format->table;
        unsigned dropped = takes_tags ? describe(graph, outputs, output) : 0;
        for (int kind = 0; kind < GI_DROPPED_KINDS; kind++)
            if (dropped >> kind & 1)
                gi_file_tally_add(&tallies[output->sink->step][kind], output->path);
    }
    for (int step = 0; step < pipeline->step_count; step++) {
        for (int kind = 0; kind < GI_DROPPED_KINDS; kind++) {
            if (tallies[step][kind].count == 0)
                continue;
            const struct gi_destination *to = pipeline->steps[step].args;
            char *files = gi_file_tally_label(&tallies[step][kind]);
            gi_messages_add(warnings, "[%s] %s: %s%s", pipeline->steps[step].name, files,
                            kind < GI_IMAGEJ_IGNORES_SCALE ? "dropped " : "",
                            dropped_texts[kind] ? dropped_texts[kind]
                                                : gi_format_of_path(to->path)->dropped_texts[kind]);
            free(files);
        }
    }
    free(tallies);
}
