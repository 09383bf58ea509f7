/* The gaussian: a weighted mean of a window.
 *
 * Its order of operations is fixed. Each column of the window is weighed first, and then
 * the column sums, both like this: from -0, and from the outermost pair inwards, add the weight
 * times the sum of the two values at that distance; last, add the weight times the centre.
 *
 * That is done in float32, with each product fused into its sum, unless the border or the NaN mode
 * can leave pixels out. Then it is done in float64, unfused, both for the pixels and for a 1 in the
 * place of each, where one that is left out counts as 0 in both. Their quotient is rounded once, so
 * it is the same all over a flat area, however many weights were used. A window whose own pixel is
 * NaN gives NaN under `omit`. */
#ifndef GI_KERNELS_GAUSSIAN_GAUSSIAN_H
#define GI_KERNELS_GAUSSIAN_GAUSSIAN_H

#include "kernels/window/window.h"

GI_BEGIN_C

enum {
    /* The vector path weighs the columns of this many rows at once, a panel at a time. */
    GI_GAUSSIAN_BLOCK_ROWS = 32,
    GI_GAUSSIAN_PANEL_BYTES = 256,
    /* Up to here, a GPU does both axes in one launch. */
    GI_GAUSSIAN_STRIP_MAX_SIZE = 65,
};

/* The args are the window alone, of odd size. The second input is the weights: one row for each
 * axis, from the centre outwards. */
enum gi_gaussian_axis { GI_GAUSSIAN_ACROSS, GI_GAUSSIAN_DOWN, GI_GAUSSIAN_AXES };

extern const struct gi_kernel gi_gaussian_kernel;
GI_DECLARE_PATHS(gi_gaussian);

GI_SHARED bool gi_gaussian_leaves_out(const struct gi_window *window)
{
    return window->nan != GI_NAN_PROPAGATE || window->border == GI_BORDER_SHRINK;
}

/* Bytes of intermediate data per pixel: one float32, or a float64 value and weight. */
GI_SHARED int gi_gaussian_cell_bytes(const struct gi_window *window)
{
    return gi_gaussian_leaves_out(window) ? 2 * sizeof(double) : sizeof(float);
}

/* A row of column sums on the host, with its borders, and a spare panel for loops to overrun. Where
 * there are weights, they have such a row too. */
static inline size_t gi_gaussian_line_bytes(const struct gi_window *window, int width)
{
    size_t parts = gi_gaussian_leaves_out(window) ? 2 : 1;
    size_t number = (size_t)gi_gaussian_cell_bytes(window) / parts;
    size_t border = GI_ROUND_UP((size_t)(window->size.width / 2) * number, GI_HOST_ALIGN);
    return parts * (GI_ROUND_UP((size_t)width * number, GI_HOST_ALIGN) + 2 * border +
                    GI_GAUSSIAN_PANEL_BYTES);
}

static inline bool gi_gaussian_fits_strip(const struct gi_window *window)
{
    return !gi_gaussian_leaves_out(window) &&
           GI_MAX(window->size.width, window->size.height) <= GI_GAUSSIAN_STRIP_MAX_SIZE;
}

struct gi_size gi_gaussian_window_size(struct gi_pair sigma, double truncate);
struct gi_size gi_gaussian_weights_size(struct gi_size window);
/* `weights` must be zeroed. */
void gi_gaussian_weights(struct gi_pair sigma, struct gi_size window, float *weights);

GI_END_C

#endif
