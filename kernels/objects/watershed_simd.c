/* Climbs a vector of pixels at once. The other passes use vectors to find the few pixels that have
 * work to do. Pixels at the frame's edge go one by one. */
#include "kernels/objects/lane_bits.h"
#include "kernels/objects/watershed.h"

/* Other threads may be changing these links, but only to other pixels of the same basin, and each
 * lane is read whole. The pixels that this picks are read again, atomically. */
__attribute__((no_sanitize_thread)) static inline gi_vint peek(const struct gi_terrain *terrain,
                                                               uint32_t number)
{
    typedef gi_vint unaligned __attribute__((aligned(4)));
    return *(const unaligned *)gi_parent(terrain->links, number);
}

GI_INLINE void climb(const struct gi_terrain *terrain, uint32_t first)
{
    gi_vint own = gi_vlanes() + (int32_t)first, link = { 0 };
    gi_vint is_inside = gi_vload(terrain->heights + first) > 0;
    gi_vfloat highest = { 0 };
    if (gi_lane_bits(is_inside)) {
#pragma GCC unroll 9
        for (int i = 0; i < 9; i++) {
            if (i % 2 == 0 && i != 4 && !terrain->args.diagonal)
                continue;
            int offset = (i / 3 - 1) * terrain->stride + i % 3 - 1;
            gi_vfloat height = gi_vload(terrain->heights + first + offset);
            link = gi_vselect_int(height > highest, own + offset, link);
            highest = gi_vselect(height > highest, height, highest);
        }
        link &= is_inside;
    }
    memcpy(gi_parent(terrain->links, first), &link, sizeof link);
    for (uint32_t peaks = gi_lane_bits(link == own); peaks; peaks &= peaks - 1)
        terrain->saddles[first + (uint32_t)__builtin_ctz(peaks)] = 0;
}

GI_INLINE uint32_t lanes_with_work(const struct gi_terrain *terrain, enum gi_watershed_pass pass,
                                   uint32_t first)
{
    gi_vint link = peek(terrain, first), has_work = link != 0;
    if (pass == GI_MERGE_SHALLOW)
        return gi_lane_bits(link == gi_vlanes() + (int32_t)first);
    if (pass == GI_OFFER_SADDLES) {
        gi_vint meets_another = { 0 };
#pragma GCC unroll 4
        for (int side = 0; side < 4; side++) {
            gi_vint other = peek(terrain, gi_later_neighbour(terrain, first, side));
            meets_another |= (other != link) & (other != 0);
        }
        has_work &= meets_another;
    }
    return gi_lane_bits(has_work);
}

/* Following each path to its end would mispredict a branch for most pixels. After one jump in
 * reading order, which settles the paths that lead up, a walk backward finds them all short. */
static void shorten(const struct gi_call *call)
{
    const struct gi_terrain terrain = gi_terrain_of(call);
    const struct gi_rows rows = call->out.rows;
    for (int i = 0; i < 2 * rows.count; i++) {
        bool forward = i < rows.count;
        int y = rows.first + (forward ? i : 2 * rows.count - 1 - i);
        for (int done = 0; done < terrain.width; done += GI_LANES) {
            int x = forward ? done : GI_ROUND_UP(terrain.width, GI_LANES) - GI_LANES - done;
            uint32_t first = gi_pixel_number(&terrain, x, y);
            uint32_t lanes =
                gi_lane_bits(peek(&terrain, first) != 0) & gi_first_lanes(terrain.width - x);
            while (lanes) {
                int lane = forward ? __builtin_ctz(lanes) : 31 - __builtin_clz(lanes);
                uint32_t *own = gi_parent(terrain.links, first + (uint32_t)lane);
                uint32_t link = gi_atomic_load(gi_parent(terrain.links, gi_atomic_load(own)));
                gi_atomic_store(own, forward ? link : gi_find_root(terrain.links, link));
                lanes ^= 1u << lane;
            }
        }
    }
}

GI_INLINE void run_pass(const struct gi_call *call, enum gi_watershed_pass pass)
{
    const struct gi_terrain terrain = gi_terrain_of(call);
    GI_EACH_ROW (y, call) {
        gi_watershed_at(&terrain, pass, 0, y);
        int x = 1;
        for (; y > 0 && y < terrain.height - 1 && x + GI_LANES < terrain.width; x += GI_LANES) {
            uint32_t first = gi_pixel_number(&terrain, x, y);
            gi_prefetch_ahead((const float *)gi_parent(terrain.links, first) + terrain.stride);
            if (pass == GI_CLIMB) {
                climb(&terrain, first);
                continue;
            }
            for (uint32_t lanes = lanes_with_work(&terrain, pass, first); lanes; lanes &= lanes - 1)
                gi_watershed_at(&terrain, pass, x + __builtin_ctz(lanes), y);
        }
        for (; x < terrain.width; x++)
            gi_watershed_at(&terrain, pass, x, y);
    }
}

void GI_SIMD_NAME(gi_watershed)(const struct gi_call *call)
{
    switch (((const struct gi_watershed_step *)call->args)->pass) {
    case GI_CLIMB:
        run_pass(call, GI_CLIMB);
        break;
    case GI_SHORTEN:
        shorten(call);
        break;
    case GI_OFFER_SADDLES:
        run_pass(call, GI_OFFER_SADDLES);
        break;
    case GI_MERGE_SHALLOW:
        run_pass(call, GI_MERGE_SHALLOW);
        break;
    case GI_NAME_BASINS:
        run_pass(call, GI_NAME_BASINS);
        break;
    }
}
