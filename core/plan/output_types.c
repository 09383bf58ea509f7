/* The type and the channels of an output's pages. */
#include "core/plan/outputs.h"

static const struct gi_save_args *save_args(const struct gi_graph *graph,
                                            const struct gi_sink *sink)
{
    const struct gi_step *step = &graph->pipeline->steps[sink->step];
    return step->op->role == GI_ROLE_SAVE ? step->args : NULL;
}

int gi_pages_of_frame(const struct gi_graph *graph, const struct gi_sink *sink, int position)
{
    const struct gi_save_args *args = save_args(graph, sink);
    return args && args->channels == GI_CHANNELS_AS_PAGES
               ? gi_node_frame(&graph->nodes[sink->value], position)->shape.channels
               : 1;
}

struct gi_shape gi_page_shape(const struct gi_graph *graph, const struct gi_sink *sink,
                              int position)
{
    const struct gi_save_args *args = save_args(graph, sink);
    struct gi_shape shape = gi_node_frame(&graph->nodes[sink->value], position)->shape;
    shape.channels /= gi_pages_of_frame(graph, sink, position);
    if (args && args->has_colormap)
        shape.channels =
            3 + (args->has_alpha ? args->alpha : gi_format_of_path(args->to.path)->implies_alpha);
    return shape;
}

static const struct gi_frame *frame_of(const struct gi_graph *graph, const struct gi_output *output,
                                       int page)
{
    return gi_node_frame(&graph->nodes[output->sink->value], output->positions[page]);
}

static bool check_channels(const struct gi_graph *graph, const struct gi_output *output, int page,
                           struct gi_error *err)
{
    const struct gi_layout *layout = &output->layout;
    int channels = frame_of(graph, output, page)->shape.channels;
    if (save_args(graph, output->sink)->has_colormap && channels > 1)
        return gi_fail(
            err, GI_BAD_FILE,
            "%s would get %d channels, and a colormap takes one: pick it with a channel step",
            output->path, channels);
    channels = layout->shapes[page].channels;
    if (channels > layout->format->max_channels)
        return gi_fail(err, GI_BAD_FILE, "%s would have %d channels, and %s holds at most %d",
                       output->path, channels, layout->format->name, layout->format->max_channels);
    return !layout->format->needs_one_shape ||
           memcmp(&layout->shapes[page], layout->shapes, sizeof *layout->shapes) == 0 ||
           gi_fail(err, GI_BAD_FILE,
                   "%s would get frames of several shapes, and %s holds only one: add {index} to "
                   "the path",
                   output->path, layout->format->name);
}

/* The smallest type of the format that holds the samples of every source, or GI_SAMPLE_TYPES. */
static enum gi_sample_type lossless_type(const struct gi_graph *graph,
                                         const struct gi_output *output)
{
    static const enum gi_sample_type by_size[] = { GI_UINT8,   GI_INT8,   GI_UINT16, GI_INT16,
                                                   GI_FLOAT16, GI_UINT32, GI_INT32,  GI_FLOAT32,
                                                   GI_FLOAT64, GI_UINT64, GI_INT64 };
    for (size_t i = 0; i < GI_COUNT(by_size); i++) {
        bool holds = gi_format_holds(output->layout.format, by_size[i]);
        for (int page = 0; holds && page < output->layout.page_count; page++)
            holds = gi_type_holds(
                by_size[i], gi_frame_value_type(graph->inputs, frame_of(graph, output, page)));
        if (holds)
            return by_size[i];
    }
    return GI_SAMPLE_TYPES;
}

bool gi_output_choose_type(const struct gi_graph *graph, struct gi_output *output,
                           struct gi_error *err)
{
    const struct gi_save_args *args = save_args(graph, output->sink);
    struct gi_layout *layout = &output->layout;
    const struct gi_frame *frame = frame_of(graph, output, 0);
    enum gi_sample_type source = gi_frame_page(graph->inputs, frame)->type;
    const char *path = graph->inputs->files[frame->file].image.path;
    for (int page = 0; page < layout->page_count; page++)
        if (!check_channels(graph, output, page, err))
            return false;
    if (args->has_same_type)
        layout->type = lossless_type(graph, output);
    else if (!args->has_type && !args->has_colormap && !gi_format_holds(layout->format, GI_FLOAT32))
        layout->type = args->range.kind != GI_RANGE_ABSENT ? GI_UINT8 : source;
    if (layout->type == GI_SAMPLE_TYPES || !gi_format_holds(layout->format, layout->type))
        return gi_fail(
            err, GI_BAD_USAGE,
            "%s is %s, which %s cannot hold%s: give range (such as range = auto) or type", path,
            gi_sample_traits[source].name, layout->format->name,
            gi_format_holds(layout->format, source) ? " together with the other pages" : "");
    const char *cause = args->has_same_type ? gi_save_check_type(args, layout->type).cause : NULL;
    if (cause)
        return gi_fail(err, GI_BAD_USAGE, "%s is %s: %s", path, gi_sample_traits[source].name,
                       cause);
    cause = layout->format->encoder->refuse ? layout->format->encoder->refuse(layout) : NULL;
    return !cause || gi_fail(err, GI_BAD_FILE, "%s: %s", output->path, cause);
}

bool gi_output_copies_page(const struct gi_graph *graph, const struct gi_output *output, int page)
{
    const struct gi_save_args *args = save_args(graph, output->sink);
    const struct gi_node *node = &graph->nodes[output->sink->value];
    const struct gi_layout *layout = &output->layout;
    const struct gi_page *source = gi_frame_page(graph->inputs, frame_of(graph, output, page));
    struct gi_reading reading = gi_frame_reading(graph->inputs, frame_of(graph, output, page));
    struct gi_sample_traits traits = gi_sample_traits[layout->type];
    if (node->kind != GI_NODE_LOAD || source->type != layout->type ||
        source->shape.channels != layout->shapes[page].channels ||
        args->range.kind != GI_RANGE_ABSENT || args->has_colormap)
        return false;
    if (!node->is_copied) /* these survive float32, so that copying them changes only the speed */
        return !traits.is_float && traits.bytes <= 2 && !layout->has_nodata &&
               gi_reading_is_plain(&reading);
    double nodata;
    bool has_nodata = gi_frame_nodata(graph->inputs, frame_of(graph, output, page), &nodata) &&
                      reading.nodata.matches;
    reading.nodata.matches = false;
    return gi_reading_is_plain(&reading) &&
           (has_nodata
                ? layout->has_nodata && layout->nodata == nodata
                : !layout->has_nodata || !gi_nodata_for(layout->nodata, layout->type).matches);
}

bool gi_output_check_copies(const struct gi_graph *graph, const struct gi_output *output,
                            struct gi_error *err)
{
    enum gi_sample_type type = output->layout.type;
    for (int page = 0; page < output->layout.page_count && !gi_type_holds(GI_FLOAT64, type); page++)
        if (!gi_output_copies_page(graph, output, page))
            return gi_fail(err, GI_BAD_USAGE,
                           "%s would be %s, which only a plain copy can be: give another type",
                           output->path, gi_sample_traits[type].name);
    return true;
}
