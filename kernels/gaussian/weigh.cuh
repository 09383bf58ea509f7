/* The gaussian along one axis, for a run of neighbouring pixels in one thread's registers. */
#ifndef GI_KERNELS_GAUSSIAN_WEIGH_CUH
#define GI_KERNELS_GAUSSIAN_WEIGH_CUH

#include "kernels/gaussian/gaussian.h"
#include "kernels/window/source.cuh"

struct gi_gaussian_line {
    const float *weights;
    int radius;
    int lead; /* see gi_window_lead */
};

/* Takes pixels as they are, without a test for each. */
struct gi_gaussian_source : gi_source {
    static __device__ bool substitutes()
    {
        return false;
    }
};

struct gi_gaussian_job {
    gi_gaussian_source source;
    gi_plane sums, out; /* `sums` holds the weighed columns between two launches */
    gi_gaussian_line across, down;
    gi_window window;
};

static __device__ __forceinline__ float gi_add_weighed(float sum, float weight, float value)
{
    return fmaf(weight, value, sum);
}

static __device__ __forceinline__ double gi_add_weighed(double sum, double weight, double value)
{
    return sum + weight * value;
}

/* Numbers that are weighed side by side. */
template <class Number, int COUNT> struct alignas(GI_MIN(sizeof(Number) * COUNT, 16)) gi_numbers {
    Number at[COUNT];
};

/* Sets sums[i] to the weighed pairs round fetch(i). The values at a distance of d - 1 are nearly
 * those at d, so each step fetches two for the whole run. The loop is unrolled as far as the run is
 * long, which lets `low` and `high` be rings with constant indices. */
template <class Number, int COUNT, int RUN, class Fetch>
__device__ __forceinline__ void gi_weigh_pairs(gi_numbers<Number, COUNT> (&sums)[RUN],
                                               const gi_gaussian_line &line, Fetch fetch)
{
    gi_numbers<Number, COUNT> low[RUN], high[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        low[i] = fetch(i - line.radius);
        high[i] = fetch(i + line.radius);
#pragma unroll
        for (int n = 0; n < COUNT; n++)
            sums[i].at[n] = -0.0f;
    }
    Number weight = __ldg(line.weights + line.radius);
    for (int distance = line.radius;; distance -= RUN) {
#pragma unroll
        for (int step = 0; step < RUN; step++) {
            if (distance == step)
                return;
            Number next_weight = __ldg(line.weights + distance - step - 1);
            auto next_low = fetch(RUN + step - distance), next_high = fetch(distance - step - 1);
#pragma unroll
            for (int i = 0; i < RUN; i++)
#pragma unroll
                for (int n = 0; n < COUNT; n++)
                    sums[i].at[n] = gi_add_weighed(sums[i].at[n], weight,
                                                   low[(i + step) % RUN].at[n] +
                                                       high[(i + RUN - step) % RUN].at[n]);
            low[step] = next_low;
            high[RUN - 1 - step] = next_high;
            weight = next_weight;
        }
    }
}

/* Sets sums[i] to the window round fetch(i). The centres are fetched anew, as their places in the
 * rings are not constant. */
template <class Number, int COUNT, int RUN, class Fetch>
__device__ __forceinline__ void gi_weigh_run(gi_numbers<Number, COUNT> (&sums)[RUN],
                                             const gi_gaussian_line &line, Fetch fetch)
{
    Number weight = __ldg(line.weights);
    gi_weigh_pairs(sums, line, fetch);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        auto centre = fetch(i);
#pragma unroll
        for (int n = 0; n < COUNT; n++)
            sums[i].at[n] = gi_add_weighed(sums[i].at[n], weight, centre.at[n]);
    }
}

/* Any window in two launches: `sums` is set. */
void gi_gaussian_in_passes(const gi_call *call, const gi_gaussian_job &job);

#endif
