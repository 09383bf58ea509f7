/* The named axes of an array, from a file's metadata and for an output's. */
#ifndef GI_CORE_FORMATS_ARRAY_AXES_H
#define GI_CORE_FORMATS_ARRAY_AXES_H

#include "core/formats/array/array.h"
#include "core/formats/inheritance.h"

struct gi_array_axis {
    char letter; /* 'T', 'C', 'Z', 'Y' or 'X'; 0 for any other */
    uint64_t length;
    struct gi_quantity step;
    double start; /* the coordinate of the first sample's centre, in the step's unit */
};

/* The letter of an axis called "t", "time", "c", "channel", "z", "y" or "x", in any case; else 0.
 */
char gi_axis_letter(const char *name);

/* Gives the file's pages a hyperstack, if the axes say anything and make one. */
void gi_array_apply_axes(struct gi_image_file *file, const struct gi_array_axis *axes, int rank);

/* An output as an array: a layout's `details`. Its axes are those of "TCZYX" that it needs. */
struct gi_array_output {
    int rank;
    struct gi_array_axis axes[5];
    bool is_plain_series;      /* so that the letter of its first axis is only a guess */
    const char *channel_names; /* as in a hyperstack, but NULL if no channel has one */
    int planes[];              /* for each page, the frame of the array that its first channel is */
};

enum { GI_DROPPED_GEOREFERENCE }; /* the first of the format's own bits */

/* Sets the inheritance's `details`, and returns them. */
struct gi_array_output *gi_array_describe(const struct gi_layout *layout,
                                          struct gi_inheritance *inheritance);

/* The frame of the array that one channel of a page is. */
uint64_t gi_array_output_frame(const struct gi_array_output *output, int page, int channel);

/* Copies one channel of some columns of interleaved rows. The result's rows are `pitch` bytes
 * apart. */
void gi_extract_channel(const uint8_t *rows, struct gi_shape shape, enum gi_sample_type type,
                        int channel, struct gi_span columns, uint8_t *plane, size_t pitch);

#endif
