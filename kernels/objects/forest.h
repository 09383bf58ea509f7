/* Union-find that many threads may use at once, on the host or on the GPU.
 *
 * A root is only ever linked below a root that ranks higher, so each set ends with the same root
 * whatever the schedule. */
#ifndef GI_KERNELS_OBJECTS_FOREST_H
#define GI_KERNELS_OBJECTS_FOREST_H

#include "kernels/common.h"

#ifdef __CUDA_ARCH__
#define GI_ON_DEVICE_OR_HOST(device, host) device
#else
#define GI_ON_DEVICE_OR_HOST(device, host) host
#endif

GI_SHARED uint32_t gi_atomic_load(const uint32_t *at)
{
    return GI_ON_DEVICE_OR_HOST(*(const volatile uint32_t *)at,
                                __atomic_load_n(at, __ATOMIC_RELAXED));
}

GI_SHARED void gi_atomic_store(uint32_t *at, uint32_t value)
{
    GI_ON_DEVICE_OR_HOST(*(volatile uint32_t *)at = value,
                         __atomic_store_n(at, value, __ATOMIC_RELAXED));
}

GI_SHARED void gi_atomic_add(uint32_t *at, uint32_t value)
{
    GI_ON_DEVICE_OR_HOST(atomicAdd(at, value), __atomic_fetch_add(at, value, __ATOMIC_RELAXED));
}

/* Most calls find the bits set, and so need no write. */
GI_SHARED void gi_atomic_set_bits(uint32_t *at, uint32_t bits)
{
    if (~gi_atomic_load(at) & bits)
        GI_ON_DEVICE_OR_HOST(atomicOr(at, bits), __atomic_fetch_or(at, bits, __ATOMIC_RELAXED));
}

GI_SHARED bool gi_atomic_replace(uint32_t *at, uint32_t expected, uint32_t value)
{
    return GI_ON_DEVICE_OR_HOST(atomicCAS(at, expected, value) == expected,
                                __sync_bool_compare_and_swap(at, expected, value));
}

GI_SHARED void gi_atomic_max(uint64_t *at, uint64_t value)
{
#ifdef __CUDA_ARCH__
    if (*(volatile uint64_t *)at < value)
        atomicMax((unsigned long long *)at, value);
#else
    while (true) {
        uint64_t seen = __atomic_load_n(at, __ATOMIC_RELAXED);
        if (seen >= value || __sync_bool_compare_and_swap(at, seen, value))
            return;
    }
#endif
}

/* The parent of node i is parents[i * step]. A root is its own parent. */
struct gi_forest {
    uint32_t *parents;
    size_t step;
};

GI_SHARED uint32_t *gi_parent(struct gi_forest forest, uint32_t node)
{
    return forest.parents + node * forest.step;
}

/* Halves the path on the way. */
GI_SHARED uint32_t gi_find_root(struct gi_forest forest, uint32_t node)
{
    while (true) {
        uint32_t parent = gi_atomic_load(gi_parent(forest, node));
        uint32_t grandparent = gi_atomic_load(gi_parent(forest, parent));
        if (grandparent == parent)
            return parent;
        gi_atomic_store(gi_parent(forest, node), grandparent);
        node = grandparent;
    }
}

/* The root with the greater height wins, and then the one with the lesser number. `heights` may be
 * NULL. */
GI_SHARED void gi_unite(struct gi_forest forest, const float *heights, uint32_t a, uint32_t b)
{
    while (true) {
        a = gi_find_root(forest, a);
        b = gi_find_root(forest, b);
        if (a == b)
            return;
        bool a_wins = heights && heights[a] != heights[b] ? heights[a] > heights[b] : a < b;
        uint32_t loser = a_wins ? b : a;
        if (gi_atomic_replace(gi_parent(forest, loser), loser, a_wins ? a : b))
            return;
    }
}

#endif
