/* Affine maps of the plane. In pixel coordinates, (0, 0) is the top left corner of the first pixel,
 * and (0.5, 0.5) its centre. */
#ifndef GI_KERNELS_AFFINE_H
#define GI_KERNELS_AFFINE_H

#include "kernels/common.h"

/* Takes (x, y) to (xx * x + xy * y + x0, yx * x + yy * y + y0). */
struct gi_affine {
    double xx, xy, x0;
    double yx, yy, y0;
};

struct gi_point {
    double x, y;
};

static inline struct gi_affine gi_affine_shift(double x, double y)
{
    struct gi_affine map = { 1, 0, x, 0, 1, y };
    return map;
}

static inline bool gi_affine_equal(struct gi_affine a, struct gi_affine b)
{
    return a.xx == b.xx && a.xy == b.xy && a.x0 == b.x0 && a.yx == b.yx && a.yy == b.yy &&
           a.y0 == b.y0;
}

static inline bool gi_affine_is_identity(struct gi_affine map)
{
    return gi_affine_equal(map, gi_affine_shift(0, 0));
}

/* True if the map neither rotates nor mirrors. */
static inline bool gi_affine_is_upright(struct gi_affine map)
{
    return map.xx > 0 && map.yy > 0 && map.xy == 0 && map.yx == 0;
}

static inline struct gi_point gi_affine_apply(struct gi_affine map, double x, double y)
{
    struct gi_point point = { map.xx * x + map.xy * y + map.x0, map.yx * x + map.yy * y + map.y0 };
    return point;
}

/* First `inner`, then `outer`. */
static inline struct gi_affine gi_affine_compose(struct gi_affine outer, struct gi_affine inner)
{
    struct gi_point origin = gi_affine_apply(outer, inner.x0, inner.y0);
    struct gi_affine map = {
        outer.xx * inner.xx + outer.xy * inner.yx,
        outer.xx * inner.xy + outer.xy * inner.yy,
        origin.x,
        outer.yx * inner.xx + outer.yy * inner.yx,
        outer.yx * inner.xy + outer.yy * inner.yy,
        origin.y,
    };
    return map;
}

static inline struct gi_affine gi_affine_invert(struct gi_affine map)
{
    double area = map.xx * map.yy - map.xy * map.yx;
    struct gi_affine linear = {
        map.yy / area, -map.xy / area, 0, -map.yx / area, map.xx / area, 0
    };
    return gi_affine_compose(linear, gi_affine_shift(-map.x0, -map.y0));
}

#endif
