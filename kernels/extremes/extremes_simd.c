#include "kernels/extremes/extremes.h"
#include "kernels/extremes/keys.h"
#include "kernels/window/doubling_simd.h"
#include "kernels/window/walk_simd.h"

typedef uint32_t vkeys __attribute__((vector_size(sizeof(gi_vint))));

GI_INLINE gi_vfloat gi_combine(gi_vfloat first, gi_vfloat second)
{
    return (gi_vfloat)gi_vmin_int((gi_vint)first, (gi_vint)second);
}

struct work {
    const struct gi_window *window;
    struct gi_keying keying;
    struct gi_strip strip;
    struct gi_doubling keys;
};

/* Cheaper than a multiplication, for a sign of 1 or -1. */
GI_INLINE vkeys times_sign(vkeys keys, uint32_t sign)
{
    uint32_t flip = sign == 1 ? 0 : UINT32_MAX;
    return (keys ^ flip) - flip;
}

static void make_keys(float *line, int length, struct gi_keying keying)
{
    for (ptrdiff_t chunk = 0; chunk < length; chunk += GI_CHUNK) {
        GI_EACH_VECTOR(x, chunk)
        {
            vkeys keys = (vkeys)gi_vsigned_keys((gi_vint)gi_vload(line + x));
            gi_vstore(line + x, (gi_vfloat)(times_sign(keys, keying.sign) + keying.offset));
        }
    }
}

static void make_pixels(float *result, const float *line, int length, struct gi_keying keying)
{
    for (ptrdiff_t chunk = 0; chunk < length; chunk += GI_CHUNK) {
        GI_EACH_VECTOR(x, chunk)
        {
            vkeys keys = times_sign((vkeys)gi_vload(line + x) - keying.offset, keying.sign);
            gi_vstore(result + x, (gi_vfloat)gi_vsigned_keys((gi_vint)keys));
        }
    }
}

static bool take_row(const void *context, int row, int y, const float *ahead)
{
    const struct work *work = context;
    float *line = gi_doubling_input(&work->keys, row);
    gi_strip_read(&work->strip, y, line);
    make_keys(line, work->strip.length, work->keying);
    return gi_doubling_down(&work->keys, row, ahead);
}

static void finish_row(const void *context, int top, float *result, const float *ahead)
{
    const struct work *work = context;
    gi_doubling_across(&work->keys, work->keys.across, 1, ahead);
    make_pixels(result, work->keys.across, work->strip.width, work->keying);
    gi_strip_keep_holes(&work->strip, work->window, top, result);
}

static void run(const struct gi_call *call, bool is_maximum)
{
    const struct gi_window *window = call->args;
    struct gi_strips strips = gi_strips_plan(window->size, call->in[0].width);
    struct work work = { .window = window, .keying = gi_keying_for(window, is_maximum) };
    float *memory = call->temp.data, outside = gi_extremes_outside(window, work.keying);
    for (int x = 0; x < call->out.width; x += strips.width) {
        work.strip = gi_strip_at(call, strips, x, outside, memory);
        work.keys =
            gi_doubling_start(window->size, work.strip.width, strips.pitch, memory + strips.pitch);
        gi_strip_walk(call, &work.strip, &work, take_row, finish_row);
    }
}

void GI_SIMD_NAME(gi_minimum)(const struct gi_call *call)
{
    run(call, false);
}

void GI_SIMD_NAME(gi_maximum)(const struct gi_call *call)
{
    run(call, true);
}
