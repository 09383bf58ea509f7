/* Takes the place of the pack kernel for a stretch that is not linear, and for a colour map. It has
 * the same planes and counts. A colour map turns its one plane into all the channels of the file.
 */
#ifndef GI_KERNELS_PICTURE_PAINT_H
#define GI_KERNELS_PICTURE_PAINT_H

#include "kernels/picture/colormaps.h"
#include "kernels/samples/pack.h"

GI_BEGIN_C

struct gi_paint_args {
    struct gi_pack_args pack; /* of an integer type, which it stretches from 0 to 1 */
    double low, high;
    int stretch; /* enum gi_stretch */
    bool has_colormap, are_labels;
    uint32_t colours[GI_COLORMAP_SIZE];
};

extern const struct gi_kernel gi_paint_kernel;
GI_DECLARE_PATHS(gi_paint);

/* Each of red, green and blue has 192 levels, from 64 up, so that no label is near black. The
 * factor has no divisor in common with their product, and so labels repeat only after it. Its
 * digits are steps that keep labels with close numbers far apart in colour. */
GI_SHARED uint32_t gi_label_colour(double label)
{
    const int64_t levels = 192, colours = levels * levels * levels,
                  factor = (157 * levels + 129) * levels + 107;
    int64_t whole = fabs(label) < 0x1p62 ? (int64_t)rint(label) : 0;
    int64_t mixed = (whole % colours + colours) * factor % colours;
    uint32_t colour =
        (uint32_t)(mixed / levels / levels | mixed / levels % levels << 8 | mixed % levels << 16);
    return whole == 0 ? 0 : colour + 0x404040;
}

/* `place` is the stretched value, or the label. Returns a bit for each count that it adds to. */
GI_SHARED unsigned gi_paint_pixel(const struct gi_paint_args *args, const uint32_t *colours,
                                  double place, void *samples, int channel, int x)
{
    const struct gi_pack_args *pack = &args->pack;
    size_t at = (size_t)x * (size_t)pack->channels;
    if (!args->has_colormap)
        return gi_pack_integer(pack, place, samples, at + (size_t)channel);
    bool is_hole = place != place;
    uint32_t colour = is_hole            ? 0
                      : args->are_labels ? gi_label_colour(place)
                      : place >= 1
                          ? colours[GI_COLORMAP_SIZE - 1]
                          : colours[place > 0 ? (int)(place * (double)GI_COLORMAP_SIZE) : 0];
    uint8_t *to = (uint8_t *)samples + at;
    to[0] = (uint8_t)colour;
    to[1] = (uint8_t)(colour >> 8);
    to[2] = (uint8_t)(colour >> 16);
    if (pack->channels > 3)
        to[3] = is_hole ? 0 : UINT8_MAX;
    return (unsigned)is_hole << GI_PACKED_NAN;
}

GI_END_C

#endif
