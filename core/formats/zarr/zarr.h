/* Zarr stores of version 2 and 3, and OME-Zarr. */
#ifndef GI_CORE_FORMATS_ZARR_ZARR_H
#define GI_CORE_FORMATS_ZARR_ZARR_H

#include "core/formats/array/array.h"

/* The keys of `save`. */
struct gi_zarr_options {
    int version, levels;
    const char *chunks;
};

enum { GI_ZARR_MAX_LEVELS = 12, GI_ZARR_OUTPUT_AXES = 5 };

/* The sizes along the last five axes. False if the text is malformed. */
static inline bool gi_zarr_parse_chunks(const char *text, uint64_t sizes[GI_ZARR_OUTPUT_AXES])
{
    int count = 0;
    for (int i = 0; i < GI_ZARR_OUTPUT_AXES; i++)
        sizes[i] = 1;
    for (char *end = NULL; !end || *end; text = end + 1) {
        memmove(sizes, sizes + 1, (GI_ZARR_OUTPUT_AXES - 1) * sizeof *sizes);
        uint64_t size = sizes[GI_ZARR_OUTPUT_AXES - 1] = strtoull(text, &end, 10);
        end += strspn(end, " ");
        if (++count > GI_ZARR_OUTPUT_AXES || size < 1 || size > INT32_MAX || !strchr("x,", *end))
            return false;
    }
    if (count == 1)
        sizes[GI_ZARR_OUTPUT_AXES - 2] = sizes[GI_ZARR_OUTPUT_AXES - 1];
    return true;
}

extern const struct gi_decoder gi_zarr_decoder;
extern const struct gi_encoder gi_zarr_encoder;

#endif
