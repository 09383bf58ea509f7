#include "core/graph/lineage.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/meta/georeference.h"
#include "kernels/debayer/debayer.h"
#include "kernels/picture/montage.h"
#include "kernels/resample/shift.h"

/* Consecutive frames usually have the same map, so it is stored once. */
static int number_map(struct gi_graph *graph, struct gi_affine map)
{
    if (graph->map_count == 0 || !gi_affine_equal(graph->maps[graph->map_count - 1], map))
        *GI_APPEND(graph->maps, graph->map_count) = map;
    return graph->map_count;
}

struct gi_place gi_frame_place(const struct gi_graph *graph, const struct gi_frame *frame)
{
    struct gi_affine map = gi_frame_map(graph, frame);
    return frame->place ? *frame->place
                        : (struct gi_place){ .file = &graph->inputs->files[frame->file].image,
                                             .page = gi_frame_page(graph->inputs, frame),
                                             .grid_map = map,
                                             .content_map = map };
}

/* Room for a place for each of the node's frames. */
static struct gi_place *own_places(struct gi_graph *graph, struct gi_node *node)
{
    gi_own_frames(node);
    return gi_graph_own(graph, (size_t)node->frame_count * sizeof(struct gi_place));
}

/* No one system of coordinates fits several tiles. */
static void clear_places(struct gi_node *node)
{
    static const struct gi_page empty;
    static const struct gi_place nowhere = { .page = &empty,
                                             .is_registered = true,
                                             .grid_map = { .xx = 1, .yy = 1 },
                                             .content_map = { .xx = 1, .yy = 1 } };
    for (int position = 0; position < node->frame_count; position++)
        if (node->groups[position].count > 1)
            node->frames[position].place = &nowhere;
}

void gi_take_coordinates(struct gi_graph *graph, struct gi_node *node)
{
    if (node->frame_op == &gi_montage_op && !node->is_picked)
        clear_places(node);
    if (!node->frame_op || !node->frame_op->aligns)
        return;
    struct gi_place *places = own_places(graph, node);
    for (int position = 0; position < node->frame_count; position++) {
        if (node->frames[position].failed)
            continue;
        const struct gi_frame *reference =
            node->members
                ? &graph->nodes[node->in[0]].frames[node->members[node->groups[position].first]]
                : gi_node_frame(&graph->nodes[node->in[1]], position);
        places[position] = gi_frame_place(graph, reference);
        places[position].is_registered = true;
        node->frames[position].place = &places[position];
    }
}

static void move_frames(struct gi_graph *graph, struct gi_node *node, const struct gi_node *leader)
{
    for (int position = 0; position < node->frame_count; position++) {
        if (node->frames[position].failed)
            continue;
        const struct gi_frame *from = &leader->frames[position];
        struct gi_affine step = node->kernel->to_input(node->args, gi_shape_size(from->shape));
        if (gi_affine_is_identity(step))
            continue;
        gi_own_frames(node);
        node->frames[position].map =
            number_map(graph, gi_affine_compose(gi_frame_map(graph, from), step));
    }
}

static bool has_places(const struct gi_node *node)
{
    for (int position = 0; position < node->frame_count; position++)
        if (node->frames[position].place)
            return true;
    return false;
}

static void move_places(struct gi_graph *graph, struct gi_node *node, const struct gi_node *leader)
{
    bool shifts = node->kernel == &gi_shift_kernel, debayers = node->kernel == &gi_debayer_kernel;
    if (!shifts && !debayers && !(node->kernel->to_input && has_places(leader)))
        return;
    struct gi_place *places = own_places(graph, node);
    for (int position = 0; position < node->frame_count; position++) {
        if (node->frames[position].failed)
            continue;
        const struct gi_frame *from = &leader->frames[position];
        struct gi_place *place = &places[position];
        *place = gi_frame_place(graph, from);
        struct gi_affine step =
            shifts ? gi_shift_content_map(node->args)
                   : node->kernel->to_input(node->args, gi_shape_size(from->shape));
        place->content_map = gi_affine_compose(place->content_map, step);
        if (!shifts)
            place->grid_map = gi_affine_compose(place->grid_map, step);
        place->is_debayered |= debayers;
        node->frames[position].place = place;
    }
}

void gi_trace_lineage(struct gi_graph *graph, struct gi_node *node)
{
    const struct gi_node *leader = gi_leading_input(graph, node);
    const struct gi_kernel *kernel = node->kernel;
    bool (*keeps_units)(const void *) = kernel           ? kernel->keeps_units
                                        : node->frame_op ? node->frame_op->keeps_units
                                                         : NULL;
    node->keeps_units = leader->keeps_units && keeps_units && keeps_units(node->args);
    if (kernel && kernel->to_input)
        move_frames(graph, node, leader);
    if (kernel)
        move_places(graph, node, leader);
}

static bool georeferencing_differs(const struct gi_graph *graph, const struct gi_frame *a,
                                   const struct gi_frame *b)
{
    struct gi_place a_place = gi_frame_place(graph, a), b_place = gi_frame_place(graph, b);
    const struct gi_page_tags *a_tags = a_place.page->tags, *b_tags = b_place.page->tags;
    if (a->failed || b->failed ||
        (a_tags == b_tags && gi_affine_equal(a_place.grid_map, b_place.grid_map)) ||
        !gi_is_georeferenced(a_tags) || !gi_is_georeferenced(b_tags))
        return false;
    struct gi_page_tags first = gi_page_tags_copy(a_tags), second = gi_page_tags_copy(b_tags);
    gi_geo_move(&first, a_place.grid_map);
    gi_geo_move(&second, b_place.grid_map);
    bool agree = gi_geo_agree(&first, &second, gi_shape_size(a->shape));
    gi_page_tags_free(&first);
    gi_page_tags_free(&second);
    return !agree;
}

static void warn_of_georeferencing(const struct gi_graph *graph, const struct gi_node *node,
                                   const struct gi_frame *a, const struct gi_frame *b,
                                   struct gi_messages *warnings)
{
    char *a_label = gi_frame_label(graph->inputs, a), *b_label = gi_frame_label(graph->inputs, b);
    gi_messages_add(warnings,
                    "[%s] %s and %s are georeferenced differently, but are combined pixel by pixel",
                    graph->pipeline->steps[node->step].name, a_label, b_label);
    free(a_label);
    free(b_label);
}

static void check_members(const struct gi_graph *graph, const struct gi_node *node,
                          struct gi_messages *warnings)
{
    for (int position = 0; position < node->frame_count && !node->frame_op; position++) {
        struct gi_group group = node->groups[position];
        for (const int *member = node->members + group.first; group.count-- > 0; member++) {
            const struct gi_frame *frame = &graph->nodes[node->in[0]].frames[*member];
            if (georeferencing_differs(graph, &node->frames[position], frame)) {
                warn_of_georeferencing(graph, node, &node->frames[position], frame, warnings);
                return;
            }
        }
    }
}

void gi_check_places(const struct gi_graph *graph, const struct gi_node *node,
                     struct gi_messages *warnings)
{
    if (node->members) {
        check_members(graph, node, warnings);
        return;
    }
    if (node->frame_op && node->frame_op->aligns)
        return;
    const struct gi_node *leader = gi_leading_input(graph, node);
    for (int i = 0; i < node->in_count && !node->is_picked; i++) {
        const struct gi_node *other = &graph->nodes[node->in[i]];
        if (other->frame_count == 0 || other->frames == leader->frames ||
            !gi_node_has_pixels(other) || gi_is_weights_input(node->kernel, i, node->in_count))
            continue;
        int count = leader->is_series && other->is_series
                        ? GI_MIN(leader->frame_count, other->frame_count)
                        : GI_MAX(leader->frame_count, other->frame_count);
        for (int position = 0; position < count; position++) {
            const struct gi_frame *a = gi_node_frame(leader, position);
            const struct gi_frame *b = gi_node_frame(other, position);
            if (georeferencing_differs(graph, a, b)) {
                warn_of_georeferencing(graph, node, a, b, warnings);
                return;
            }
        }
    }
}

bool gi_check_one_channel(const struct gi_graph *graph, const struct gi_node *series, int first,
                          int other, struct gi_error *err)
{
    const struct gi_frame *a = &series->frames[first], *b = &series->frames[other];
    if (a->axes.channel < 0 || b->axes.channel < 0 || a->axes.channel == b->axes.channel)
        return true;
    char *a_label = gi_frame_label(graph->inputs, a), *b_label = gi_frame_label(graph->inputs, b);
    gi_error_set(err, GI_BAD_FILE,
                 "%s is channel %d of a hyperstack and %s is channel %d, which would be mixed: "
                 "combine along one axis with over = z or t, add by = channel, or keep one with "
                 "load's channel = N",
                 a_label, a->axes.channel, b_label, b->axes.channel);
    free(a_label);
    free(b_label);
    return false;
}

struct gi_point gi_frame_pixel_size(const struct gi_graph *graph, const struct gi_frame *frame)
{
    struct gi_place place = gi_frame_place(graph, frame);
    struct gi_affine to_world;
    if (!gi_geo_transform(place.page->tags, &to_world)) {
        const struct gi_page *page = gi_frame_page(graph->inputs, frame);
        place.grid_map = gi_frame_map(graph, frame);
        struct gi_resolution resolution = gi_page_resolution(page);
        struct gi_quantity size[2];
        gi_pixel_size(page->hyperstack, &resolution, size);
        to_world = (struct gi_affine){ .xx = size[0].value, .yy = size[1].value };
    }
    struct gi_affine map = gi_affine_compose(to_world, place.grid_map);
    return (struct gi_point){ sqrt(map.xx * map.xx + map.yx * map.yx),
                              sqrt(map.xy * map.xy + map.yy * map.yy) };
}
