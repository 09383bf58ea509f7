#include "kernels/fft/fill_tables.h"
#include "kernels/grid.cuh"

static __global__ void fill(const __grid_constant__ gi_fft_stages stages, gi_plane out)
{
    int entry = gi_grid_item(), row = gi_grid_row();
    if (entry < stages.length && row < out.rows.count)
        gi_fft_fill_entry(&stages, out.rows.first + row, entry, gi_out_row<char>(out, row));
}

void gi_fft_tables_cuda(const gi_call *call)
{
    const gi_fft_stages *stages = (const gi_fft_stages *)call->args;
    gi_grid grid = gi_grid_for(call, stages->length, call->out.rows.count);
    fill GI_LAUNCH(grid)(*stages, call->out);
}
