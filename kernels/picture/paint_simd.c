/* Stretches a segment of a row in vectors, and then stores its pixels one by one. */
#define GI_ON_VECTORS
#include "kernels/picture/paint.h"
#include "kernels/picture/stretch.h"

enum { SEGMENT = 256 };

void GI_SIMD_NAME(gi_paint)(const struct gi_call *call)
{
    const struct gi_paint_args args =
        *(const struct gi_paint_args *)call->args; /* stores cannot alias a copy */
    const struct gi_plane *out = &call->out;
    int width = out->width, channel = call->channel;
    double places[SEGMENT] = { 0 };
    for (int y = out->rows.first; y < out->rows.first + out->rows.count; y++) {
        const float *row = gi_plane_row(&call->in[0], y);
        void *samples = gi_plane_row(out, y);
        for (int first = 0; first < width; first += SEGMENT) {
            int count = GI_MIN(SEGMENT, width - first);
            for (int x = 0; x < count; x += GI_F64_LANES) {
                gi_f64 value = gi_vload_widened(row + first + x);
                gi_vstore_f64(places + x, args.are_labels ? value
                                                          : gi_stretched(args.stretch, args.low,
                                                                         args.high, value));
            }
            for (int x = 0; x < count; x++)
                gi_pack_tally(call->counts, gi_paint_pixel(&args, args.colours, places[x], samples,
                                                           channel, first + x));
        }
    }
}
