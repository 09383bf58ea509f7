/* Volumes, and the plan of a transform. */
#ifndef GI_KERNELS_FFT_TYPES_H
#define GI_KERNELS_FFT_TYPES_H

#include "kernels/frame_op.h"

GI_BEGIN_C

enum {
    GI_FFT_WIDTH_UNIT = 16, /* a transform's width is a multiple of the widest vector */
    GI_FFT_MAX_STAGES = 16,
};

struct gi_extent {
    int width, height, depth;
};

/* Frames of one size at equal distances in memory. */
struct gi_volume {
    struct gi_plane plane; /* the first slice */
    size_t slice_stride;   /* in bytes */
    int depth;
};

/* A complex transform along one axis. It has at least two stages. */
struct gi_fft_stages {
    int length, count;
    unsigned char radices[GI_FFT_MAX_STAGES];
};

struct gi_fft_axis {
    struct gi_fft_stages stages;
    struct gi_plane tables; /* see tables.h */
};

struct gi_fft {
    struct gi_extent size; /* padded; a depth of 1 means two dimensions */
    struct gi_fft_axis across, down, deep;
};

static inline double gi_extent_samples(struct gi_extent extent)
{
    return (double)extent.width * extent.height * extent.depth;
}

static inline struct gi_volume gi_volume_of(struct gi_plane frame)
{
    struct gi_volume volume = { frame, 0, 1 };
    return volume;
}

/* One channel of a group's frames. */
static inline struct gi_volume gi_volume_of_frames(const struct gi_image *frames, int count,
                                                   int channel)
{
    const char *first = (const char *)frames[0].plane.data;
    const char *second = (const char *)frames[count > 1].plane.data;
    struct gi_volume volume = { gi_image_plane(frames, channel), (size_t)(second - first), count };
    return volume;
}

static inline struct gi_plane gi_volume_slice(struct gi_volume volume, int z)
{
    volume.plane.data = (char *)volume.plane.data + (size_t)z * volume.slice_stride;
    return volume.plane;
}

GI_END_C

#endif
