#include "core/plan/markers.h"

#include "core/base/memory.h"

/* What reaches a node from the files. */
struct ancestry {
    const struct gi_frame *holed;        /* some frame with holes, or NULL */
    bool is_mixed;                       /* its frames depend on more than their own pages */
    const struct gi_node *channel_maker; /* the load or kernel that made its set of channels */
};

static bool has_holes(const struct gi_inputs *inputs, const struct gi_frame *frame)
{
    double nodata;
    struct gi_reading reading = gi_frame_reading(inputs, frame);
    return gi_frame_nodata(inputs, frame, &nodata) || reading.hole_colour || reading.uses_mask;
}

static void trace_node(const struct gi_graph *graph, const struct gi_node *node,
                       struct ancestry *all)
{
    struct ancestry *own = &all[node - graph->nodes];
    own->channel_maker = node;
    own->is_mixed = node->members != NULL;
    for (int i = 0; node->kind == GI_NODE_LOAD && i < node->frame_count && !own->holed; i++)
        if (has_holes(graph->inputs, &node->frames[i]))
            own->holed = &node->frames[i];
    bool picks_channels = node->kernel && node->kernel->channels;
    for (int i = 0; i < node->in_count; i++) {
        const struct gi_node *input = &graph->nodes[node->in[i]];
        const struct ancestry *from = &all[node->in[i]];
        if (input->frame_count == 0 || input->kind == GI_NODE_MEASURE ||
            input->kind == GI_NODE_WEIGHTS)
            continue;
        own->holed = own->holed ? own->holed : from->holed;
        own->is_mixed |=
            from->is_mixed || (node->frames && input->frames->file != node->frames->file);
        if (own->channel_maker == node && !picks_channels &&
            input->largest.channels == node->largest.channels)
            own->channel_maker = from->channel_maker;
    }
}

/* The first frame with holes among the output's own, or else among those that went into them. */
static const struct gi_frame *holed_source(const struct gi_graph *graph,
                                           const struct gi_output *output,
                                           const struct ancestry *ancestry)
{
    for (int page = 0; page < output->layout.page_count; page++) {
        const struct gi_frame *frame =
            gi_node_frame(&graph->nodes[output->sink->value], output->positions[page]);
        if (has_holes(graph->inputs, frame))
            return frame;
    }
    return ancestry->is_mixed ? ancestry->holed : NULL;
}

static void choose_nodata(const struct gi_graph *graph, const struct gi_save_args *args,
                          const struct ancestry *ancestry, struct gi_output *output)
{
    struct gi_layout *layout = &output->layout;
    if (args->nodata.kind != GI_OPTIONAL_ABSENT) {
        layout->has_nodata = args->nodata.kind == GI_OPTIONAL_NUMBER;
        layout->nodata = args->nodata.number;
        return;
    }
    const struct gi_frame *source = holed_source(graph, output, ancestry);
    if (!layout->format->holds_nodata || !source || args->has_colormap)
        return;
    bool is_float = gi_sample_traits[layout->type].is_float;
    bool keeps_value =
        !is_float || (args->has_same_type && graph->nodes[output->sink->value].is_copied);
    if (!gi_frame_nodata(graph->inputs, source, &layout->nodata) || !keeps_value)
        layout->nodata = NAN;
    layout->has_nodata = is_float || gi_nodata_for(layout->nodata, layout->type).matches;
    bool is_stretched = args->range.kind != GI_RANGE_ABSENT;
    bool keeps_units = graph->nodes[output->sink->value].keeps_units;
    /* The result of a formula may be a mask or a class, which must not move. */
    if (!is_float && !is_stretched && !keeps_units && !layout->format->encoder->untag_nodata)
        layout->has_nodata = false;
    output->inherits_nodata = layout->has_nodata && !is_float;
    output->avoids_nodata = output->inherits_nodata && (is_stretched || keeps_units);
    output->is_made_anew |= output->inherits_nodata && (is_stretched || !keeps_units);
    output->is_made_anew |=
        source != gi_node_frame(&graph->nodes[output->sink->value], output->positions[0]);
}

/* Where the format cannot tag a copy's holes, their integers at least stay as they were. */
static bool keeps_untagged_nodata(const struct gi_graph *graph, const struct gi_save_args *args,
                                  struct gi_output *output)
{
    const struct gi_node *node = &graph->nodes[output->sink->value];
    struct gi_layout *layout = &output->layout;
    if (layout->format->holds_nodata || !args->has_same_type || node->kind != GI_NODE_LOAD ||
        args->nodata.kind != GI_OPTIONAL_ABSENT || args->range.kind != GI_RANGE_ABSENT ||
        args->has_colormap || gi_sample_traits[layout->type].is_float)
        return false;
    const struct gi_frame *source = gi_node_frame(node, output->positions[0]);
    layout->has_nodata = gi_frame_nodata(graph->inputs, source, &layout->nodata) &&
                         gi_nodata_for(layout->nodata, layout->type).matches;
    return layout->has_nodata;
}

/* An alpha channel means the same only where the type's largest value is still opaque. */
static enum gi_alpha inherited_alpha(const struct gi_graph *graph, const struct gi_save_args *args,
                                     const struct gi_node *maker, const struct gi_output *output)
{
    const struct gi_layout *layout = &output->layout;
    if (args->has_colormap)
        return layout->shapes->channels == 4 ? GI_ALPHA : GI_NO_ALPHA;
    if (maker->kind != GI_NODE_LOAD) {
        bool is_picture = layout->type == GI_UINT8 || layout->format->implies_alpha;
        return layout->shapes->channels == 4 && maker->in_count > 1 && is_picture ? GI_ALPHA
                                                                                  : GI_NO_ALPHA;
    }
    const struct gi_frame *frame =
        gi_node_frame(&graph->nodes[output->sink->value], output->positions[0]);
    bool leads = graph->inputs->files[frame->file].step == maker->step;
    const struct gi_page *page = gi_frame_page(graph->inputs, leads ? frame : maker->frames);
    bool stays_opaque = layout->type == GI_UINT8 || layout->format->implies_alpha ||
                        (layout->type == GI_UINT16 &&
                         (page->type == GI_UINT16 || args->range.kind != GI_RANGE_ABSENT));
    return stays_opaque && page->shape.channels == layout->shapes->channels ? page->alpha
                                                                            : GI_NO_ALPHA;
}

static bool choose_alpha(const struct gi_graph *graph, const struct gi_save_args *args,
                         const struct ancestry *ancestry, struct gi_output *output,
                         struct gi_file_tally *forced, struct gi_error *err)
{
    struct gi_layout *layout = &output->layout;
    int channels = layout->shapes->channels;
    bool is_implied = channels % 2 == 0;
    layout->alpha = inherited_alpha(graph, args, ancestry->channel_maker, output);
    if (!args->has_alpha) {
        if (layout->format->implies_alpha && is_implied && !layout->alpha)
            gi_file_tally_add(forced, output->path);
        output->is_made_anew |= !layout->format->implies_alpha && layout->type == GI_UINT8 &&
                                (channels == 2 || channels == 4) && !layout->alpha;
        return true;
    }
    layout->alpha = !args->alpha ? GI_NO_ALPHA : layout->alpha ? layout->alpha : GI_ALPHA;
    if (args->alpha && channels == 1)
        return gi_fail(err, GI_BAD_FILE, "%s would have one channel, which cannot be alpha",
                       output->path);
    return !layout->format->implies_alpha || args->alpha == is_implied ||
           gi_fail(err, GI_BAD_FILE,
                   "%s would have %d channels, and in a %s the last of those is %s alpha",
                   output->path, channels, layout->format->name, is_implied ? "always" : "never");
}

bool gi_outputs_choose_markers(const struct gi_graph *graph, struct gi_outputs *outputs,
                               struct gi_messages *warnings, struct gi_error *err)
{
    const struct gi_pipeline *pipeline = graph->pipeline;
    struct ancestry *ancestries = GI_NEW(struct ancestry, (size_t)graph->node_count);
    struct gi_file_tally *forced = GI_NEW(struct gi_file_tally, (size_t)pipeline->step_count);
    struct gi_file_tally *untagged = GI_NEW(struct gi_file_tally, (size_t)pipeline->step_count);
    for (int i = 0; i < graph->node_count; i++)
        trace_node(graph, &graph->nodes[i], ancestries);
    bool ok = true;
    for (struct gi_output *output = outputs->all; ok && output < outputs->all + outputs->count;
         output++) {
        const struct gi_step *step = &pipeline->steps[output->sink->step];
        if (output->state == GI_OUTPUT_FAILED || output->layout.format->table)
            continue;
        const struct ancestry *ancestry = &ancestries[output->sink->value];
        choose_nodata(graph, step->args, ancestry, output);
        if (keeps_untagged_nodata(graph, step->args, output))
            gi_file_tally_add(&untagged[output->sink->step], output->path);
        ok = (choose_alpha(graph, step->args, ancestry, output, &forced[output->sink->step], err) ||
              gi_step_blame(pipeline, step, "alpha", err)) &&
             (gi_output_check_copies(graph, output, err) ||
              gi_step_blame(pipeline, step, "type", err));
    }
    for (int step = 0; step < pipeline->step_count; step++) {
        gi_messages_add_tally(warnings, pipeline->steps[step].name, &untagged[step],
                              "holes keep their nodata value, which the format cannot tag: load "
                              "it with nodata = VALUE");
        gi_messages_add_tally(warnings, pipeline->steps[step].name, &forced[step],
                              "the last channel is not alpha, but the format makes it so: save as "
                              "TIFF, or add alpha = true");
    }
    free(untagged);
    free(forced);
    free(ancestries);
    return ok;
}
