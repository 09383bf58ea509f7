/* The three kernels of the FFT: real rows to spectra, spectra along another axis, and back to rows.
 * Borders, the product with a filter and the steps of a deconvolution are fused into them.
 *
 * Their unit of work is a strip of lines, not a row. So the `out` of a call has a pitch of 0, its
 * rows count strips, and the args have the real strides. On a GPU one launch does all the strips.
 * The first input is always the axis's tables. */
#ifndef GI_KERNELS_FFT_PASSES_H
#define GI_KERNELS_FFT_PASSES_H

#include "kernels/fft/samples.h"
#include "kernels/fft/tables.h"
#include "kernels/window/window.h"

GI_BEGIN_C

enum {
    GI_FFT_STRIP = 16, /* lines */
    /* A longer line does not fit every GPU's shared memory, so a few blocks work in `temp`. */
    GI_FFT_MAX_SHARED_LENGTH = 8192,
    GI_FFT_LONG_BLOCKS = 128,
};

/* In bytes. */
struct gi_strides {
    size_t row, slice;
};

/* Which parts of an image a spectrum's slices stand for. The image is cut into tiles, counted row
 * by row, and each tile has a run of `image.depth` slices. A plain transform has one tile. */
struct gi_fft_tiling {
    struct gi_extent image;
    struct gi_size step;   /* from one tile to the next */
    int first_tile;        /* of the spectrum's slice 0 */
    struct gi_span slices; /* of the spectrum, that this launch does */
    struct gi_strides image_strides, spectrum_strides;
};

/* Forward along rows, from the image in in[1]. A tile starts `lead` before its place. */
struct gi_fft_forward_args {
    struct gi_fft_stages stages;
    struct gi_fft_tiling tiling;
    int height; /* of the spectrum */
    struct gi_size lead;
    int border; /* enum gi_border */
    float fill;
    /* A finite sample is multiplied by `scale`, and any other becomes `hole`. gi_fft_split doubles
     * both. */
    float scale, hole;
};

/* Inverse along rows, from the spectrum in in[1]. Row y of a slice gives row y of its tile, from
 * sample `skip` on. */
struct gi_fft_inverse_args {
    struct gi_fft_stages stages;
    struct gi_fft_tiling tiling;
    int skip;
    struct gi_fft_finish finish;
    struct gi_strides measured_strides;
};

enum gi_fft_direction {
    GI_FFT_FORWARD,
    GI_FFT_INVERSE,
    /* Forward, times the spectrum in in[1] or its conjugate, and inverse. */
    GI_FFT_CONVOLVE,
    GI_FFT_CORRELATE,
};

/* In place along the columns of `out`, or across its slices. The lines form sheets of `width` side
 * by side, and the sheets form groups. The filter is laid out as one group. */
struct gi_fft_lines_args {
    struct gi_fft_stages stages;
    enum gi_fft_direction direction;
    int width, sheets, groups;
    size_t entry_stride, sheet_stride, group_stride; /* in bytes */
    /* Memory holds `held` entries of a line. The line starts `lead` before them, in the border,
     * which is 0 if it is constant. An inverse has the whole line. */
    int held, lead, border;
    /* These entries of an inverse are stored, from the start of the line's memory. */
    struct gi_span wanted;
};

extern const struct gi_kernel gi_fft_forward_kernel, gi_fft_lines_kernel, gi_fft_inverse_kernel;
GI_DECLARE_PATHS(gi_fft_forward);
GI_DECLARE_PATHS(gi_fft_lines);
GI_DECLARE_PATHS(gi_fft_inverse);

/* Where a slice of the spectrum lies in the image. */
struct gi_fft_place {
    int x, y, z;
};

GI_SHARED struct gi_fft_place gi_fft_place_of(const struct gi_fft_tiling *tiling, int slice)
{
    int tile = tiling->first_tile + slice / tiling->image.depth;
    int across = GI_DIV_UP(tiling->image.width, tiling->step.width);
    struct gi_fft_place place = { tile % across * tiling->step.width,
                                  tile / across * tiling->step.height,
                                  slice % tiling->image.depth };
    return place;
}

GI_SHARED void *gi_strided_row(void *data, struct gi_strides strides, int slice, int y)
{
    return (char *)data + (size_t)slice * strides.slice + (size_t)y * strides.row;
}

/* The image's row that stands at row y of a tile, or NULL for one of `fill`. */
GI_SHARED const float *gi_fft_source_row(const struct gi_fft_forward_args *args, void *image,
                                         struct gi_fft_place place, int y)
{
    y = gi_border_position(args->border, place.y + y - args->lead.height,
                           args->tiling.image.height);
    return y == GI_OUTSIDE
               ? NULL
               : (const float *)gi_strided_row(image, args->tiling.image_strides, place.z, y);
}

GI_SHARED float gi_fft_source_sample(const struct gi_fft_forward_args *args, const float *row,
                                     int x)
{
    x = gi_border_position(args->border, x, args->tiling.image.width);
    return row && x != GI_OUTSIDE ? row[x] : args->fill;
}

/* How much of the image a tile gives. */
GI_SHARED struct gi_size gi_fft_result_size(const struct gi_fft_tiling *tiling,
                                            struct gi_fft_place place)
{
    struct gi_size size = { GI_MIN(tiling->step.width, tiling->image.width - place.x),
                            GI_MIN(tiling->step.height, tiling->image.height - place.y) };
    return size;
}

/* In bytes, of the first line of a sheet; sheets are counted through all groups. */
GI_SHARED size_t gi_fft_sheet_offset(const struct gi_fft_lines_args *args, int sheet)
{
    return (size_t)(sheet / args->sheets) * args->group_stride +
           (size_t)(sheet % args->sheets) * args->sheet_stride;
}

/* A strip of a launch: GI_FFT_STRIP lines or fewer, of one slice or one sheet. */
struct gi_fft_strip {
    int part;
    struct gi_span lines;
};

static inline int gi_fft_strip_count(int parts, int lines_each)
{
    return parts * GI_DIV_UP(lines_each, GI_FFT_STRIP);
}

static inline struct gi_fft_strip gi_fft_strip_at(int index, int lines_each)
{
    int strips_each = GI_DIV_UP(lines_each, GI_FFT_STRIP);
    int first = index % strips_each * GI_FFT_STRIP;
    struct gi_fft_strip strip = { index / strips_each,
                                  { first, GI_MIN((int)GI_FFT_STRIP, lines_each - first) } };
    return strip;
}

GI_END_C

#endif
