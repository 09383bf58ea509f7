#include "kernels/fft/fill_tables.h"

static void fill(const struct gi_call *call)
{
    const struct gi_fft_stages *stages = call->args;
    const struct gi_plane *out = &call->out;
    for (int table = out->rows.first; table < out->rows.first + out->rows.count; table++)
        for (int entry = 0; entry < stages->length; entry++)
            gi_fft_fill_entry(stages, table, entry, gi_plane_row(out, table));
}

/* The tables are too small for a vector path to pay. */
const struct gi_kernel gi_fft_tables_kernel = {
    .name = "fft tables",
    .cpu = { fill, fill, fill, fill },
    .cuda = GI_CUDA_PATH(gi_fft_tables),
};
