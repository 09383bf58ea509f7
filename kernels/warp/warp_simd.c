/* The output is made in tiles, so that a turned frame is read from the cache. A vector of results
 * loads its taps as plain vectors if they lie side by side, as under a shift or a slight turn.
 * Otherwise it loads four taps for each lane and transposes them, which beats a gather. */
#define GI_ON_VECTORS
#include "kernels/warp/interpolate.h"

enum {
    TILE_WIDTH = 64,
    TILE_VECTORS = TILE_WIDTH / GI_LANES,
    TILE_HEIGHT = 32,
    QUAD = 4,
};

typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));

/* Fixed-point coordinates along one axis. */
struct coordinates {
    gi_vint whole, fraction;
};

struct column_terms {
    struct coordinates x[TILE_VECTORS], y[TILE_VECTORS];
    ptrdiff_t to_next_tile; /* in bytes of the input */
};

static void find_column_terms(const struct gi_warp *warp, int left, int count,
                              struct column_terms *terms)
{
    for (int i = 0; i < GI_ROUND_UP(count, GI_LANES); i++) {
        struct gi_warp_position term = gi_warp_column_term(warp, left + i);
        int vector = i / GI_LANES, lane = i % GI_LANES;
        terms->x[vector].whole[lane] = gi_warp_whole(term.x);
        terms->x[vector].fraction[lane] = gi_warp_fraction(term.x);
        terms->y[vector].whole[lane] = gi_warp_whole(term.y);
        terms->y[vector].fraction[lane] = gi_warp_fraction(term.y);
    }
}

/* The whole part is that of the first tap. */
GI_INLINE struct coordinates add_terms(int filter, struct coordinates column, int64_t row)
{
    gi_vint fraction = column.fraction + gi_warp_fraction(row);
    gi_vint carry = fraction >> GI_WARP_FRACTION_BITS;
    return (struct coordinates){ column.whole + carry + (gi_warp_whole(row) - gi_warp_lead(filter)),
                                 fraction & (GI_WARP_ONE - 1) };
}

GI_INLINE bool any_lane(gi_vint mask)
{
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif defined(__AVX2__)
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return gi_vany(mask);
#endif
}

/* The address need not be valid. */
GI_INLINE void prefetch(const void *near, ptrdiff_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)near + (uintptr_t)bytes), 0,
                       2); // NOLINT(performance-no-int-to-ptr)
}

GI_INLINE quad load_quad(const char *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* The quads of the lanes `lane`, `lane` + 4 and so on. */
GI_INLINE gi_vfloat load_quads(const char *base, const int32_t *offsets, int lane)
{
    quad first = load_quad(base + offsets[lane]);
#if defined(__AVX512F__)
    __m512 all = _mm512_castps128_ps512(first);
    all = _mm512_insertf32x4(all, load_quad(base + offsets[lane + 4]), 1);
    all = _mm512_insertf32x4(all, load_quad(base + offsets[lane + 8]), 2);
    return _mm512_insertf32x4(all, load_quad(base + offsets[lane + 12]), 3);
#elif defined(__AVX2__)
    return _mm256_insertf128_ps(_mm256_castps128_ps256(first), load_quad(base + offsets[lane + 4]),
                                1);
#else
    return first;
#endif
}

/* Within each quad of lanes: two items of `a` and then two of `b`, from `first` on, `step` apart.
 */
#define QUAD_PICKS(at, first, step)                                     \
    (at) + (first), (at) + (first) + (step), GI_LANES + (at) + (first), \
        GI_LANES + (at) + (first) + (step)
#if GI_LANES == 16
#define PICKS(...)                                                                      \
    QUAD_PICKS(0, __VA_ARGS__), QUAD_PICKS(4, __VA_ARGS__), QUAD_PICKS(8, __VA_ARGS__), \
        QUAD_PICKS(12, __VA_ARGS__)
#elif GI_LANES == 8
#define PICKS(...) QUAD_PICKS(0, __VA_ARGS__), QUAD_PICKS(4, __VA_ARGS__)
#else
#define PICKS(...) QUAD_PICKS(0, __VA_ARGS__)
#endif
#define PICK(a, b, first, step) __builtin_shufflevector(a, b, PICKS(first, step))

/* taps[i] gets, in each lane, the i-th float at that lane's offset. */
GI_INLINE void load_four_taps(const char *base, const int32_t *offsets, gi_vfloat *taps)
{
    gi_vfloat a = load_quads(base, offsets, 0), b = load_quads(base, offsets, 1);
    gi_vfloat c = load_quads(base, offsets, 2), d = load_quads(base, offsets, 3);
    gi_vfloat low_ab = PICK(a, b, 0, 1), low_cd = PICK(c, d, 0, 1);
    gi_vfloat high_ab = PICK(a, b, 2, 1), high_cd = PICK(c, d, 2, 1);
    taps[0] = PICK(low_ab, low_cd, 0, 2);
    taps[1] = PICK(low_ab, low_cd, 1, 2);
    taps[2] = PICK(high_ab, high_cd, 0, 2);
    taps[3] = PICK(high_ab, high_cd, 1, 2);
}

/* Every tap lies in the rows that `in` holds. */
GI_INLINE gi_vfloat interpolate(int filter, const struct gi_plane *in, struct coordinates x,
                                struct coordinates y, bool side_by_side, ptrdiff_t to_next_tile)
{
    const char *base = (const char *)((const float *)gi_plane_row(in, y.whole[0]) + x.whole[0]);
    int32_t offsets[GI_LANES];
    if (!side_by_side) {
        gi_vint bytes =
            (y.whole - y.whole[0]) * (int)in->pitch + (x.whole - x.whole[0]) * (int)sizeof(float);
        memcpy(offsets, &bytes, sizeof offsets);
        __asm__("" : "+m"(offsets)); /* loading the lanes is faster than extracting them */
        for (int lane = QUAD; lane < GI_LANES; lane += QUAD)
            prefetch(base + offsets[lane], to_next_tile);
    }
    /* Rows of a tile are too short for the processor to foresee the next tile's reads. */
    prefetch(base, to_next_tile);

    struct gi_warp_weights across =
        gi_warp_weights_at(filter, __builtin_convertvector(x.fraction, gi_vfloat));
    struct gi_warp_weights down =
        gi_warp_weights_at(filter, __builtin_convertvector(y.fraction, gi_vfloat));
    gi_vfloat taps[2 * QUAD], rows[GI_WARP_MAX_TAPS];
    GI_UNROLL_TAPS
    for (int j = 0; j < gi_warp_taps(filter); j++, base += in->pitch) {
        GI_UNROLL_TAPS
        for (int i = 0; i < gi_warp_taps(filter); i++)
            if (side_by_side)
                taps[i] = gi_vload((const float *)base + i);
            else if (i % QUAD == 0)
                load_four_taps(base + i * sizeof(float), offsets, taps + i);
        rows[j] = gi_warp_blend(filter, &across, taps);
    }
    return gi_warp_blend(filter, &down, rows);
}

/* The bounds of a first tap whose other taps are all held. They may enclose nothing. */
struct interior {
    int right, top, bottom;
};

GI_INLINE gi_vint clamp(gi_vint value, int low, int high)
{
    return gi_vmin_int(gi_vmax_int(value, (gi_vint){ 0 } + low), (gi_vint){ 0 } + high);
}

/* Gives the results of the lanes in the interior and of those that are plain `fill`, and returns
 * the other lanes. `is_off` marks the lanes outside the interior. */
GI_INLINE gi_vint start_border(int filter, const struct gi_warp *warp, const struct gi_plane *in,
                               struct interior interior, struct coordinates x, struct coordinates y,
                               gi_vint is_off, float *result)
{
    const int taps = gi_warp_taps(filter);
    gi_vint is_fill = { 0 };
    if (warp->border == GI_BORDER_CONSTANT)
        is_fill = (x.whole <= -taps) | (x.whole >= in->width) | (y.whole <= -taps) |
                  (y.whole >= in->height);
    gi_vfloat value = gi_vsplat(warp->fill);
    if (any_lane(~is_off)) {
        x.whole = clamp(x.whole, 0, interior.right);
        y.whole = clamp(y.whole, interior.top, interior.bottom);
        value = gi_vselect(is_fill, value, interpolate(filter, in, x, y, false, 0));
    }
    gi_vstore(result, value);
    return is_off & ~is_fill;
}

GI_INLINE void warp_row(int filter, const struct gi_warp *warp, const struct gi_plane *in,
                        const struct column_terms *terms, struct gi_span columns, int row,
                        float *result)
{
    const int taps = gi_warp_taps(filter), end = columns.first + columns.count;
    const struct interior interior = { in->width - taps, GI_MAX(in->rows.first, 0),
                                       GI_MIN(in->rows.first + in->rows.count, in->height) - taps };
    struct gi_warp_position term = gi_warp_row_term(warp, row);
    for (int vector = 0, first = columns.first; first < end; vector++, first += GI_LANES) {
        struct coordinates x = add_terms(filter, terms->x[vector], term.x);
        struct coordinates y = add_terms(filter, terms->y[vector], term.y);
        gi_vint is_off = (x.whole | (interior.right - x.whole) | (y.whole - interior.top) |
                          (interior.bottom - y.whole)) >>
                         31;
        prefetch(result + first, TILE_WIDTH * sizeof(float));
        if (any_lane(is_off)) {
            gi_vint undone = start_border(filter, warp, in, interior, x, y, is_off, result + first);
            for (int at = first; any_lane(undone) && at < GI_MIN(first + GI_LANES, end); at++)
                if (undone[at - first])
                    result[at] = gi_warp_pixel(warp, in, at, row);
        } else if (any_lane((x.whole - gi_vlanes() - x.whole[0]) | (y.whole - y.whole[0]))) {
            gi_vstore(result + first, interpolate(filter, in, x, y, false, terms->to_next_tile));
        } else {
            gi_vstore(result + first, interpolate(filter, in, x, y, true, terms->to_next_tile));
        }
    }
}

GI_INLINE void warp_tiles(int filter, const struct gi_warp *warp, struct gi_plane in,
                          const struct gi_plane *out)
{
    struct gi_warp_position tile = gi_warp_column_term(warp, TILE_WIDTH);
    struct column_terms terms = { .to_next_tile =
                                      gi_warp_whole(tile.y) * (ptrdiff_t)in.pitch +
                                      gi_warp_whole(tile.x) * (ptrdiff_t)sizeof(float) };
    int end = out->rows.first + out->rows.count;
    for (int top = out->rows.first; top < end; top += TILE_HEIGHT) {
        for (int left = 0; left < out->width; left += TILE_WIDTH) {
            struct gi_span columns = { left, GI_MIN(TILE_WIDTH, out->width - left) };
            find_column_terms(warp, left, columns.count, &terms);
            for (int y = top; y < GI_MIN(top + TILE_HEIGHT, end); y++)
                warp_row(filter, warp, &in, &terms, columns, y, gi_plane_row(out, y));
        }
    }
}

void GI_SIMD_NAME(gi_warp)(const struct gi_call *call)
{
    const struct gi_plane *in = &call->in[0];
    struct gi_warp warp = gi_warp_of(call->args, (struct gi_size){ in->width, in->height });
    /* The taps of one vector are addressed by 32-bit offsets. */
    if ((fabs(warp.map.yx) * GI_LANES + 2) * (double)in->pitch > INT32_MAX / 2)
        gi_warp_reference(call);
    else if (warp.filter == GI_FILTER_NEAREST)
        warp_tiles(GI_FILTER_NEAREST, &warp, *in, &call->out);
    else if (warp.filter == GI_FILTER_LINEAR)
        warp_tiles(GI_FILTER_LINEAR, &warp, *in, &call->out);
    else if (warp.filter == GI_FILTER_CUBIC)
        warp_tiles(GI_FILTER_CUBIC, &warp, *in, &call->out);
    else
        warp_tiles(GI_FILTER_LANCZOS, &warp, *in, &call->out);
}
