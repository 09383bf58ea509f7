/* Three launches: the weights, the pass across, and the pass down. */
#include "kernels/grid.cuh"
#include "kernels/reads.cuh"
#include "kernels/resample/resize.h"

/* In the pass across, a thread uses each weight for this many rows. */
enum { ROWS = 4 };

static __global__ void weigh(gi_resize_weights across, gi_resize_weights down)
{
    int index = gi_grid_item();
    if (index < across.count)
        gi_resize_weigh(&across, index);
    else if (index - across.count < down.count)
        gi_resize_weigh(&down, index - across.count);
}

/* A thread makes one column of ROWS rows, and reads each texel under its taps once. */
template <class Reads>
static __global__ void resize_across(Reads reads, int row_offset, gi_resize_weights filter,
                                     gi_plane between)
{
    int x = gi_grid_item(), top = gi_grid_row() * ROWS;
    if (x >= filter.count || top >= between.rows.count)
        return;
    gi_taps taps = filter.taps[x];
    double sums[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        sums[i] = -0.0;

    for (int quad = taps.first / 4; quad * 4 < taps.first + taps.count; quad++) {
        double weights[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int tap = quad * 4 + k - taps.first;
            weights[k] = tap >= 0 && tap < taps.count ? *gi_resize_weight(&filter, x, tap) : 0;
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            float4 texel = reads.quad_at(quad, row_offset + min(top + i, between.rows.count - 1));
            float samples[4] = { texel.x, texel.y, texel.z, texel.w };
#pragma unroll
            for (int k = 0; k < 4; k++)
                if (weights[k] != 0)
                    sums[i] += weights[k] * samples[k];
        }
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (top + i < between.rows.count)
            gi_out_row<float>(between, top + i)[x] = (float)sums[i];
}

/* A thread makes one texel. The working space has no texture. */
static __global__ void resize_down(gi_global_reads between, int first_row, gi_resize_weights filter,
                                   gi_plane out)
{
    int quad = gi_grid_item(), row = gi_grid_row();
    if (quad * 4 >= out.width || row >= out.rows.count)
        return;
    gi_taps taps = filter.taps[row];
    double x = -0.0, y = -0.0, z = -0.0, w = -0.0;
    for (int tap = 0; tap < taps.count; tap++) {
        double weight = *gi_resize_weight(&filter, row, tap);
        float4 texel = between.quad_at(quad, taps.first + tap - first_row);
        if (weight != 0) {
            x += weight * texel.x;
            y += weight * texel.y;
            z += weight * texel.z;
            w += weight * texel.w;
        }
    }
    gi_out_row<float4>(out, row)[quad] = make_float4((float)x, (float)y, (float)z, (float)w);
}

template <class Reads> static void launch_across(const gi_call *call, const gi_resize_work &work)
{
    const gi_plane &in = call->in[0], &between = work.between;
    gi_grid grid = gi_grid_for(call, between.width, GI_DIV_UP(between.rows.count, ROWS));
    resize_across GI_LAUNCH(grid)(Reads(in), between.rows.first - in.rows.first, work.across,
                                  between);
}

void gi_resize_cuda(const gi_call *call)
{
    gi_resize_work work = gi_resize_work_of(call, true);
    int positions = work.across.count + work.down.count;
    weigh<<<GI_DIV_UP(positions, GI_GRID_THREADS), GI_GRID_THREADS, 0,
            (cudaStream_t)call->stream>>>(work.across, work.down);

    if (gi_reads_textures(call))
        launch_across<gi_texture_reads>(call, work);
    else
        launch_across<gi_global_reads>(call, work);

    gi_grid grid = gi_grid_for(call, GI_DIV_UP(call->out.width, 4), call->out.rows.count);
    resize_down GI_LAUNCH(grid)(gi_global_reads(work.between), work.between.rows.first, work.down,
                                call->out);
}
