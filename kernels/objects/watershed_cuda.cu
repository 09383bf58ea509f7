#include "kernels/objects/launch.cuh"
#include "kernels/objects/watershed.h"

enum { JUMPS = 7 };

/* Moves each link JUMPS links further along its path, so each launch multiplies its reach. Without
 * this, the first threads to run would walk a wide basin's long paths alone. */
static __global__ void jump_links(const __grid_constant__ gi_terrain terrain, int first_row)
{
    if (gi_row_item() >= terrain.width)
        return;
    uint32_t *own =
        gi_parent(terrain.links, gi_pixel_number(&terrain, gi_row_item(), first_row + blockIdx.x));
    uint32_t first = gi_atomic_load(own), link = first, previous = 0;
    for (int i = 0; i < JUMPS && link != previous; i++) {
        previous = link;
        link = gi_atomic_load(gi_parent(terrain.links, link));
    }
    if (link != first)
        gi_atomic_store(own, link);
}

static __global__ void watershed(const __grid_constant__ gi_terrain terrain, gi_watershed_pass pass,
                                 int first_row)
{
    if (gi_row_item() < terrain.width)
        gi_watershed_at(&terrain, pass, gi_row_item(), first_row + blockIdx.x);
}

void gi_watershed_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_items(call, call->out.width);
    gi_terrain terrain = gi_terrain_of(call);
    gi_watershed_pass pass = ((const gi_watershed_step *)call->args)->pass;
    int side = GI_MAX(terrain.width, terrain.height);
    for (int reach = JUMPS + 1; pass == GI_SHORTEN && reach < side; reach *= JUMPS + 1)
        jump_links GI_LAUNCH(grid)(terrain, call->out.rows.first);
    watershed GI_LAUNCH(grid)(terrain, pass, call->out.rows.first);
}
