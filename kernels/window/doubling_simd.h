/* Combines the values of every window of a strip by doubling, in the order given in boxcar.h.
 *
 * Each axis goes through the levels of strips.h. Going down, each level keeps a ring of lines, so
 * every input row is read once. */
#ifndef GI_KERNELS_WINDOW_DOUBLING_SIMD_H
#define GI_KERNELS_WINDOW_DOUBLING_SIMD_H

#include "kernels/window/blocks_simd.h"

/* Memory to prefetch, split among the sweeps so that it arrives while they compute. */
struct gi_ahead {
    const char *next;
    int step; /* bytes for each chunk swept */
};

/* One sweep along some lines. It may write over a tap that it has read. */
struct gi_sweep {
    const float *tap[GI_DOUBLING_MAX_TAPS]; /* neighbouring blocks */
    const float *earlier;                   /* what the window took from lower levels, or NULL */
    float *result;
    float divisor; /* of a last level's result; dividing here hides its time */
    struct gi_ahead *ahead;
    int length;
};

/* What a sweep's loop is compiled for, since a branch in it costs as much as its arithmetic. */
struct gi_sweep_kind {
    int taken;
    bool is_last, continues, divides;
};

/* `sweep` is a copy, so that stores cannot change it and it stays in registers. */
GI_INLINE void gi_sweep_loop(struct gi_sweep sweep, struct gi_sweep_kind kind, float *next_level)
{
    int taps = kind.is_last ? kind.taken : GI_DOUBLING_RADIX;
    const char *ahead = sweep.ahead->next;
    ptrdiff_t ahead_step = sweep.ahead->step;
    for (ptrdiff_t chunk = 0; chunk < sweep.length; chunk += GI_CHUNK, ahead += ahead_step) {
        GI_PREFETCH(ahead);
        GI_EACH_VECTOR(x, chunk)
        {
            struct gi_taps values = gi_load_taps(sweep.tap, taps, x);
            if (!kind.is_last)
                gi_vstore(next_level + x, gi_block_of(GI_DOUBLING_RADIX, values.at));
            if (!kind.taken)
                continue;
            gi_vfloat earlier = kind.continues ? gi_vload(sweep.earlier + x) : gi_vsplat(0);
            gi_vfloat result =
                gi_take_blocks(values.at, kind.taken, kind.continues ? &earlier : NULL);
            gi_vstore(sweep.result + x, kind.divides ? result / sweep.divisor : result);
        }
    }
    sweep.ahead->next = ahead;
}

GI_INLINE void gi_sweep_choose(const struct gi_sweep *sweep, int taken, bool is_last,
                               float *next_level)
{
    bool continues = taken && sweep->earlier, divides = is_last && sweep->divisor != 1;
    if (continues && divides)
        gi_sweep_loop(*sweep, (struct gi_sweep_kind){ taken, is_last, true, true }, next_level);
    else if (continues)
        gi_sweep_loop(*sweep, (struct gi_sweep_kind){ taken, is_last, true, false }, next_level);
    else if (divides)
        gi_sweep_loop(*sweep, (struct gi_sweep_kind){ taken, is_last, false, true }, next_level);
    else
        gi_sweep_loop(*sweep, (struct gi_sweep_kind){ taken, is_last, false, false }, next_level);
}

#define GI_SWEEP_CASE(taken, is_last, next_level)           \
    case taken:                                             \
        gi_sweep_choose(sweep, taken, is_last, next_level); \
        break

static void gi_sweep_level(const struct gi_sweep *sweep, struct gi_level level, float *next_level)
{
    bool is_in_place = level.step == 1 && level.taken == 1;
    switch (is_in_place ? 0 : level.taken) {
        GI_SWEEP_CASE(0, false, next_level);
        GI_SWEEP_CASE(1, false, next_level);
        GI_SWEEP_CASE(2, false, next_level);
        GI_SWEEP_CASE(3, false, next_level);
    }
}

static void gi_sweep_last_level(const struct gi_sweep *sweep, struct gi_level level)
{
    _Static_assert(GI_DOUBLING_MAX_TAPS == 9, "one case for each count");
    switch (level.taken) {
        GI_SWEEP_CASE(1, true, NULL);
        GI_SWEEP_CASE(2, true, NULL);
        GI_SWEEP_CASE(3, true, NULL);
        GI_SWEEP_CASE(4, true, NULL);
        GI_SWEEP_CASE(5, true, NULL);
        GI_SWEEP_CASE(6, true, NULL);
        GI_SWEEP_CASE(7, true, NULL);
        GI_SWEEP_CASE(8, true, NULL);
        GI_SWEEP_CASE(9, true, NULL);
    }
}

/* The state of one strip. Rows count from the top of the first window.
 *
 * On both axes, a window's partial result overwrites its first value, which no later block needs.
 * So a window that takes one value from the first level needs no copy. */
struct gi_doubling {
    struct gi_size window;
    int width;
    size_t pitch;
    float *columns; /* the columns of the windows that ended last, each combined */
    float *across;  /* the higher levels along that line */
    float *rings;   /* one for each level, the input's first */
};

/* `memory` holds gi_doubling_lines() lines. */
static inline struct gi_doubling gi_doubling_start(struct gi_size window, int width, size_t pitch,
                                                   float *memory)
{
    return (struct gi_doubling){ window, width, pitch, memory, memory + pitch, memory + 2 * pitch };
}

/* Where input row `row` goes before gi_doubling_down(). */
static inline float *gi_doubling_input(const struct gi_doubling *doubling, int row)
{
    return doubling->rings + row % doubling->window.height * doubling->pitch;
}

/* Splits the prefetch of one line at `memory` (may be NULL) among the sweeps of an axis: one for
 * each level from `step` on, and one for any below. */
static inline struct gi_ahead gi_ahead_over(const struct gi_doubling *doubling, const float *memory,
                                            int size, int step)
{
    if (!memory)
        return (struct gi_ahead){ (const char *)doubling->columns, 0 };
    int levels = 1 + (step > 1);
    for (struct gi_level level = gi_level_at(size, step); !level.is_last;
         level = gi_level_above(size, level))
        levels++;
    return (struct gi_ahead){ (const char *)memory, GI_DIV_UP(GI_HOST_ALIGN, levels) };
}

/* Takes in the rows one by one, prefetching `ahead`. True if a window ends with this row. */
static inline bool gi_doubling_down(const struct gi_doubling *doubling, int row, const float *ahead)
{
    int size = doubling->window.height;
    struct gi_ahead prefetch = gi_ahead_over(doubling, ahead, size, 1);
    struct gi_sweep sweep;
    sweep.length = doubling->width + doubling->window.width - 1;
    sweep.divisor = 1;
    sweep.ahead = &prefetch;
    float *ring = doubling->rings;
    for (struct gi_level level = gi_level_at(size, 1);; level = gi_level_above(size, level)) {
        /* Blocks are indexed by their top row. The last tap's block ends at this row. */
        int block = row + 1 - level.taps * level.step, window_top = block - level.taken_below;
        if (window_top < 0)
            return false;
        int lines = gi_level_lines(size, level), line = block % lines;
        for (int i = 0; i < level.taps; i++, line += level.step)
            sweep.tap[i] = ring + (line < lines ? line : line - lines) * doubling->pitch;
        float *partial = gi_doubling_input(doubling, window_top);
        sweep.earlier = level.taken_below ? partial : NULL;
        sweep.result = level.is_last ? doubling->columns : partial;
        if (level.is_last) {
            gi_sweep_last_level(&sweep, level);
            return true;
        }
        ring += lines * doubling->pitch;
        gi_sweep_level(&sweep, level,
                       ring + block % gi_level_lines(size, gi_level_above(size, level)) *
                                  doubling->pitch);
    }
}

#if GI_LANES == 16
/* Does the levels below 16 along a line in one sweep, by shuffles: at this width every unaligned
 * load would cross a cache line. It leaves in `across` the first block of 16 of each window. Going
 * right to left, each block length needs only the vector before. */
static void gi_sweep_short_blocks(const struct gi_doubling *doubling, struct gi_ahead *prefetch)
{
    int size = doubling->window.width;
    float *columns = doubling->columns, *across = doubling->across;
    struct gi_ahead ahead = *prefetch;
    gi_vfloat right[5] = { 0 };
    for (ptrdiff_t x = (doubling->width + size - 2) & -GI_LANES; x >= 0; x -= GI_LANES) {
        GI_PREFETCH(ahead.next);
        ahead.next += ahead.step;
        gi_vfloat blocks = gi_vload(columns + x), partial = blocks;
#pragma GCC unroll 5
        for (int level = 0; level < 5; level++) {
            int length = 1 << level, taken = size & (length - 1);
            gi_vfloat here = blocks, next = right[level];
            right[level] = here;
            if (length == GI_LANES) {
                gi_vstore(across + x,
                          _mm512_permutex2var_ps(here, (__m512i)(gi_vlanes() + taken), next));
                break;
            }
            if (size & length) {
                gi_vfloat block =
                    _mm512_permutex2var_ps(here, (__m512i)(gi_vlanes() + taken), next);
                partial = taken ? gi_combine(partial, block) : block;
            }
            blocks = gi_combine(
                here, _mm512_permutex2var_ps(here, (__m512i)(gi_vlanes() + length), next));
        }
        gi_vstore(columns + x, partial);
    }
    *prefetch = ahead;
}
#endif

/* Finishes the windows that just ended, prefetching `ahead`. Writes whole chunks of `result`, which
 * may be the doubling's own `across`. */
static inline void gi_doubling_across(const struct gi_doubling *doubling, float *result,
                                      float divisor, const float *ahead)
{
    int size = doubling->window.width;
    int step = GI_LANES == 16 && size >= 16 ? 16 : 1;
    struct gi_ahead prefetch = gi_ahead_over(doubling, ahead, size, step);
    struct gi_sweep sweep;
    sweep.divisor = divisor;
    sweep.ahead = &prefetch;
    const float *first = step > 1 ? doubling->across : doubling->columns;
#if GI_LANES == 16
    if (step > 1)
        gi_sweep_short_blocks(doubling, &prefetch);
#endif
    for (struct gi_level level = gi_level_at(size, step);; level = gi_level_above(size, level)) {
        for (int i = 0; i < level.taps; i++)
            sweep.tap[i] = first + i * level.step;
        sweep.length = doubling->width + size - level.taken_below - level.taps * level.step;
        sweep.earlier = level.taken_below ? doubling->columns : NULL;
        sweep.result = level.is_last ? result : doubling->columns;
        if (level.is_last) {
            gi_sweep_last_level(&sweep, level);
            return;
        }
        gi_sweep_level(&sweep, level, doubling->across);
        first = doubling->across + level.taken * level.step;
    }
}

#endif
