#include "core/graph/field_steps.h"

#include "core/base/memory.h"
#include "core/graph/condition.h"
#include "core/graph/fields.h"
#include "core/pipeline/path_template.h"

static bool check_number(const struct gi_graph *graph, const struct gi_node *node, int position,
                         int field, struct gi_error *err)
{
    struct gi_field_value value = gi_field_at(graph, node, position, field);
    return !isnan(value.number) || node->frames[position].failed ||
           gi_fail(err, GI_BAD_FILE, "%s: %s is \"%.100s\", but here it must be a number",
                   graph->inputs->files[node->frames[position].file].image.path,
                   node->fields.all[field].name, value.text);
}

static gi_value add_numbers(struct gi_building *building, gi_value frames, const double *numbers)
{
    const struct gi_node *from = &building->graph->nodes[frames];
    return gi_add_node(building, (struct gi_node){ .kind = GI_NODE_FIELD,
                                                   .is_picked = true,
                                                   .picked_from = frames,
                                                   .numbers = numbers,
                                                   .frame_count = from->frame_count,
                                                   .name = from->name });
}

static gi_value build_frame_count(struct gi_building *building, gi_value frames)
{
    const struct gi_node *from = &building->graph->nodes[frames];
    int count = from->frame_count;
    bool is_unknown = gi_has_unknown_count(from);
    double *numbers = gi_graph_own(building->graph, (size_t)count * sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = count;
    gi_value value = add_numbers(building, frames, numbers);
    for (int i = 0; i < count && !building->failed; i++)
        building->graph->nodes[value].frames[i].failed |= is_unknown;
    return value;
}

gi_value gi_build_field(struct gi_builder *builder, gi_value frames, const char *name)
{
    struct gi_building *building = (struct gi_building *)builder;
    if (building->failed)
        return GI_NO_VALUE;
    if (strcmp(name, GI_FRAME_COUNT) == 0)
        return build_frame_count(building, frames);
    const struct gi_node *from = &building->graph->nodes[frames];
    int field = gi_require_field(building->graph, from, name, building->err);
    double *numbers = gi_graph_own(building->graph, (size_t)from->frame_count * sizeof *numbers);
    building->failed = field < 0;
    for (int i = 0; i < from->frame_count && !building->failed; i++) {
        numbers[i] = gi_field_at(building->graph, from, i, field).number;
        building->failed = !check_number(building->graph, from, i, field, building->err);
    }
    gi_value value = add_numbers(building, frames, numbers);
    for (int i = 0; field == GI_FIELD_INDEX && !building->failed &&
                    i < building->graph->nodes[value].frame_count;
         i++)
        building->graph->nodes[value].frames[i].failed |=
            building->graph->nodes[value].frames[i].index_unknown;
    return value;
}

static gi_value pick(struct gi_building *building, gi_value frames, struct gi_selection selection)
{
    gi_value value = gi_reindex(building, frames, selection.picks, selection.count);
    if (!building->failed)
        gi_fields_pin(&building->graph->nodes[value].fields, selection.pinned);
    return value;
}

gi_value gi_build_select(struct gi_builder *builder, gi_value frames,
                         const struct gi_formula *condition)
{
    struct gi_building *building = (struct gi_building *)builder;
    struct gi_selection selection = { 0 };
    building->failed =
        building->failed || !gi_select_frames(building->graph, &building->graph->nodes[frames],
                                              condition, &selection, building->err);
    return pick(building, frames, selection);
}

gi_value gi_build_channel_pages(struct gi_builder *builder, gi_value frames, int channel)
{
    struct gi_building *building = (struct gi_building *)builder;
    const struct gi_node *node = building->failed ? NULL : &building->graph->nodes[frames];
    if (!node || !(node->fields.keys & gi_field_bit(GI_FIELD_CHANNEL)) ||
        node->largest.channels > 1)
        return GI_NO_VALUE;
    struct gi_selection selection = { gi_graph_own(building->graph,
                                                   (size_t)node->frame_count * sizeof(int)),
                                      0, gi_field_bit(GI_FIELD_CHANNEL) };
    for (int i = 0; i < node->frame_count; i++) {
        const struct gi_frame *frame = &node->frames[i];
        if (frame->axes.channel == channel ||
            (frame->axes.channel < 0 && (channel == 0 || frame->failed)))
            selection.picks[selection.count++] = i;
    }
    if (selection.count == 0)
        building->failed = !gi_fail(building->err, GI_BAD_FILE, "%s has no page of channel %d",
                                    gi_node_name(building->graph, node), channel);
    return pick(building, frames, selection);
}

void gi_check_loaded_channel(const struct gi_building *building, gi_value load)
{
    const struct gi_graph *graph = building->graph;
    const struct gi_node *node = building->failed ? NULL : &graph->nodes[load];
    for (int i = 0; node && node->source->args->has_channel && i < node->frame_count; i++) {
        const struct gi_input *input = &graph->inputs->files[node->frames[i].file];
        if (node->frames[i].failed || !gi_has_unnamed_pages(input, &node->frames[i]))
            continue;
        gi_messages_add(building->warnings,
                        "[%s] %s does not say which pages are channels, so channel keeps them all; "
                        "name its axes, as in axes = t, channel=2",
                        graph->pipeline->steps[node->step].name, input->image.path);
        return;
    }
}

static bool check_placeholder(const struct gi_building *building, const struct gi_sink *sink,
                              struct gi_name placeholder)
{
    const struct gi_graph *graph = building->graph;
    const struct gi_node *node = &graph->nodes[sink->value];
    const char *name = placeholder.name + (*placeholder.name == '?');
    int field = gi_fields_find(&node->fields, name);
    if (name != placeholder.name && !gi_may_be_placeholder(node, field))
        return true;
    if (field >= GI_FIELD_STEM && field <= GI_FIELD_INDEX &&
        node->fields.all[field].origin == GI_FIELD_OWN) {
        if (field == GI_FIELD_DIR && gi_known_field(node, name) < 0)
            gi_messages_add(building->warnings,
                            "[%s] %s combines frames from several folders, and {dir} is only the "
                            "first one's; by = dir gives a result for each folder",
                            graph->pipeline->steps[sink->step].name, gi_node_name(graph, node));
        return true;
    }
    bool ok = gi_require_field(graph, node, name, building->err) >= 0;
    for (int i = 0; ok && placeholder.value && i < node->frame_count; i++)
        ok = check_number(graph, node, i, field, building->err);
    return ok;
}

void gi_check_path_fields(struct gi_building *building, const struct gi_sink *sink)
{
    struct gi_names placeholders = { 0 };
    gi_path_template_names(sink->to->path, &placeholders);
    gi_path_template_names(sink->to->expect.path ? sink->to->expect.path : "", &placeholders);
    for (int i = 0; i < placeholders.count && !building->failed; i++)
        building->failed = !check_placeholder(building, sink, placeholders.all[i]);
    gi_names_free(&placeholders);
}
