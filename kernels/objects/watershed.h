/* A watershed that gives the same basins on any schedule.
 *
 * Pixels are ordered by height, and the earlier of two equal ones counts as higher. Each climbs to
 * its highest neighbour, which makes a basin of each peak. Then, round after round, every basin
 * whose peak is less than `depth` above its highest saddle joins the basin across that saddle. This
 * ends as flooding from the top down would. Each round at least halves the shallow basins. */
#ifndef GI_KERNELS_OBJECTS_WATERSHED_H
#define GI_KERNELS_OBJECTS_WATERSHED_H

#include "kernels/objects/forest.h"
#include "kernels/objects/launch.h"

GI_BEGIN_C

/* The kernels' planes. The first two have one pitch and start at row -1, so that a pixel's number,
 * which is its place in them, is never 0. */
enum {
    GI_HEIGHTS, /* float32; 0 is background */
    GI_LINKS,   /* a forest of pixels, whose roots are peaks; 0 is background */
    GI_SADDLES, /* a uint64 for each pixel number, used only at roots; see gi_offer_saddles */
    GI_MERGED,  /* a uint32 that is set when basins join */
};

struct gi_watershed_args {
    double depth;
    bool diagonal;
};

enum gi_watershed_pass {
    GI_CLIMB,
    GI_SHORTEN, /* links pixels to their peaks, so that most neighbours have equal links */
    GI_OFFER_SADDLES,
    GI_MERGE_SHALLOW,
    GI_NAME_BASINS, /* overwrites each height with the bits of its peak's number */
};

struct gi_watershed_step {
    struct gi_watershed_args args;
    enum gi_watershed_pass pass;
};

/* Args: struct gi_watershed_step. */
GI_DECLARE_KERNEL(gi_watershed);

struct gi_watershed_space {
    struct gi_plane heights, links, merged;
    uint32_t *merged_on_host;
};

struct gi_watershed_space gi_take_watershed_space(struct gi_scratch *scratch,
                                                  struct gi_shape shape);
/* Turns the heights into a value for each basin. `saddles` is any memory with 8 bytes for each
 * pixel number. Gives what `wait` does. */
bool gi_find_basins(struct gi_frame_call *frame, const struct gi_watershed_space *space,
                    struct gi_plane saddles, struct gi_watershed_args args);

/* What a pass needs, taken from the call once. */
struct gi_terrain {
    float *heights;
    struct gi_forest links;
    uint64_t *saddles;
    uint32_t *merged;
    int width, height, stride;
    struct gi_watershed_args args;
};

static inline struct gi_terrain gi_terrain_of(const struct gi_call *call)
{
    struct gi_terrain terrain = {
        (float *)call->in[GI_HEIGHTS].data,
        { (uint32_t *)call->in[GI_LINKS].data, 1 },
        (uint64_t *)call->in[GI_SADDLES].data,
        (uint32_t *)call->in[GI_MERGED].data,
        call->out.width,
        call->out.height,
        (int)(call->in[GI_LINKS].pitch / sizeof(uint32_t)),
        ((const struct gi_watershed_step *)call->args)->args,
    };
    return terrain;
}

GI_SHARED uint32_t gi_pixel_number(const struct gi_terrain *terrain, int x, int y)
{
    return (uint32_t)((y + 1) * terrain->stride + x);
}

GI_SHARED bool gi_has_neighbour(const struct gi_terrain *terrain, int x, int y, int dx, int dy)
{
    return x + dx >= 0 && x + dx < terrain->width && y + dy >= 0 && y + dy < terrain->height &&
           (terrain->args.diagonal || dx == 0 || dy == 0);
}

GI_SHARED void gi_climb(const struct gi_terrain *terrain, int x, int y)
{
    uint32_t own = gi_pixel_number(terrain, x, y), link = 0;
    float highest = 0;
    for (int i = 0; i < 9 && terrain->heights[own] > 0; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        uint32_t other = own + (uint32_t)(dy * terrain->stride + dx);
        if (gi_has_neighbour(terrain, x, y, dx, dy) && terrain->heights[other] > highest) {
            highest = terrain->heights[other];
            link = other;
        }
    }
    *gi_parent(terrain->links, own) = link;
    if (link == own)
        terrain->saddles[own] = 0;
}

/* The neighbours that come later, from 0 to 3: right, below left, below, below right. */
GI_SHARED uint32_t gi_later_neighbour(const struct gi_terrain *terrain, uint32_t own, int side)
{
    return own + (uint32_t)(side ? terrain->stride + side - 2 : 1);
}

/* A saddle is a pair of neighbours in different basins. Its key has the lower one's height in the
 * top 31 bits, then the first one's number and the side, inverted so that earlier pairs win. */
GI_SHARED void gi_offer_saddles(const struct gi_terrain *terrain, int x, int y, uint32_t link)
{
    uint32_t own = gi_pixel_number(terrain, x, y);
    for (int side = 0; side < 4; side++) {
        if (!gi_has_neighbour(terrain, x, y, side ? side - 2 : 1, side > 0))
            continue;
        uint32_t other = gi_later_neighbour(terrain, own, side);
        uint32_t other_link = gi_atomic_load(gi_parent(terrain->links, other));
        if (!other_link || other_link == link)
            continue;
        uint32_t a = gi_find_root(terrain->links, link);
        uint32_t b = gi_find_root(terrain->links, other_link);
        if (a == b)
            continue;
        float height = GI_MIN(terrain->heights[own], terrain->heights[other]);
        uint64_t pair = (uint64_t)own << 2 | (uint64_t)side;
        uint64_t key = (uint64_t)gi_float_bits(height) << 33 | (~pair & 0x1ffffffff);
        gi_atomic_max(&terrain->saddles[a], key);
        gi_atomic_max(&terrain->saddles[b], key);
    }
}

GI_SHARED void gi_merge_if_shallow(const struct gi_terrain *terrain, uint32_t peak)
{
    uint64_t key = terrain->saddles[peak], pair = ~key & 0x1ffffffff;
    terrain->saddles[peak] = 0;
    double depth = (double)terrain->heights[peak] - gi_float_from_bits((uint32_t)(key >> 33));
    if (!key || depth >= terrain->args.depth) /* a frame without background has a depth of NaN */
        return;
    uint32_t first = (uint32_t)(pair >> 2);
    gi_unite(terrain->links, terrain->heights, first,
             gi_later_neighbour(terrain, first, (int)(pair & 3)));
    gi_atomic_set_bits(terrain->merged, 1);
}

GI_SHARED void gi_watershed_at(const struct gi_terrain *terrain, enum gi_watershed_pass pass, int x,
                               int y)
{
    if (pass == GI_CLIMB) {
        gi_climb(terrain, x, y);
        return;
    }
    uint32_t own = gi_pixel_number(terrain, x, y);
    uint32_t link = gi_atomic_load(gi_parent(terrain->links, own));
    if (!link)
        return;
    if (pass == GI_SHORTEN)
        gi_atomic_store(gi_parent(terrain->links, own), gi_find_root(terrain->links, link));
    else if (pass == GI_OFFER_SADDLES)
        gi_offer_saddles(terrain, x, y, link);
    else if (pass == GI_NAME_BASINS)
        terrain->heights[own] = gi_float_from_bits(gi_find_root(terrain->links, link));
    else if (link == own)
        gi_merge_if_shallow(terrain, own);
}

GI_END_C

#endif
