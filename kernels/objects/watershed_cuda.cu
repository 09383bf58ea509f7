#include "kernels/objects/launch.cuh"
#include "kernels/objects/watershed.h"

static __global__ void watershed(const __grid_constant__ gi_terrain terrain, gi_watershed_pass pass,
                                 int first_row)
{
    if (gi_row_item() < terrain.width)
        gi_watershed_at(&terrain, pass, gi_row_item(), first_row + blockIdx.x);
}

void gi_watershed_cuda(const gi_call *call)
{
    gi_grid grid = gi_grid_of_items(call, call->out.width);
    watershed GI_LAUNCH(grid)(gi_terrain_of(call), ((const gi_watershed_step *)call->args)->pass,
                              call->out.rows.first);
}
