#include "kernels/objects/watershed.h"

void gi_watershed_reference(const struct gi_call *call)
{
    const struct gi_terrain terrain = gi_terrain_of(call);
    GI_EACH_ROW (y, call)
        for (int x = 0; x < terrain.width; x++)
            gi_watershed_at(&terrain, ((const struct gi_watershed_step *)call->args)->pass, x, y);
}

GI_OBJECTS_KERNEL(gi_watershed);

static struct gi_plane take_from_row_minus_one(struct gi_scratch *scratch, struct gi_shape shape)
{
    struct gi_plane plane =
        scratch->plane(scratch, (struct gi_size){ shape.width, shape.height + 1 }, sizeof(float));
    plane.height = shape.height;
    plane.rows.first = -1;
    return plane;
}

struct gi_watershed_space gi_take_watershed_space(struct gi_scratch *scratch, struct gi_shape shape)
{
    struct gi_watershed_space space;
    space.heights = take_from_row_minus_one(scratch, shape);
    space.links = take_from_row_minus_one(scratch, shape);
    space.merged = scratch->plane(scratch, (struct gi_size){ 1, 1 }, sizeof(uint32_t));
    space.merged_on_host = scratch->host(scratch, sizeof(uint32_t));
    return space;
}

static void run_pass(struct gi_frame_call *frame, const struct gi_watershed_space *space,
                     struct gi_plane saddles, struct gi_watershed_args args,
                     enum gi_watershed_pass pass)
{
    struct gi_watershed_step step = { args, pass };
    GI_LAUNCH_ROWS(frame, &gi_watershed_kernel, &step, gi_first_rows(space->heights.height),
                   space->heights, space->links, saddles, space->merged);
}

bool gi_find_basins(struct gi_frame_call *frame, const struct gi_watershed_space *space,
                    struct gi_plane saddles, struct gi_watershed_args args)
{
    run_pass(frame, space, saddles, args, GI_CLIMB);
    run_pass(frame, space, saddles, args, GI_SHORTEN);
    do {
        frame->clear(frame, space->merged, sizeof(uint32_t));
        run_pass(frame, space, saddles, args, GI_OFFER_SADDLES);
        run_pass(frame, space, saddles, args, GI_MERGE_SHALLOW);
        frame->download(frame, space->merged_on_host, space->merged, sizeof(uint32_t));
        if (!frame->wait(frame))
            return false;
    } while (*space->merged_on_host);
    run_pass(frame, space, saddles, args, GI_NAME_BASINS);
    return true;
}
