#include "core/plan/output_hyperstacks.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/graph/lineage.h"
#include "core/meta/imagej.h"
#include "core/meta/ome.h"
#include "core/plan/grid.h"

/* A page of the output. */
struct member {
    int page;
    const struct gi_frame *frame;
    const struct gi_hyperstack *source; /* or NULL */
};

struct describing {
    const struct gi_graph *graph;
    const struct gi_layout *layout;
    bool keeps_units;
    unsigned dropped;
};

/* Pages as one stack. */
struct image {
    struct gi_hyperstack hyperstack;
    int *pages; /* of each plane, or NULL if they fill no hyperstack */
};

static void drop(struct describing *describing, enum gi_dropped kind, bool had_any)
{
    describing->dropped |= (unsigned)had_any << kind;
}

/* The source's scales, as they hold for this frame. */
static struct gi_hyperstack hyperstack_of(struct describing *describing,
                                          const struct member *member)
{
    if (!member->source)
        return (struct gi_hyperstack){ .order = "CZT" };
    struct gi_hyperstack hyperstack = *member->source;
    drop(describing, GI_DROPPED_ORIGIN,
         !gi_hyperstack_move(&hyperstack, gi_frame_map(describing->graph, member->frame)));
    if (hyperstack.lengths.z > 1 && member->frame->axes.z < 0) {
        hyperstack.z_spacing = (struct gi_quantity){ 0 };
        hyperstack.z_origin = 0;
    }
    if (hyperstack.lengths.t > 1 && member->frame->axes.t < 0)
        hyperstack.interval = (struct gi_quantity){ 0 };
    if (!describing->keeps_units) {
        drop(describing, GI_DROPPED_UNITS, *hyperstack.value_scale);
        *hyperstack.value_scale = '\0';
    }
    return hyperstack;
}

/* Tells whether it was kept. */
static bool keep_common_quantity(struct describing *describing, struct gi_quantity *materialized,
                                 const struct gi_quantity *other)
{
    if (gi_quantities_agree(materialized, other))
        return true;
    drop(describing, GI_DROPPED_SCALES, true);
    *materialized = (struct gi_quantity){ 0 };
    return false;
}

static void keep_common(struct describing *describing, struct gi_hyperstack *materialized,
                        struct gi_hyperstack other)
{
    if (!keep_common_quantity(describing, &materialized->pixel_width, &other.pixel_width) ||
        !keep_common_quantity(describing, &materialized->pixel_height, &other.pixel_height))
        materialized->pixel_width = materialized->pixel_height = (struct gi_quantity){ 0 };
    keep_common_quantity(describing, &materialized->z_spacing, &other.z_spacing);
    keep_common_quantity(describing, &materialized->interval, &other.interval);
    if (materialized->origin.x != other.origin.x || materialized->origin.y != other.origin.y ||
        materialized->z_origin != other.z_origin) {
        drop(describing, GI_DROPPED_ORIGIN, true);
        materialized->origin.x = materialized->origin.y = materialized->z_origin = 0;
    }
    if (strcmp(materialized->value_scale, other.value_scale) != 0) {
        drop(describing, GI_DROPPED_UNITS, true);
        *materialized->value_scale = '\0';
    }
}

static void scale_step(struct describing *describing, struct gi_quantity *step, int factor)
{
    drop(describing, GI_DROPPED_STEPS, step->value != 0 && factor == 0);
    *step = gi_quantity_of(step->value * factor, step->unit);
}

static void take_grid(struct describing *describing, struct gi_hyperstack *hyperstack,
                      const struct gi_axes_grid *grid)
{
    hyperstack->lengths = grid->lengths;
    scale_step(describing, &hyperstack->z_spacing, abs(grid->steps.z));
    scale_step(describing, &hyperstack->interval, GI_MAX(grid->steps.t, 0));
    drop(describing, GI_DROPPED_ORIGIN, hyperstack->z_origin != 0 && grid->steps.z <= 0);
    if (hyperstack->z_origin != 0)
        hyperstack->z_origin =
            grid->steps.z > 0 ? (hyperstack->z_origin - GI_MAX(grid->first.z, 0)) / grid->steps.z
                              : 0;
}

/* The pages become a plain series, whose neighbours are no step apart on any axis. */
static void drop_axes(struct describing *describing, struct gi_hyperstack *hyperstack,
                      struct gi_axes lengths)
{
    hyperstack->lengths = (struct gi_axes){ 1, 1, 1 };
    if (lengths.channel == 1 && lengths.z == 1 && lengths.t == 1)
        return;
    drop(describing, GI_DROPPED_AXES, true);
    hyperstack->z_spacing = hyperstack->interval = (struct gi_quantity){ 0 };
    hyperstack->z_origin = 0;
}

static struct image build_image(struct describing *describing, const struct member *members,
                                int count)
{
    struct image image = { hyperstack_of(describing, members), NULL };
    struct gi_axes *positions = GI_NEW(struct gi_axes, (size_t)count);
    for (int i = 0; i < count; i++) {
        positions[i] = members[i].frame->axes;
        if (i > 0)
            keep_common(describing, &image.hyperstack, hyperstack_of(describing, &members[i]));
    }
    struct gi_axes_grid grid;
    if (gi_fit_grid(positions, count, &grid)) {
        take_grid(describing, &image.hyperstack, &grid);
        if (image.hyperstack.dialect == GI_IMAGEJ || !gi_ome_holds(describing->layout->type))
            strcpy(image.hyperstack.order, "CZT");
        image.pages = GI_NEW(int, (size_t)count);
        for (int i = 0; i < count; i++)
            image.pages[gi_hyperstack_plane(&image.hyperstack, positions[i])] = members[i].page;
    } else {
        drop_axes(describing, &image.hyperstack, grid.lengths);
    }
    free(positions);
    return image;
}

static bool have_one_shape(const struct member *members, int count)
{
    for (int i = 1; i < count; i++)
        if (memcmp(&members[i].frame->shape, &members->frame->shape, sizeof(struct gi_shape)) != 0)
            return false;
    return true;
}

static bool is_in_order(const int *pages, int count)
{
    for (int i = 0; i < count; i++)
        if (pages[i] != i)
            return false;
    return true;
}

static bool says_anything(const struct gi_hyperstack *hyperstack)
{
    return hyperstack->pixel_width.value != 0 || hyperstack->z_spacing.value != 0 ||
           hyperstack->interval.value != 0 || *hyperstack->value_scale;
}

/* Each dialect stands in for the other where that cannot tell the truth. */
static struct gi_described describe_as_one(struct describing *describing,
                                           const struct member *members, int count)
{
    struct gi_described described = { 0 };
    struct image image = build_image(describing, members, count);
    struct gi_hyperstack *hyperstack = &image.hyperstack;
    enum gi_sample_type type = describing->layout->type;
    bool needs_ome = image.pages && !is_in_order(image.pages, count);
    if (!have_one_shape(members, count)) {
        drop(describing, GI_DROPPED_SCALES, says_anything(hyperstack));
        drop(describing, GI_DROPPED_AXES, gi_hyperstack_plane_count(hyperstack) > 1);
    } else if (image.pages && gi_ome_holds(type) && (needs_ome || hyperstack->dialect == GI_OME)) {
        struct gi_text text = { 0 };
        drop(describing, GI_DROPPED_UNITS, *hyperstack->value_scale);
        drop(describing, GI_DROPPED_ORIGIN,
             hyperstack->origin.x != 0 || hyperstack->origin.y != 0 || hyperstack->z_origin != 0);
        gi_ome_add_image(&text, 0, hyperstack, members->frame->shape, type, image.pages);
        described.text = gi_ome_finish(&text);
    } else if (image.pages || says_anything(hyperstack)) {
        if (needs_ome)
            drop_axes(describing, hyperstack, hyperstack->lengths);
        described =
            (struct gi_described){ gi_imagej_describe(hyperstack, count), *hyperstack, true, 0 };
    }
    free(image.pages);
    return described;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->source == b->source ? a->page - b->page : a->source < b->source ? -1 : 1;
}

/* Pages of one OME file stay in their images, if each of those is still a hyperstack. Else NULL. */
static char *describe_by_image(struct describing *describing, const struct member *in_order,
                               int count)
{
    struct member *members = GI_NEW(struct member, (size_t)count);
    memcpy(members, in_order, (size_t)count * sizeof *members);
    qsort(members, (size_t)count, sizeof *members, compare_members);
    struct describing attempt = *describing;
    struct gi_text text = { 0 };
    bool ok = true;
    for (int first = 0, end = 0, number = 0; first < count && ok; first = end) {
        while (end < count && members[end].source == members[first].source)
            end++;
        struct image image = build_image(&attempt, members + first, end - first);
        ok = image.pages && have_one_shape(members + first, end - first);
        if (ok)
            gi_ome_add_image(&text, number++, &image.hyperstack, members[first].frame->shape,
                             describing->layout->type, image.pages);
        free(image.pages);
    }
    free(members);
    if (!ok) {
        free(text.chars);
        return NULL;
    }
    *describing = attempt;
    return gi_ome_finish(&text);
}

struct gi_described gi_describe_output(const struct gi_graph *graph, const struct gi_output *output,
                                       bool keeps_units)
{
    int count = output->layout.page_count;
    struct member *members = GI_NEW(struct member, (size_t)count);
    bool any = false, one_file = true, several_images = false;
    for (int page = 0; page < count; page++) {
        const struct gi_frame *frame = gi_output_frame(graph, output, page);
        members[page] =
            (struct member){ page, frame, gi_frame_page(graph->inputs, frame)->hyperstack };
        any |= members[page].source != NULL;
        one_file &= members[page].source && frame->file == members->frame->file;
        several_images |= members[page].source != members->source;
    }
    struct describing describing = { graph, &output->layout, keeps_units, 0 };
    struct gi_described described = { 0 };
    if (one_file && several_images && gi_ome_holds(output->layout.type))
        described.text = describe_by_image(&describing, members, count);
    if (any && !described.text)
        described = describe_as_one(&describing, members, count);
    described.dropped = describing.dropped;
    free(members);
    return described;
}
