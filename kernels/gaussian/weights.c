#include <float.h>

#include "kernels/gaussian/gaussian.h"
#include "kernels/pointwise/elementary.h"

static int span(double sigma, double truncate)
{
    return 2 * (int)(truncate * sigma + 0.5) + 1;
}

struct gi_size gi_gaussian_window_size(struct gi_pair sigma, double truncate)
{
    return (struct gi_size){ span(sigma.x, truncate), span(sigma.y, truncate) };
}

struct gi_size gi_gaussian_weights_size(struct gi_size window)
{
    return (struct gi_size){ GI_MAX(window.width, window.height) / 2 + 1, GI_GAUSSIAN_AXES };
}

/* Not the C library's exp, whose last bit differs from one system to the next. */
static double density(double sigma, int distance)
{
    double scaled = distance / sigma;
    return gi_exp2(scaled * scaled * (-0.5 * M_LOG2E));
}

static void fill_axis(double sigma, int radius, float *weights)
{
    double tail = 0;
    for (int i = radius; i > 0; i--)
        tail += density(sigma, i);
    double total = 1 + 2 * tail;
    weights[0] = (float)(1 / total);
    /* No weight is 0, which would make a NaN of an Inf. */
    for (int i = 1; i <= radius; i++)
        weights[i] = fmaxf((float)(density(sigma, i) / total), FLT_TRUE_MIN);
}

void gi_gaussian_weights(struct gi_pair sigma, struct gi_size window, float *weights)
{
    fill_axis(sigma.x, window.width / 2, weights);
    fill_axis(sigma.y, window.height / 2, weights + gi_gaussian_weights_size(window).width);
}
