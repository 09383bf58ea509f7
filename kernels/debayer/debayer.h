/* Makes one channel of an RGB frame from a Bayer mosaic: the one that the call's `channel` names.
 * The mosaic is given three times, once for each channel.
 *
 * A missing colour is the float32 mean of the nearest two or four pixels of that colour, added in
 * pairs. The border is `mirror`, which keeps the pattern. */
#ifndef GI_KERNELS_DEBAYER_DEBAYER_H
#define GI_KERNELS_DEBAYER_DEBAYER_H

#include "kernels/window/window.h"

GI_BEGIN_C

enum gi_debayer_method { GI_DEBAYER_BILINEAR, GI_DEBAYER_SUPERPIXEL };

struct gi_debayer_args {
    int method;        /* enum gi_debayer_method */
    int colours[2][2]; /* the channel of each pixel of the top left 2x2 cell, by row and column */
    bool has_pattern;  /* otherwise the planner sets it from the frames' headers */
};

/* `pattern` is such as "RGGB". */
void gi_debayer_set_pattern(struct gi_debayer_args *args, const char *pattern);

/* Where a pixel takes a colour from. */
enum gi_bayer_source {
    GI_BAYER_OWN,
    GI_BAYER_ROW,
    GI_BAYER_COLUMN,
    GI_BAYER_SIDES,
    GI_BAYER_CORNERS
};

GI_SHARED enum gi_bayer_source gi_bayer_source_at(const struct gi_debayer_args *args, int channel,
                                                  int x, int y)
{
    bool in_row = args->colours[y & 1][~x & 1] == channel;
    bool in_column = args->colours[~y & 1][x & 1] == channel;
    if (args->colours[y & 1][x & 1] == channel)
        return GI_BAYER_OWN;
    if (in_row)
        return in_column ? GI_BAYER_SIDES : GI_BAYER_ROW;
    return in_column ? GI_BAYER_COLUMN : GI_BAYER_CORNERS;
}

GI_SHARED const float *gi_mosaic_row(const struct gi_plane *in, int y)
{
    return (const float *)gi_plane_row(in, gi_border_position(GI_BORDER_MIRROR, y, in->height));
}

GI_SHARED float gi_debayer_bilinear(const struct gi_debayer_args *args, int channel,
                                    const struct gi_plane *in, int x, int y)
{
    const float *above = gi_mosaic_row(in, y - 1), *row = gi_mosaic_row(in, y);
    const float *below = gi_mosaic_row(in, y + 1);
    int left = gi_border_position(GI_BORDER_MIRROR, x - 1, in->width);
    int right = gi_border_position(GI_BORDER_MIRROR, x + 1, in->width);
    switch (gi_bayer_source_at(args, channel, x, y)) {
    case GI_BAYER_OWN:
        return row[x];
    case GI_BAYER_ROW:
        return (row[left] + row[right]) * 0.5f;
    case GI_BAYER_COLUMN:
        return (above[x] + below[x]) * 0.5f;
    case GI_BAYER_SIDES:
        return ((row[left] + row[right]) + (above[x] + below[x])) * 0.25f;
    default:
        return ((above[left] + above[right]) + (below[left] + below[right])) * 0.25f;
    }
}

/* The pixels of a 2x2 cell that have one colour, numbered by rows. Only green has two. */
struct gi_bayer_sites {
    int first, last;
};

GI_SHARED struct gi_bayer_sites gi_bayer_sites_of(const struct gi_debayer_args *args, int channel)
{
    struct gi_bayer_sites sites = { 3, 0 };
    for (int site = 0; site < 4; site++) {
        if (args->colours[site / 2][site % 2] == channel) {
            sites.first = GI_MIN(sites.first, site);
            sites.last = site;
        }
    }
    return sites;
}

GI_SHARED float gi_debayer_pixel(const struct gi_debayer_args *args, int channel,
                                 const struct gi_plane *in, int x, int y)
{
    if (args->method == GI_DEBAYER_BILINEAR)
        return gi_debayer_bilinear(args, channel, in, x, y);
    struct gi_bayer_sites sites = gi_bayer_sites_of(args, channel);
    float first = gi_mosaic_row(in, 2 * y + sites.first / 2)[2 * x + sites.first % 2];
    float last = gi_mosaic_row(in, 2 * y + sites.last / 2)[2 * x + sites.last % 2];
    return sites.first == sites.last ? first : (first + last) * 0.5f;
}

extern const struct gi_kernel gi_debayer_kernel;
GI_DECLARE_PATHS(gi_debayer);

GI_END_C

#endif
