/* Turns 64 pixels at a time into bits, and visits only the bits where a run starts or ends. */
#include "kernels/objects/lane_bits.h"
#include "kernels/objects/runs.h"

struct word {
    uint64_t inside;
    uint64_t differs; /* from the pixel to the right */
};

GI_INLINE struct word read_word(const float *pixels, int count, enum gi_run_kind kind)
{
    struct word word = { 0, 0 };
#pragma GCC unroll 16
    for (int i = 0; i < count; i += GI_LANES) {
        gi_prefetch_ahead(pixels + i);
        gi_vint bits = gi_vload_int(pixels + i);
        word.inside |= (uint64_t)gi_lane_bits((gi_vfloat)(bits & INT32_MAX) > 0) << i;
        if (kind >= GI_RUNS_OF_ONE_VALUE)
            word.differs |= (uint64_t)gi_lane_bits(bits != gi_vload_int(pixels + i + 1)) << i;
    }
    if (kind == GI_RUNS_OF_BACKGROUND)
        word.inside = ~word.inside;
    if (count < 64)
        word.inside &= ((uint64_t)1 << count) - 1;
    return word;
}

GI_INLINE void find_in_row(struct gi_plane runs, int y, const float *pixels, int width,
                           enum gi_run_kind kind)
{
    struct gi_run *unfinished = gi_row_runs(&runs, y);
    struct word last = { 0, 0 };
    int count = 0;
    for (int x = 0; x <= width; x += 64) {
        struct word word = x + 64 <= width ? read_word(pixels + x, 64, kind)
                                           : read_word(pixels + x, width - x, kind);
        uint64_t left_inside = word.inside << 1 | last.inside >> 63;
        uint64_t changes = (word.inside ^ left_inside) | word.differs << 1 | last.differs >> 63;
        for (uint64_t starts = changes & word.inside; starts; starts &= starts - 1) {
            int start = x + __builtin_ctzll(starts);
            gi_start_run(&runs, kind, y, count++, start, pixels[start]);
        }
        for (uint64_t ends = changes & left_inside; ends; ends &= ends - 1)
            unfinished++->end = x + __builtin_ctzll(ends);
        last = word;
    }
    gi_finish_row(&runs, y, count);
}

void GI_SIMD_NAME(gi_find_runs)(const struct gi_call *call)
{
    enum gi_run_kind kind = *(const enum gi_run_kind *)call->args;
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[1], y);
        if (kind == GI_RUNS_OF_LABELS) /* a constant kind makes a faster loop */
            find_in_row(call->in[0], y, pixels, call->out.width, GI_RUNS_OF_LABELS);
        else if (kind == GI_RUNS_OF_FOREGROUND)
            find_in_row(call->in[0], y, pixels, call->out.width, GI_RUNS_OF_FOREGROUND);
        else
            find_in_row(call->in[0], y, pixels, call->out.width, kind);
    }
}
