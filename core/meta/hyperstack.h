/* What a file's description, such as ImageJ's or OME's, says of a stack of frames. */
#ifndef GI_CORE_META_HYPERSTACK_H
#define GI_CORE_META_HYPERSTACK_H

#include "core/base/text.h"
#include "kernels/affine.h"

/* A frame's place in a hyperstack, from 0, or -1 where there is no such axis. An axis of length 1
 * counts as none. Also serves for the axes' lengths, which are at least 1. */
struct gi_axes {
    int channel, z, t;
};

#define GI_NO_AXES ((struct gi_axes){ -1, -1, -1 })

/* The axis 'C', 'Z' or 'T'. */
static inline int *gi_axis(struct gi_axes *axes, char letter)
{
    return letter == 'C' ? &axes->channel : letter == 'Z' ? &axes->z : &axes->t;
}

/* Unknown if its value is 0. */
struct gi_quantity {
    double value;
    char unit[24]; /* UTF-8, spelt as in the file; it may be empty */
};

enum gi_dialect { GI_IMAGEJ, GI_OME, GI_TIFFFILE, GI_SCANIMAGE, GI_MICRO_MANAGER, GI_LSM, GI_STK };

struct gi_hyperstack {
    enum gi_dialect dialect;
    struct gi_axes lengths;
    char order[4]; /* the axes' letters, the fastest first */
    struct gi_quantity pixel_width, pixel_height, z_spacing, interval;

    char *channel_names; /* a line for each channel, which may be empty; or NULL */

    uint64_t set; /* the same in each file of an image that may have several; otherwise 0 */
    bool spans_folders;

    /* ImageJ's alone. */
    struct gi_point origin; /* in pixels */
    double z_origin;        /* in slices */
    char mode[12];          /* how it shows channels */
    char value_scale[160];  /* the lines that turn samples into measurements */
};

/* The place of plane `number`, and back. The lengths' product must fit an int. */
struct gi_axes gi_hyperstack_place(const struct gi_hyperstack *hyperstack, int number);
int gi_hyperstack_plane(const struct gi_hyperstack *hyperstack, struct gi_axes place);

/* The product of the lengths, or 0 if it overflows an int. */
int gi_hyperstack_plane_count(const struct gi_hyperstack *hyperstack);

/* The caller frees it. NULL if that channel has no name. */
char *gi_hyperstack_channel_name(const struct gi_hyperstack *hyperstack, int channel);

/* Updates the scales after a geometric step. `map` takes new pixel coordinates to old ones. False
 * if the origin is lost, as ImageJ's axes can be neither rotated nor reversed. */
bool gi_hyperstack_move(struct gi_hyperstack *hyperstack, struct gi_affine map);

/* Unknown unless the value is finite and not 0, and the unit short, printable UTF-8. */
struct gi_quantity gi_quantity_of(double value, const char *unit);

/* 0 if the unit is not a known length. */
double gi_quantity_metres(const struct gi_quantity *quantity);

/* Allows for rounding, and for other units of length. */
bool gi_quantities_agree(const struct gi_quantity *a, const struct gi_quantity *b);

#endif
