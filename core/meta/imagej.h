/* ImageJ's description: lines of KEY=VALUE. */
#ifndef GI_CORE_META_IMAGEJ_H
#define GI_CORE_META_IMAGEJ_H

#include "core/meta/hyperstack.h"
#include "kernels/samples/scale.h"

/* False if the text is not ImageJ's. The description has only the unit of a pixel's size, so
 * `pixel` brings the inverse of the file's resolution. Axes that do not come to `page_count` pages
 * are left over from another file, and ignored. */
bool gi_imagej_parse(const char *text, int page_count, struct gi_point pixel,
                     struct gi_hyperstack *hyperstack);

/* For a file whose resolution is for each centimetre, whatever unit the description names. */
void gi_imagej_take_centimetres(struct gi_hyperstack *hyperstack);

/* False if the calibration is a curve, and not a straight line. Without one, the scale is 1. */
bool gi_imagej_scale(const char *text, struct gi_scale *scale);

/* The frames that the description counts, or 0. */
uint64_t gi_imagej_frame_count(const char *text);

/* The caller frees it. */
char *gi_imagej_describe(const struct gi_hyperstack *hyperstack, int page_count);

#endif
